"""Splits each region's known total of trips among their purposes, in whole numbers that add up.

The file has the columns Quarter, such as 1998Q1, Region, Purpose and Trips.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    Constraints,
    OptimalTreeRegressor,
)

RULES = ["sum(all) == total", "all >= 0", "integer(all)"]
SHARES = {"constraints": RULES, "exposure": "total"}
SMALL, DEEP = ({"max_depth": depth, "min_samples_leaf": 20} for depth in (3, 8))
FOREST = DEEP | {"n_estimators": 50, "max_features": 0.5, "random_state": 0}
OURS = {
    "certree, optimal search, depth 3": OptimalTreeRegressor(**SHARES, **SMALL),
    "certree, greedy, depth 8": ConstrainedTreeRegressor(**SHARES, **DEEP),
    "certree, forest": ConstrainedForestRegressor(**SHARES, **FOREST),
}
ON_SHARES = {
    "scikit-learn on shares, depth 3": DecisionTreeRegressor(**SMALL, random_state=0),
    "scikit-learn on shares, depth 8": DecisionTreeRegressor(**DEEP, random_state=0),
    "scikit-learn on shares, forest": RandomForestRegressor(**FOREST),
}


def read(file: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each region and quarter that has trips, as had the same quarter a year before."""
    trips = pd.read_csv(file).pivot(index=["Quarter", "Region"], columns="Purpose", values="Trips")
    trips = trips.round().sort_index()
    total = trips.sum(axis=1)
    before = trips.div(total, axis=0).groupby("Region").shift(4).add_suffix(" a year before")
    quarter = trips.index.get_level_values("Quarter").str[-1].astype(int)
    X = before.assign(total=total, quarter=quarter)[total > 0].dropna()
    return X, trips.loc[X.index]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--quarters", type=int, default=20, help="how many to hold out")
    arguments = parser.parse_args()

    X, y = read(arguments.file)
    quarters = X.index.get_level_values("Quarter")
    is_new = quarters >= quarters.unique()[-arguments.quarters]
    old, new, totals = X[~is_new], X[is_new], X[["total"]][is_new].to_numpy()

    found = {"Last year's shares": np.rint(new.filter(like="before").to_numpy() * totals)}
    for name, model in ON_SHARES.items():
        for title, weights in {name: None, f"{name}, weighted": old["total"] ** 2}.items():
            model.fit(old, y[~is_new].div(old["total"], axis=0), weights)
            found[title] = np.rint(model.predict(new) * totals)
    for name, model in OURS.items():
        found[name] = model.fit(old, y[~is_new]).predict(new)

    print(f"Fitted to {len(old):,} rows, and scored on {len(new):,}.\n")
    print("| Split by | Root mean squared error | Mean absolute error | Rows that break a rule |")
    print("|---|---:|---:|---:|")
    for name, predicted in found.items():
        errors = predicted - y[is_new].to_numpy()
        breaks = (Constraints(RULES).violation(predicted, new) > 0).mean()
        root, absolute = (errors**2).mean() ** 0.5, abs(errors).mean()
        print(f"| {name} | {root:.1f} | {absolute:.1f} | {breaks:.0%} |")


if __name__ == "__main__":
    main()
