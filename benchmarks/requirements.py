"""Requirements and directions: time beside pystreed, proofs at depth 3, and recall on new rows."""

from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
from harness import Table, measured, median_seconds, quiet_fit, require_agreement, run, seconds_of
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from certree import OptimalTreeClassifier

TARGETS = {"compas": "two_year_recid", "hmeq": "BAD"}
PARITY, RECALL = "gap(positive_rate) <= 0.01", "recall >= 0.95"
PROOFS = [
    ("compas", {"requirements": [PARITY]}),
    ("compas", {"requirements": ["gap(recall) <= 0.01"]}),
    ("compas", {"requirements": [RECALL]}),
    ("head-injury", {"requirements": [RECALL]}),
    ("hmeq", {"requirements": [RECALL]}),
    ("hmeq", {"maximize": "f1"}),
]
HMEQ_SIGNS = {"VALUE": -1, "CLAGE": -1, "YOJ": -1, "DEBTINC": 1, "DELINQ": 1, "DEROG": 1, "NINQ": 1}
HMEQ_SETTINGS: dict[str, dict[str, Any]] = {
    "errors": {},
    "Brier": {"loss": "brier"},
    "command": {"loss": "brier", "complexity_cost": "auto", "min_samples_leaf": "auto"},
}


def read(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series, pd.Series | None]:
    X, groups = pd.read_csv(data / "risk" / f"{name}.csv.gz"), None
    y = X.pop(TARGETS.get(name, X.columns[-1]))
    if name == "compas":
        X, groups = X.drop(columns=["race", "c_charge_desc"]), X["race"] == "African-American"
    return X, y, groups


def versus_pystreed(data: Path, limit: float) -> None:
    from pystreed import STreeDClassifier, STreeDGroupFairnessClassifier

    X, y, groups = read(data, "compas")
    tests = [X[name] <= value for name in X for value in np.unique(X[name])[:-1]]
    binary = np.column_stack(tests).astype(np.intc)
    fair = partial(STreeDGroupFairnessClassifier, discrimination_limit=0.01)
    tasks = {
        "F1": (partial(STreeDClassifier, "f1-score"), binary, {"maximize": "f1"}),
        "parity": (fair, np.column_stack([groups, binary]), {"requirements": [PARITY]}),
    }
    table = Table(
        "compas", {"Depth": "", "pystreed, s": ".3g", "certree, s": ".3g", "Ratio": ".3g"}
    )
    for depth in 2, 3:
        for task, (make_peer, columns, asked) in tasks.items():
            peer, own = (
                make_peer(max_depth=depth, time_limit=limit),
                OptimalTreeClassifier(depth, **asked),
            )
            peer_seconds = seconds_of(peer.fit, columns, y.to_numpy())
            if peer_seconds < 1:
                make = partial(make_peer, max_depth=depth)
                peer_seconds = median_seconds(
                    lambda make=make, X=columns: make().fit(X, y.to_numpy())
                )
            seconds = median_seconds(partial(own.fit, X, y, sensitive_features=groups))
            if not peer.fit_result.is_optimal():
                table.add(task, depth, f"over {limit:g}", seconds, f"over {limit / seconds:.0f}")
                continue
            score = f1_score if task == "F1" else lambda y, predicted: (y == predicted).mean()
            require_agreement(task, [score(y, peer.predict(columns)), score(y, own.predict(X))])
            table.add(task, depth, peer_seconds, seconds, peer_seconds / seconds)


def fit_at_depth_three(data: Path, name: str, asked: dict[str, Any]) -> Any:
    X, y, groups = read(data, name)
    model = OptimalTreeClassifier(3, **asked)
    return quiet_fit(model, (X, y), sensitive_features=groups).result_


def proofs(data: Path) -> None:
    figures = {
        "Asked": "",
        "Objective": ".4f",
        "Free": ".4f",
        "Gap": ".2%",
        "s": ".3g",
        "MB": ".0f",
    }
    table = Table("Depth 3", figures)
    for name, asked in PROOFS:
        result, megabytes = measured(fit_at_depth_three, data, name, asked)
        free = "" if result.free_objective is None else result.free_objective
        title = asked.get("maximize") or asked["requirements"][0]
        table.add(name, title, result.objective, free, result.gap, result.seconds, megabytes)


def monotone(data: Path) -> None:
    X, y, _ = read(data, "hmeq")
    # scikit-learn takes no missing values under directions, so both get a table without them.
    filled = pd.get_dummies(X.fillna(X.min(numeric_only=True) - 1), dtype=float)
    figures = {"Directions": "", "Free, s": ".3g", "Ratio": ".2f", "Gap": ".2%", "MB": ".0f"}
    table = Table("hmeq", figures | {"Loss, filled": ".4f", "scikit-learn's": ".4f"})
    for title, settings in HMEQ_SETTINGS.items():
        free = measured(fit_at_depth_three, data, "hmeq", settings)[0]
        for signs in {"VALUE": -1}, HMEQ_SIGNS:
            asked = settings | {"monotonic_cst": signs}
            result, megabytes = measured(fit_at_depth_three, data, "hmeq", asked)
            own = quiet_fit(OptimalTreeClassifier(3, time_limit=5, **asked), (filled, y))
            peer = DecisionTreeClassifier(
                max_depth=3,
                min_samples_leaf=own.min_samples_leaf_,
                monotonic_cst=[signs.get(name, 0) for name in filled],
                random_state=0,
            ).fit(filled, y)
            answers = (
                m.predict_proba(filled)[:, 1] if settings else m.predict(filled)
                for m in (own, peer)
            )
            losses = (((y - answer) ** 2).mean() for answer in answers)
            ratio = result.seconds / free.seconds
            table.add(title, len(signs), free.seconds, ratio, result.gap, megabytes, *losses)


def held_out(data: Path) -> None:
    confidences = None, 0.9, 0.99
    table = Table("Holds, mean recall", [f"Confidence {one}" for one in confidences])
    for name, depth in ("compas", 3), ("head-injury", 3), ("hmeq", 2):
        (X, y, _), cells = read(data, name), []
        for confidence in confidences:
            model = OptimalTreeClassifier(
                depth, requirements=[RECALL], requirement_confidence=confidence, time_limit=2
            )
            recalls = []
            for train, test in RepeatedStratifiedKFold(n_repeats=4, random_state=0).split(X, y):
                quiet_fit(model, (X.iloc[train], y.iloc[train]))
                recalls.append(recall_score(y.iloc[test], model.predict(X.iloc[test])))
            cells.append(f"{sum(one >= 0.95 for one in recalls)} of 20, {mean(recalls):.3f}")
        table.add(f"{name}, depth {depth}", *cells)


def main(data: Path, *parts: str, peer_limit: float = 60) -> None:
    """The parts are proofs, monotone, pystreed and held-out."""
    known = {
        "proofs": proofs,
        "monotone": monotone,
        "pystreed": partial(versus_pystreed, limit=peer_limit),
        "held-out": held_out,
    }
    for part in parts or known:
        known[part](data)


if __name__ == "__main__":
    run(main, "pystreed", "scikit-learn")
