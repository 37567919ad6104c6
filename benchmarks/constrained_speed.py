"""Time and peak memory of constrained trees, beside scikit-learn's trees without rules."""

from pathlib import Path

import numpy as np
from constrained_sets import FOLDS, LIMITS, read_problem
from harness import Table, median_seconds, peak_megabytes_of, run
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
    columns = {"scikit-learn, s": ".2f", "Time, ratio": ".2f"}
    table = Table("Targets", columns | {"scikit-learn, MB": ".0f", "certree, MB": ".0f"})
    learners = "scikit-learn", "certree"
    peaks = {kind: [peak_megabytes_of(fit_large, one, kind) for one in learners] for kind in KINDS}
    for kind in KINDS:
        data_set = large_table(kind)
        peer, own = (median_seconds(large_tree(one).fit, *data_set, budget=15) for one in learners)
        table.add(kind, peer, own / peer, *peaks[kind])


def print_small(data: Path) -> None:
    from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, Constraints

    ratios = dict.fromkeys(["Repair", "Exact", "Exact, absolute error", "Forest"], ",.1f")
    table = Table("Set", {"scikit-learn, ms": ".2f"} | ratios)
    for name in ("manifold-500-5", "manifold-2000-9", "hts-500-seed0", "class-2000-7"):
        features, targets, rules = read_problem(data, name)
        train, _ = next(FOLDS.split(features))
        # Arrays, since frames would slow scikit-learn's short fit.
        data_set = features.to_numpy(float)[train], targets.to_numpy()[train]
        rules = Constraints(rules, targets=targets.columns)
        absolute = {"criterion": "absolute_error"}
        pairs = (
            (ConstrainedTreeRegressor(rules, split_search="repair"), DecisionTreeRegressor()),
            (ConstrainedTreeRegressor(rules), DecisionTreeRegressor()),
            (ConstrainedTreeRegressor(rules, **absolute), DecisionTreeRegressor(**absolute)),
            (ConstrainedForestRegressor(rules), RandomForestRegressor()),
        )
        seconds = [
            [median_seconds(model.set_params(**LIMITS).fit, *data_set) for model in pair]
            for pair in pairs
        ]
        table.add(name, seconds[1][1] * 1000, *(own / peer for own, peer in seconds))


def print_forest() -> None:
    from certree import ConstrainedForestRegressor

    features, targets = large_table("shares with noise")
    table = Table("n_jobs", {"scikit-learn, s": ".1f", "Time, ratio": ".2f"})
    for n_jobs in (1, 2):
        limits = {"n_estimators": 20, "max_depth": 8, "n_jobs": n_jobs}
        peer, own = (
            median_seconds(model.fit, features[:20_000], targets[:20_000], budget=20)
            for model in (
                RandomForestRegressor(**limits),
                ConstrainedForestRegressor(SIMPLEX, **limits),
            )
        )
        table.add(n_jobs, peer, own / peer)


def main(data: Path) -> None:
    print_large()
    print_small(data)
    print_forest()


if __name__ == "__main__":
    run(main, "scikit-learn")
