"""How near 2,000 iterations come to the optima of Pisinger's knapsack instances."""

import csv

from common import argument_parser, print_header, print_row

from certree.search import knapsack


def main() -> None:
    folder = argument_parser(__doc__).parse_args().data / "knapsack"
    print_header("Instance", "Optimum", "Greedy", "Found", "Short by", "At iteration")
    for known in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        count, capacity, *numbers = map(int, (folder / known["instance"]).read_text().split())
        values, weights = numbers[: 2 * count : 2], numbers[1 : 2 * count : 2]
        found, optimum = (
            knapsack(values, weights, capacity, max_iterations=2000),
            int(known["optimum"]),
        )
        greedy, last = found.history[0], found.history[-1]
        short = f"{1 - found.value / optimum:.3%}"
        print_row([known["instance"], optimum, -greedy.cost, found.value, short, last.iteration])


if __name__ == "__main__":
    main()
