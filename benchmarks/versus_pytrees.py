"""Deep trees in ten seconds on one thread, beside CART and pytrees-rs's anytime search.

It counts training errors. With --held-out, it fits to three quarters and scores on the rest.
"""

import warnings
from pathlib import Path

import numpy as np
from harness import Table, count_errors, read_set, run, train_sets
from pytrees import ConTreeClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from certree import DilemmaTreeClassifier, OptimalTreeClassifier

DEPTHS = 6, 8
SECONDS = 10
# In rows per split. It was not tuned.
PRICE = 2


def models(depth: int) -> dict[str, object]:
    return {
        "CART": DecisionTreeClassifier(max_depth=depth, random_state=0),
        "pytrees-rs": ConTreeClassifier(
            max_depth=depth, max_time=SECONDS, use_lds=True, sort_by_heuristic=True
        ),
        "Dilemma": DilemmaTreeClassifier(depth, time_limit=SECONDS),
    }


def training_errors(depth, X, y):
    fitted = models(depth) | {"Optimal": OptimalTreeClassifier(depth, time_limit=SECONDS)}
    return {name: count_errors(one.fit(X, y), (X, y)) for name, one in fitted.items()}


def held_out_accuracy(depth, X, y):
    X, X_test, y, y_test = train_test_split(X, y, random_state=0, stratify=y)
    penalised = DilemmaTreeClassifier(depth, time_limit=SECONDS, complexity_cost=PRICE / len(y))
    fitted = models(depth) | {"With a penalty": penalised}
    return {
        name: 100 * np.mean(m.fit(X, y).predict(X_test) == y_test) for name, m in fitted.items()
    }


def main(data: Path, *, held_out: bool = False) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    measure, form = (held_out_accuracy, ".1f") if held_out else (training_errors, "d")
    learners = *models(0), "With a penalty" if held_out else "Optimal"
    titles = [f"{learner}, {depth}" for depth in DEPTHS for learner in learners]
    table, names = Table("Set", dict.fromkeys(titles, form)), train_sets(data)
    for name in names:
        data_set = read_set(data, name)
        scores = (score for depth in DEPTHS for score in measure(depth, *data_set).values())
        table.add(name.removesuffix("-train"), *scores)

    if held_out:
        table.add("Mean", *(f"{np.mean(table.column(title)):.2f}" for title in titles))
        return
    for depth in DEPTHS:
        cart, peer, dilemma, optimal = np.array([table.column(f"{x}, {depth}") for x in learners])
        print(
            f"\nDepth {depth}, of {len(names)} sets: Dilemma is no worse than CART on "
            f"{sum(dilemma <= cart)}, and beats pytrees-rs or both are perfect on "
            f"{sum((dilemma < peer) | (dilemma == 0))}; Optimal is no worse than pytrees-rs on "
            f"{sum(optimal <= peer)}."
        )


if __name__ == "__main__":
    run(main, "scikit-learn", "pytrees-rs")
