"""Time and peak memory of constrained trees, beside scikit-learn's trees without rules."""

from functools import partial
from pathlib import Path

import numpy as np
from common import (
    argument_parser,
    median_seconds,
    peak_megabytes_of,
    print_header,
    print_machine,
    print_row,
)
from constrained_sets import FOLDS, LIMITS, read_problem
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

SIMPLEX = ["all >= 0", "sum(all) == 1"]
KINDS = ("shares", "shares with noise", "far from the rules", "pure noise")


def large_table(kind: str) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    features = random.normal(size=(100_000, 20))
    signal = features @ random.normal(size=(20, 8)) / 3
    noise = random.normal(size=signal.shape)
    shares = np.exp(signal + noise / 2)
    shares /= shares.sum(axis=1, keepdims=True)
    targets = shares, shares + noise / 10, signal + noise / 2, noise
    return features, targets[KINDS.index(kind)]


def large_tree(learner: str):
    if learner == "scikit-learn":
        return DecisionTreeRegressor(max_depth=8)
    from certree import ConstrainedTreeRegressor

    return ConstrainedTreeRegressor(SIMPLEX, max_depth=8)


def fit_large(learner: str, kind: str) -> None:
    large_tree(learner).fit(*large_table(kind))


def print_large() -> None:
    print_header("Targets", "scikit-learn, s", "Time, ratio", "scikit-learn, MB", "certree, MB")
    learners = "scikit-learn", "certree"
    peaks = {kind: [peak_megabytes_of(fit_large, one, kind) for one in learners] for kind in KINDS}
    for kind in KINDS:
        table = large_table(kind)
        peer, own = (median_seconds(partial(large_tree(one).fit, *table), 15) for one in learners)
        print_row([kind, f"{peer:.2f}", f"{own / peer:.2f}", *(f"{mb:.0f}" for mb in peaks[kind])])


def print_small(data: Path) -> None:
    from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, Constraints

    print_header("Set", "scikit-learn, ms", "Repair", "Exact", "Exact, absolute error", "Forest")
    for name in ("manifold-500-5", "manifold-2000-9", "hts-500-seed0", "class-2000-7"):
        features, targets, rules = read_problem(data, name)
        train, _ = next(FOLDS.split(features))
        # Arrays, since frames would slow scikit-learn's short fit.
        table = features.to_numpy(float)[train], targets.to_numpy()[train]
        rules = Constraints(rules, targets=targets.columns)
        absolute = {"criterion": "absolute_error"}
        pairs = (
            (ConstrainedTreeRegressor(rules, split_search="repair"), DecisionTreeRegressor()),
            (ConstrainedTreeRegressor(rules), DecisionTreeRegressor()),
            (ConstrainedTreeRegressor(rules, **absolute), DecisionTreeRegressor(**absolute)),
            (ConstrainedForestRegressor(rules), RandomForestRegressor()),
        )
        seconds = [
            [median_seconds(partial(model.set_params(**LIMITS).fit, *table)) for model in pair]
            for pair in pairs
        ]
        ratios = [f"{own / peer:,.1f}" for own, peer in seconds]
        print_row([name, f"{seconds[1][1] * 1000:.2f}", *ratios])


def print_forest() -> None:
    from certree import ConstrainedForestRegressor

    features, targets = large_table("shares with noise")
    print_header("n_jobs", "scikit-learn, s", "Time, ratio")
    for n_jobs in (1, 2):
        limits = {"n_estimators": 20, "max_depth": 8, "n_jobs": n_jobs}
        peer, own = (
            median_seconds(partial(model.fit, features[:20_000], targets[:20_000]), 20)
            for model in (
                RandomForestRegressor(**limits),
                ConstrainedForestRegressor(SIMPLEX, **limits),
            )
        )
        print_row([n_jobs, f"{peer:.1f}", f"{own / peer:.2f}"])


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_machine("scikit-learn")
    print_large()
    print()
    print_small(data)
    print()
    print_forest()


if __name__ == "__main__":
    main()
