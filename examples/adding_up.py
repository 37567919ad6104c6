"""Forecasts each of the last quarters from those before it, so that the parts add up to the total.

The file has a column Quarter, such as 1998Q1, a column for each part, and last a column Total.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.multioutput import MultiOutputRegressor
from sklearn.tree import DecisionTreeRegressor

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, Constraints

RULES = ["sum(y[:-1]) == Total"]
TREE = {"max_depth": 3, "min_samples_leaf": 5, "random_state": 0}
FOREST = TREE | {"n_estimators": 20}
MEDIAN = {"criterion": "absolute_error"}
MODELS = {
    "scikit-learn, a forest for each series": MultiOutputRegressor(RandomForestRegressor(**FOREST)),
    "scikit-learn, one tree": DecisionTreeRegressor(**TREE),
    "certree, one tree": ConstrainedTreeRegressor(RULES, **TREE),
    "scikit-learn, one tree, absolute error": DecisionTreeRegressor(**TREE, **MEDIAN),
    "certree, one tree, absolute error": ConstrainedTreeRegressor(RULES, **TREE, **MEDIAN),
    "certree, one forest": ConstrainedForestRegressor(RULES, **FOREST),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--quarters", type=int, default=20, help="how many to forecast")
    arguments = parser.parse_args()

    series = pd.read_csv(arguments.file, index_col="Quarter")
    # A tree cannot follow a trend, so it predicts the change from the last year's mean.
    level = series.rolling(4).mean().shift()
    growth = series["Total"].diff(4).shift()
    X = pd.DataFrame({"quarter": series.index.str[-1].astype(int), "growth": growth}).dropna()
    changes, quarters = (series - level).loc[X.index], X.index[-arguments.quarters :]

    forecasts = {"The same quarter a year before": series.shift(4).loc[quarters]}
    for name, model in MODELS.items():
        predicted = [
            model.fit(X[:end], changes[:end]).predict(X[end:][:1])[0]
            for end in range(len(X) - len(quarters), len(X))
        ]
        forecasts[name] = level.loc[quarters] + np.array(predicted)

    print("| Forecast | Error, parts | Error, total | Largest gap |\n|---|---:|---:|---:|")
    for name, forecast in forecasts.items():
        errors = (forecast - series.loc[quarters]).abs().mean()
        gap = Constraints(RULES).violation(forecast).max()
        print(f"| {name} | {errors.drop('Total').mean():.0f} | {errors['Total']:.0f} | {gap:.1f} |")


if __name__ == "__main__":
    main()
