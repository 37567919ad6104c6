"""Tables 3 and 4 of Hua, Ren and Cao, redone with the default method beside scikit-learn's CART."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import DataSet, Table, read_set, run
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from certree import OptimalTreeClassifier

DEPTHS, SEEDS = (2, 3), range(5)
FILES = {"avila": "avila-train"}
LARGE_ROWS = 7000
# The price of a split, as a share of a single leaf's errors.
PENALTY_SHARES = 0.1, 0.03, 0.01, 0.003, 0.001, 0


def parts_of(data_set: DataSet, seed: int) -> tuple[DataSet, DataSet, DataSet, DataSet]:
    """The first half, the middle quarter, those two together, and the last quarter."""

    def split(data_set: DataSet, share: float) -> tuple[DataSet, DataSet]:
        arrays = train_test_split(
            *data_set, test_size=share, stratify=data_set[1], random_state=seed
        )
        return tuple(arrays[::2]), tuple(arrays[1::2])

    both, test = split(data_set, 1 / 4)
    return *split(both, 1 / 3), both, test


def tuned(
    make: Callable[[float], Any], penalties: Iterable[float], parts: tuple[DataSet, ...]
) -> Any:
    """Of the penalties that tie on the middle part, the highest."""
    first, middle, both, _ = parts
    by_size = sorted(penalties, reverse=True)
    return make(max(by_size, key=lambda one: make(one).fit(*first).score(*middle))).fit(*both)


def accuracies(data_set: DataSet, depth: int, seed: int) -> list[float]:
    """CART's on the training and the test rows, then certree's."""
    first, _, both, test = parts = parts_of(data_set, seed)

    def cart(alpha: float) -> DecisionTreeClassifier:
        return DecisionTreeClassifier(max_depth=depth, ccp_alpha=alpha, random_state=seed)

    def optimal(penalty: float) -> OptimalTreeClassifier:
        return OptimalTreeClassifier(depth, complexity_cost=penalty, time_limit=None)

    alphas = np.maximum(cart(0).cost_complexity_pruning_path(*first).ccp_alphas, 0)
    # Midway between the prunings, so that the refit on more rows lands on a like one.
    alphas = np.sqrt(alphas * np.append(alphas[1:], 2 * alphas[-1]))
    leaf_loss = 1 - np.bincount(first[1]).max() / len(first[1])
    penalties = [share * leaf_loss for share in PENALTY_SHARES]
    models = tuned(cart, alphas, parts), tuned(optimal, penalties, parts)
    return [100 * model.score(*part) for model in models for part in (both, test)]


def pairs(figures: np.ndarray) -> list[str]:
    return [f"{train:.1f} / {test:.1f}" for train, test in figures.reshape(-1, 2)]


def main(data: Path) -> None:
    paper = pd.read_csv(data / "published-accuracy.csv", index_col=["dataset", "method"])
    columns = "CART", "certree", "Paper's CART", "Paper's RS-OCT"
    table = Table("Set", [f"{title}, {depth}" for depth in DEPTHS for title in columns])

    by_size: dict[str, list[np.ndarray]] = {"small": [], "large": []}
    for name in paper.index.unique("dataset").drop("ht-sensor"):
        data_set = read_set(data, FILES.get(name, name))
        figures = []
        for depth in DEPTHS:
            ours = np.mean([accuracies(data_set, depth, seed) for seed in SEEDS], axis=0)
            theirs = paper.loc[name].loc[
                ["CART", "RS-OCT"], [f"train_depth{depth}", f"test_depth{depth}"]
            ]
            figures.append([*ours, *theirs.to_numpy(float).ravel()])
        by_size["large" if len(data_set[1]) >= LARGE_ROWS else "small"].append(np.array(figures))
        table.add(name, *pairs(np.array(figures)))
    for size, sets in by_size.items():
        table.add(f"Mean of {len(sets)} {size} sets", *pairs(np.mean(sets, axis=0)))

    print()
    for size, sets in by_size.items():
        for depth, figures in zip(DEPTHS, np.swapaxes(sets, 0, 1), strict=True):
            gains, published = figures[:, 3] - figures[:, 1], figures[:, 7] - figures[:, 5]
            counts = [int(one.sum()) for one in (gains > 0.05, abs(gains) <= 0.05, gains < -0.05)]
            print(
                f"{size} sets, depth {depth}: test accuracy {gains.mean():+.2f} over CART (the "
                f"paper: {published.mean():+.2f}); wins, ties, losses: {counts}"
            )


if __name__ == "__main__":
    run(main, "scikit-learn")
