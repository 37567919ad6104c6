"""Proofs on tables that mix numbers, text and missing values, in the default time on one thread."""

from pathlib import Path

import pandas as pd
from harness import Table, chosen_sets, quiet_fit, run, seconds_of

from certree import OptimalTreeClassifier, OptimalTreeRegressor
from certree.cli.defaults import PRESENTABLE

# Each table's file, its target, and what else pandas needs to read it.
TABLES = {
    "lending-club": ("risk/lending-club.csv.gz", "Class", {}),
    "hmeq": ("risk/hmeq.csv.gz", "BAD", {}),
    "compas": ("risk/compas.csv.gz", "two_year_recid", {}),
    "adult": (
        "tables/adult.data.gz",
        14,
        {"header": None, "skipinitialspace": True, "na_values": "?"},
    ),
    "bank-full": ("tables/bank-full.csv.gz", "y", {"sep": ";"}),
    # In ames, "None" is a level, such as that of a house without a garage.
    "ames": ("regression/ames.csv.gz", "Sale_Price", {"keep_default_na": False, "na_values": ""}),
}
WAYS = {"Single": {"category_splits": "single"}, "Grouped": {}, "Command": PRESENTABLE}


def main(data: Path, *names: str, depth: int = 3) -> None:
    table = Table("Table", {"Rows": ",", "Columns": ""} | dict.fromkeys(WAYS, ""))
    for name in chosen_sets(TABLES, names):
        file, target, options = TABLES[name]
        X = pd.read_csv(data / file, **options)
        y = X.pop(target)
        cells = []
        for way in WAYS.values():
            model = (OptimalTreeRegressor if name == "ames" else OptimalTreeClassifier)(depth)
            model.set_params(**{key: way[key] for key in way.keys() & model.get_params().keys()})
            seconds, gap = seconds_of(quiet_fit, model, (X, y)), model.result_.gap
            cells.append(f"a gap of {gap:.1%}" if gap else f"{seconds:.3g} s")
        table.add(name, *X.shape, *cells)


if __name__ == "__main__":
    run(main)
