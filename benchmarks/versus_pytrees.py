"""Deep trees in ten seconds on one thread, beside CART and pytrees-rs's anytime search."""

import warnings

import numpy as np
from common import argument_parser, print_header, print_machine, print_row, read_set, train_sets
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
    return {name: int((one.fit(X, y).predict(X) != y).sum()) for name, one in fitted.items()}


def held_out_accuracy(depth, X, y):
    X, X_test, y, y_test = train_test_split(X, y, random_state=0, stratify=y)
    penalised = DilemmaTreeClassifier(depth, time_limit=SECONDS, complexity_cost=PRICE / len(y))
    fitted = models(depth) | {"With a penalty": penalised}
    return {
        name: 100 * np.mean(m.fit(X, y).predict(X_test) == y_test) for name, m in fitted.items()
    }


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--held-out", action="store_true", help="fit to 75%%, score on the rest")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    measure, form = (held_out_accuracy, ".1f") if arguments.held_out else (training_errors, "d")

    print_machine("scikit-learn", "pytrees-rs")
    rows = []
    for name in train_sets(arguments.data):
        table = read_set(arguments.data, name)
        row = {(d, key): one for d in DEPTHS for key, one in measure(d, *table).items()}
        if not rows:
            print_header("Set", *(f"{key}, {depth}" for depth, key in row))
        print_row([name.removesuffix("-train"), *(format(one, form) for one in row.values())])
        rows.append(row)

    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    if arguments.held_out:
        print_row(["Mean", *(f"{column.mean():.2f}" for column in columns.values())])
        return
    for depth in DEPTHS:
        cart, peer, dilemma, optimal = (own for (d, _), own in columns.items() if d == depth)
        print(
            f"\nDepth {depth}, of {len(rows)} sets: Dilemma is no worse than CART on "
            f"{sum(dilemma <= cart)}, and beats pytrees-rs or both are perfect on "
            f"{sum((dilemma < peer) | (dilemma == 0))}; Optimal is no worse than pytrees-rs on "
            f"{sum(optimal <= peer)}."
        )


if __name__ == "__main__":
    main()
