"""Optimal regression trees: speed beside pystreed, and proofs and errors beside greedy trees."""

from pathlib import Path

import numpy as np
from common import (
    REGRESSION_TARGETS,
    argument_parser,
    median_seconds,
    peak_megabytes_of,
    print_header,
    print_machine,
    print_row,
    read_regression,
)
from constrained_sets import FOLDS, read_problem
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

    print_header("Set", "Squared errors", "Known optimum", "pystreed, s", "certree, ms", "Ratio")
    for name, optimum in OPTIMA.items():
        X, y = read_regression(data, name)
        ours = OptimalTreeRegressor(2)
        seconds = median_seconds(lambda ours=ours, X=X, y=y: ours.fit(X, y))
        cells = [name, f"{squared_errors(ours, X, y):.6f}", f"{optimum:.6f}"]
        if y.ndim > 1:  # which pystreed does not take
            print_row([*cells, "", f"{1000 * seconds:.2g}", ""])
            continue
        # Every threshold, as a column of 0 and 1. Making them is not timed.
        binary = np.hstack([one[:, None] <= np.unique(one)[:-1] for one in X.T]).astype(np.intc)
        peer = STreeDRegressor(max_depth=2, cost_complexity=0)
        its_seconds = median_seconds(lambda peer=peer, X=binary, y=y: peer.fit(X, y))
        if abs(squared_errors(peer, binary, y) - optimum) > 1e-6 * optimum:
            raise SystemExit(f"pystreed finds another optimum on {name}")
        times = f"{its_seconds:.2g}", f"{1000 * seconds:.2g}", f"{its_seconds / seconds:.0f}"
        print_row([*cells, *times])


def proofs(data: Path, peaks: list[float]) -> None:
    errors = (
        f"{rows}, {tree}" for rows in ("Training", "Held out") for tree in ("greedy", "optimal")
    )
    print_header("Set", "Depth", "Status", "Seconds", "Over greedy", "Peak MB", *errors)
    for (name, depth), peak in zip(PROOFS, peaks, strict=True):
        X, y, rules = problem_of(data, name)
        greedy = ConstrainedTreeRegressor(rules) if rules else DecisionTreeRegressor(random_state=0)
        models = greedy.set_params(max_depth=depth), OptimalTreeRegressor(depth, constraints=rules)
        greedy_seconds, seconds = (
            median_seconds(lambda one=one, X=X, y=y: one.fit(X, y)) for one in models
        )
        scores = [
            cross_validate(
                one, X, y, cv=FOLDS, scoring="neg_mean_squared_error", return_train_score=True
            )
            for one in models
        ]
        losses = (-one[part].mean() for part in ("train_score", "test_score") for one in scores)
        times = f"{seconds:.2g}", f"{seconds / greedy_seconds:.2g}", f"{peak:.0f}"
        print_row(
            [name, depth, models[1].result_.status, *times, *(f"{one:.4g}" for one in losses)]
        )


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_machine("pystreed", "scikit-learn")
    peaks = [peak_megabytes_of(prove, data, *proof) for proof in PROOFS]
    versus_pystreed(data)
    print()
    proofs(data, peaks)


if __name__ == "__main__":
    main()
