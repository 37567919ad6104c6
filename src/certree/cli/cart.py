"""scikit-learn's greedy tree, given the same table, weights and costs, to compare with."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.preprocessing import OneHotEncoder, normalize
from sklearn.tree import DecisionTreeClassifier

from certree.losses.base import ClassOutput

# CART needs a dense column for each level, so beyond this many the rarest levels share one.
_MOST_LEVELS = 50
# CART computes in float32, so larger values are clipped to this.
_LARGEST = 1e30


def encode_for_cart(features: pd.DataFrame, train: NDArray[np.intp]) -> NDArray[np.float32]:
    return np.column_stack([_encoded(column, train) for _, column in features.items()])


def _encoded(column: pd.Series, train: NDArray[np.intp]) -> NDArray[np.float32]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes
        if not column.cat.ordered:
            encoder = OneHotEncoder(
                max_categories=_MOST_LEVELS,
                handle_unknown="infrequent_if_exist",
                sparse_output=False,
                dtype=np.float32,
            )
            table = codes.to_numpy()[:, np.newaxis]
            return np.asarray(encoder.fit(table[train]).transform(table))
        column = codes.where(codes >= 0)
    elif column.dtype.kind == "M":
        column = (column - column.min()).dt.total_seconds()
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return values.clip(-_LARGEST, _LARGEST).astype(np.float32)


def cart_predictions(
    values: NDArray[np.float32],
    labels: NDArray[np.intp],
    weights: NDArray[np.float64],
    costs: NDArray[np.float64] | None,
    test: NDArray[np.intp],
    **limits: Any,
) -> tuple[ClassOutput, int]:
    """Fits the rows that have weight. Returns the output for `test`, and the number of leaves."""
    rows = np.flatnonzero(weights)
    leaves, n_leaves = np.zeros(len(values), dtype=np.intp), 1
    # Costs enter the growth as weights, which is Breiman's method of altered priors.
    cost_weights = weights if costs is None else weights * np.ptp(costs, axis=1)[labels]
    if limits["max_leaf_nodes"] != 1 and cost_weights.any():
        cart = DecisionTreeClassifier(**limits, random_state=0)
        cart.fit(values[rows], labels[rows], cost_weights[rows])
        leaves, n_leaves = cart.apply(values), int(cart.get_n_leaves())
    by_leaf = np.zeros((leaves.max() + 1, labels.max() + 1))
    np.add.at(by_leaf, (leaves, labels), weights)
    cheapest = (-by_leaf if costs is None else by_leaf @ costs).argmin(axis=1)
    reached = leaves[test]
    return ClassOutput(cheapest[reached], lambda: normalize(by_leaf[reached], "l1")), n_leaves
