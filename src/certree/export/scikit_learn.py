"""A model as scikit-learn's own estimators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import get_tags

from certree.export.features import Features, NumericTree
from certree.export.row_formulas import refuse_row_step
from certree.export.sklearn_classifier import LabelledTreeClassifier
from certree.export.wording import conditions, units_expected
from certree.losses import VALUE_LOSSES
from certree.model.predictor import Classes, Policy, Predictor, Values
from certree.model.tree import LEAF, ClassTree, ValueTree
from certree.table.float32 import within_float32

_UNDEFINED = -2  # scikit-learn's feature and threshold in a leaf

# A function from the user's table to the values that certree's trees see.
Reader = Callable[[Any], NDArray[np.floating[Any]]]


def to_sklearn(predictor: Predictor, read: Reader) -> Any:
    """Returns the estimator, in a pipeline after an encoder if float32 cannot hold some column."""
    if isinstance(predictor, Policy):
        raise ValueError(
            "A scikit-learn tree cannot hold a policy; try to_python, to_sql or to_onnx"
        )
    refuse_row_step(predictor, "A scikit-learn tree")
    features = Features(predictor, in_float32=True)
    types = map(predictor.columns.type_of, predictor.used_columns)
    is_bare = features.are_columns and not any(own.reading.missing_values for own in types)
    names = predictor.columns.names if is_bare else _names(features)
    if isinstance(predictor, Classes):
        model = _classifier(predictor, features, names)
    else:
        model = _regressor(predictor, features, names)
    if not is_bare:
        encoder = _Encoder(read, features, _names(features))
        encode = FunctionTransformer(encoder.frame_of, feature_names_out=encoder.names_out)
        model = Pipeline([("encode", encode), ("model", model)])
    model.units_expected_ = units_expected(predictor)
    return model


@dataclass(frozen=True, repr=False)
class _Encoder:
    read: Reader
    features: Features
    names: list[str]

    def frame_of(self, X: Any) -> pd.DataFrame:
        values = within_float32(self.features.values_of(self.read(X)))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(values, columns=self.names, index=index)

    def names_out(self, *_: object) -> list[str]:
        return self.names


def _names(features: Features) -> list[str]:
    names: dict[str, None] = {}
    for one in features.all:
        name = features.columns.name_of(one) if isinstance(one, int) else conditions(one)[0]
        while name in names:
            name += "_"
        names[name] = None
    return list(names)


def _blank(n_rows: int, features: Features, names: list[str] | None) -> Any:
    """Returns dummy rows. A fit to them sets all the attributes, in any version of scikit-learn."""
    zeros = np.zeros((n_rows, len(features.all)), dtype=np.float32)
    return zeros if names is None else pd.DataFrame(zeros, columns=names)


def _classifier(predictor: Classes, features: Features, names: list[str] | None) -> Any:
    tree, labels, shares = predictor.tree, predictor.labels, predictor.tree.class_shares
    probabilities = predictor.node_probabilities
    is_plain = (probabilities.argmax(axis=1) == tree.node_class)[tree.feature == LEAF].all()
    kind = DecisionTreeClassifier if is_plain else LabelledTreeClassifier
    model = kind(max_depth=max(tree.depth, 1), random_state=0)
    model.fit(_blank(2 * len(labels), features, names), labels.repeat(2))
    impurity = 1 - (shares**2).sum(axis=1)
    _fill(model, tree, features.tree_of(tree), impurity, probabilities[:, np.newaxis])
    if not is_plain:
        model.node_class_ = tree.node_class
    return model


def _regressor(predictor: Values, features: Features, names: list[str] | None) -> Any:
    model = DecisionTreeRegressor()
    if predictor.is_forest:
        model = RandomForestRegressor(len(predictor.trees))
    depth = max(tree.depth for tree in predictor.trees)
    model.set_params(
        criterion=VALUE_LOSSES[predictor.loss].criterion, max_depth=max(depth, 1), random_state=0
    )
    if not get_tags(model).input_tags.allow_nan:
        # Some releases take no missing value under absolute error, not even in `predict`.
        model.set_params(criterion="squared_error")
    model.fit(_blank(2, features, names), np.ones((2, len(predictor.targets))).squeeze())
    scale = 1 / VALUE_LOSSES[predictor.loss].loss_per_impurity
    for own, tree in zip(getattr(model, "estimators_", [model]), predictor.trees, strict=True):
        values = tree.node_value[:, :, np.newaxis]
        _fill(own, tree, features.tree_of(tree), scale * tree.node_loss, values)
    return model


def _fill(
    model: Any,
    tree: ClassTree | ValueTree,
    numeric: NumericTree,
    impurity: NDArray[np.float64],
    values: NDArray[np.float64],
) -> None:
    # The nodes are set as unpickling sets them, in a new tree, as an old one would not grow to fit.
    new_tree, arguments, state = model.tree_.__reduce__()
    model.tree_ = new_tree(*arguments)
    nodes, is_leaf = np.zeros(len(values), dtype=state["nodes"].dtype), tree.feature == LEAF
    nodes["left_child"], nodes["right_child"] = numeric.left, numeric.right
    nodes["feature"] = np.where(is_leaf, _UNDEFINED, numeric.feature)
    nodes["threshold"] = np.where(is_leaf, _UNDEFINED, numeric.threshold)
    nodes["missing_go_to_left"] = numeric.missing_left
    nodes["impurity"] = impurity
    nodes["n_node_samples"], nodes["weighted_n_node_samples"] = tree.node_rows, tree.node_weight
    filled = {"max_depth": tree.depth, "node_count": len(nodes), "nodes": nodes}
    model.tree_.__setstate__(state | filled | {"values": np.ascontiguousarray(values)})
