"""Proofs on tables that mix numbers, text and missing values, in the default time on one thread."""

from pathlib import Path

import pandas as pd
from harness import Table, chosen_sets, quiet_fit, run, seconds_of

from certree import OptimalTreeClassifier, OptimalTreeRegressor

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


def main(data: Path, *names: str, depth: int = 3) -> None:
    figures = {"Objective": ".6g", "Status": "", "Gap": ".1%", "Seconds": ".3g"}
    table = Table("Table", {"Rows": ",", "Columns": ""} | figures)
    for name in chosen_sets(TABLES, names):
        file, target, options = TABLES[name]
        X = pd.read_csv(data / file, **options)
        y = X.pop(target)
        model = (OptimalTreeRegressor if name == "ames" else OptimalTreeClassifier)(depth)
        seconds, result = seconds_of(quiet_fit, model, (X, y)), model.result_
        table.add(name, *X.shape, result.objective, result.status, result.gap, seconds)


if __name__ == "__main__":
    run(main)
