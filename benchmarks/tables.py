"""Held-out scores beside CART's on published tables, read by the command as they are."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from harness import Table, run

TABLES = {
    "titanic": "tables/titanic.csv.gz --target survived",
    "penguins": "tables/penguins.csv.gz --target species",
    "adult": "tables/adult.data.gz --no-header --target 15",
    "bank-full": "tables/bank-full.csv.gz --target y",
    "red wine": "tables/winequality-red.csv.gz --target quality",
    "white wine": "tables/winequality-white.csv.gz --target quality",
    "bank-full, balanced": "tables/bank-full.csv.gz --target y --class-weight balanced",
    "German credit, 5:1": (
        "classification/statlog-german.csv.gz --target label --cost-matrix 0,1;5,0"
    ),
}


def fit(data: Path, arguments: str) -> Any:
    """For the fewest errors, with no penalty unless it is tuned."""
    arguments += " --loss misclassification --min-samples-leaf 1"
    arguments += "" if "--tune" in arguments else " --complexity-cost 0"
    command = [sys.executable, "-m", "certree", "fit", "--json", *arguments.split()]
    return json.loads(subprocess.run(command, cwd=data, capture_output=True, check=True).stdout)


def print_proofs(data: Path) -> None:
    table = Table("Table", {"Rows": ",", "Training loss": ".4f", "Status": "", "Seconds": ".2f"})
    for name, arguments in TABLES.items():
        found = fit(data, arguments)
        table.add(name, found["rows"], found["objective"], found["status"], found["seconds"])


def print_held_out(data: Path, flags: str, n_splits: int) -> None:
    table = Table("Table", ["certree", "CART", "CART, same size", "Gain over CART", "Leaves"])
    for name, arguments in TABLES.items():
        splits = [
            fit(data, f"{arguments} {flags} --test-size 0.25 --random-state {seed}")["held_out"]
            for seed in range(n_splits)
        ]
        own, cart = ([split[tree] for split in splits] for tree in ("certree", "cart"))
        small = [split.get("cart_same_size", split["cart"]) for split in splits]
        losses = [f"{fmean(one['loss'] for one in trees):.4f}" for trees in (own, cart, small)]
        gains = [split["cart"]["loss"] - split["certree"]["loss"] for split in splits]
        gain = f"{fmean(gains):+.4f} ± {stdev(gains):.4f}"
        leaves = [f"{fmean(one['leaves'] for one in trees):.1f}" for trees in (own, cart)]
        table.add(name, *losses, gain, " / ".join(leaves))


def main(data: Path, *, splits: int = 5) -> None:
    print_proofs(data)
    for flags in ("--depth 3", "--depth 3 --tune"):
        print(f"\nHeld-out loss with {flags}")
        print_held_out(data, flags, splits)


if __name__ == "__main__":
    run(main, "scikit-learn")
