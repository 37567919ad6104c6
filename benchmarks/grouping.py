"""What grouped splits of categories are worth: held out, in time to a proof, and on identifiers."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
import pandas as pd
from harness import Table, chosen_sets, quiet_fit, run
from mixed_tables import TABLES
from sklearn.metrics import roc_auc_score

from certree import OptimalTreeClassifier, OptimalTreeRegressor

SPLITS = "single", "grouped"


def read(data: Path, name: str) -> tuple[pd.DataFrame, Any]:
    file, target, options = TABLES[name]
    X = pd.read_csv(data / file, **options)
    y = X.pop(target).to_numpy()
    return X, y if name == "ames" else y == max(y)


def fitted(X: pd.DataFrame, y: Any, splits: str, depth: int, **more: Any) -> Any:
    if y.dtype == bool:
        model = OptimalTreeClassifier(depth, loss="brier", category_splits=splits, **more)
    else:
        model = OptimalTreeRegressor(depth, category_splits=splits, **more)
    return quiet_fit(model, (X, y))


def held_out(X: pd.DataFrame, y: Any, splits: str, depth: int, seed: int) -> dict[str, float]:
    """On a quarter of the rows, of a tree whose leaves hold 1% of the others or more."""
    test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    model = fitted(X.iloc[train], y[train], splits, depth, min_samples_leaf=0.01)
    if y.dtype != bool:
        return {"R²": model.score(X.iloc[test], y[test])}
    rates = model.predict_proba(X.iloc[test])[:, 1]
    return {"AUC": roc_auc_score(y[test], rates), "Brier": fmean((rates - y[test]) ** 2)}


def print_held_out(data: Path, names: list[str], depth: int, n_splits: int) -> None:
    table = Table("Table", ["Score", *SPLITS, "Difference", "Splits won"])
    for name in names:
        X, y = read(data, name)
        scores = [[held_out(X, y, one, depth, seed) for seed in range(n_splits)] for one in SPLITS]
        for score in scores[0][0]:
            single, grouped = (np.array([one[score] for one in own]) for own in scores)
            changes = grouped - single
            n_won = (changes * (-1 if score == "Brier" else 1) > 0).sum()
            means = f"{single.mean():.4f}", f"{grouped.mean():.4f}"
            change = f"{changes.mean():+.4f} ± {stdev(changes):.4f}"
            table.add(name, score, *means, change, f"{n_won} of {n_splits}")


def print_proofs(data: Path, names: list[str], depth: int, seconds: float) -> None:
    table = Table("Table", {"Splits": "", "Objective": ".6g", "Status": "", "Seconds": ".3g"})
    for name in names:
        for splits in SPLITS:
            result = fitted(*read(data, name), splits, depth, time_limit=seconds).result_
            table.add(name, splits, result.objective, result.status, result.seconds)


def print_identifiers(n_rows: int = 10_000) -> None:
    """The target is a number's effect, noise, and either an effect of the level or none."""
    figures = {f"{figure}, {one}": ".3f" for figure in ("R²", "Seconds") for one in SPLITS}
    table = Table("Rows a level", {"Levels matter": ""} | figures)
    for rows_each in (1, 2, 5, 20):
        for matters in (False, True):
            rng, levels = np.random.default_rng(0), np.tile(np.arange(n_rows) // rows_each, 2)
            X = pd.DataFrame({"id": [f"id{one}" for one in levels], "x": rng.random(2 * n_rows)})
            effects = rng.normal(size=n_rows)[levels] * matters
            y = 3 * X["x"].to_numpy().round(1) + effects + rng.normal(size=2 * n_rows)
            models = [fitted(X[:n_rows], y[:n_rows], splits, 2) for splits in SPLITS]
            scores = [model.score(X[n_rows:], y[n_rows:]) for model in models]
            seconds = [model.result_.seconds for model in models]
            table.add(str(rows_each), "yes" if matters else "no", *scores, *seconds)


def main(data: Path, *names: str, depth: int = 2, splits: int = 5, seconds: float = 60) -> None:
    chosen = chosen_sets(["ames", "lending-club", "adult"], names)
    print_proofs(data, chosen, depth, seconds)
    print_held_out(data, chosen, depth, splits)
    if not names:
        print_identifiers()


if __name__ == "__main__":
    run(main, "scikit-learn")
