"""Held-out R squared with the command's automatic settings, beside no penalty and a tuned CART."""

from pathlib import Path
from statistics import fmean

import numpy as np
from harness import REGRESSION_TARGETS, Table, chosen_sets, quiet_fit, read_regression, run
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeRegressor

from certree import OptimalTreeRegressor

CART_GRID = {"max_depth": [1, 2, 3], "min_samples_leaf": [1, 5, 10, 20, 50, 100]}


def main(data: Path, *names: str, folds: int = 4, rows: int = 2000, time_limit: float = 60) -> None:
    """Each fit gets at most `rows` of its fold's training rows."""
    models = {
        "Automatic": OptimalTreeRegressor(
            complexity_cost="auto", min_samples_leaf="auto", time_limit=time_limit
        ),
        "No penalty": OptimalTreeRegressor(time_limit=time_limit),
        "Tuned CART": GridSearchCV(DecisionTreeRegressor(random_state=0), CART_GRID),
    }
    table = Table("Set", dict.fromkeys(models, ".4f"))
    for name in chosen_sets(REGRESSION_TARGETS, names):
        X, y = read_regression(data, name)
        scores = {title: [] for title in models}
        for train, test in KFold(folds, shuffle=True, random_state=0).split(X):
            drawn = np.random.default_rng(0).permutation(train)[:rows]
            for title, model in models.items():
                scores[title].append(quiet_fit(model, (X[drawn], y[drawn])).score(X[test], y[test]))
        table.add(name, *map(fmean, scores.values()))
    table.add("Mean", *(fmean(table.column(title)) for title in models))


if __name__ == "__main__":
    run(main, "scikit-learn")
