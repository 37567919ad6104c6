"""Optimal regression trees: speed beside pystreed, and proofs and errors beside greedy trees."""

from pathlib import Path

import numpy as np
from constrained_sets import FOLDS, read_problem
from harness import (
    REGRESSION_TARGETS,
    Table,
    median_seconds,
    peak_megabytes_of,
    read_regression,
    run,
)
from sklearn.model_selection import cross_validate
from sklearn.tree import DecisionTreeRegressor

from certree import ConstrainedTreeRegressor, OptimalTreeRegressor

# The least sums of squared errors at depth 2, by exhaustive search.
OPTIMA = {
    "qsar": 952.488827,
    "fish": 1050.831221,
    "concrete-strength": 146217.019734,
    "enb2012": 14634.732068,
}
WITH_RULES = "manifold-500-5", "class-500-3", "scores", "hts-500-seed0"
PROOFS = [*((name, 3) for name in OPTIMA), ("casp", 2), *((name, 2) for name in WITH_RULES)]
PROOFS.append(("class-500-3", 3))


def problem_of(data: Path, name: str) -> tuple:
    if name in REGRESSION_TARGETS:
        return *read_regression(data, name), None
    return read_problem(data, name)


def prove(data: Path, name: str, depth: int) -> OptimalTreeRegressor:
    X, y, rules = problem_of(data, name)
    return OptimalTreeRegressor(depth, constraints=rules).fit(X, y)


def squared_errors(model, X, y) -> float:
    return float(((model.predict(X) - y) ** 2).sum())


def versus_pystreed(data: Path) -> None:
    from pystreed import STreeDRegressor

    columns = {"Squared errors": ".6f", "Known optimum": ".6f"}
    table = Table("Set", columns | {"pystreed, s": ".2g", "certree, ms": ".2g", "Ratio": ".0f"})
    for name, optimum in OPTIMA.items():
        X, y = read_regression(data, name)
        ours = OptimalTreeRegressor(2)
        seconds = median_seconds(ours.fit, X, y)
        cells = name, squared_errors(ours, X, y), optimum
        if y.ndim > 1:  # which pystreed does not take
            table.add(*cells, "", 1000 * seconds, "")
            continue
        # Every threshold, as a column of 0 and 1. Making them is not timed.
        binary = np.hstack([one[:, None] <= np.unique(one)[:-1] for one in X.T]).astype(np.intc)
        peer = STreeDRegressor(max_depth=2, cost_complexity=0)
        its_seconds = median_seconds(peer.fit, binary, y)
        if abs(squared_errors(peer, binary, y) - optimum) > 1e-6 * optimum:
            raise SystemExit(f"pystreed finds another optimum on {name}")
        table.add(*cells, its_seconds, 1000 * seconds, its_seconds / seconds)


def proofs(data: Path, peaks: list[float]) -> None:
    columns = {"Depth": "", "Status": "", "Seconds": ".2g", "Over greedy": ".2g", "Peak MB": ".0f"}
    for rows in "Training", "Held out":
        columns |= {f"{rows}, greedy": ".4g", f"{rows}, optimal": ".4g"}
    table = Table("Set", columns)
    for (name, depth), peak in zip(PROOFS, peaks, strict=True):
        X, y, rules = problem_of(data, name)
        greedy = ConstrainedTreeRegressor(rules) if rules else DecisionTreeRegressor(random_state=0)
        models = greedy.set_params(max_depth=depth), OptimalTreeRegressor(depth, constraints=rules)
        greedy_seconds, seconds = (median_seconds(one.fit, X, y) for one in models)
        scores = [
            cross_validate(
                one, X, y, cv=FOLDS, scoring="neg_mean_squared_error", return_train_score=True
            )
            for one in models
        ]
        losses = (-one[part].mean() for part in ("train_score", "test_score") for one in scores)
        status = models[1].result_.status
        table.add(name, depth, status, seconds, seconds / greedy_seconds, peak, *losses)


def main(data: Path) -> None:
    peaks = [peak_megabytes_of(prove, data, *proof) for proof in PROOFS]
    versus_pystreed(data)
    proofs(data, peaks)


if __name__ == "__main__":
    run(main, "pystreed", "scikit-learn")
