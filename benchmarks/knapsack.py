"""How near 2,000 iterations come to the optima of Pisinger's knapsack instances."""

import csv
from pathlib import Path

from harness import Table, run

from certree.search import knapsack


def main(data: Path) -> None:
    folder = data / "knapsack"
    table = Table("Instance", ["Optimum", "Greedy", "Found", "Short by", "At iteration"])
    for known in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        count, capacity, *numbers = map(int, (folder / known["instance"]).read_text().split())
        values, weights = numbers[: 2 * count : 2], numbers[1 : 2 * count : 2]
        found = knapsack(values, weights, capacity, max_iterations=2000)
        optimum, greedy, last = int(known["optimum"]), found.history[0], found.history[-1]
        short = f"{1 - found.value / optimum:.3%}"
        table.add(known["instance"], optimum, -greedy.cost, found.value, short, last.iteration)


if __name__ == "__main__":
    run(main)
