"""From a model file to a fitted estimator."""

import os
from typing import Any, TypeAlias, get_args

from sklearn.base import is_classifier

from certree.errors import ModelFileError
from certree.estimators import options as parameters
from certree.estimators.constrained_forest import ConstrainedForestRegressor
from certree.estimators.constrained_tree import ConstrainedTreeRegressor
from certree.estimators.dilemma_classifier import DilemmaTreeClassifier
from certree.estimators.dilemma_regressor import DilemmaTreeRegressor
from certree.estimators.optimal_classifier import OptimalTreeClassifier
from certree.estimators.optimal_classifier_cv import OptimalTreeClassifierCV
from certree.estimators.optimal_regressor import OptimalTreeRegressor
from certree.estimators.optimal_regressor_cv import OptimalTreeRegressorCV
from certree.model_file import SavedClassifier, SavedRegressor, read_model

Model: TypeAlias = (
    OptimalTreeClassifier
    | OptimalTreeClassifierCV
    | OptimalTreeRegressor
    | OptimalTreeRegressorCV
    | DilemmaTreeClassifier
    | DilemmaTreeRegressor
    | ConstrainedTreeRegressor
    | ConstrainedForestRegressor
)

_ESTIMATORS: dict[str, type[Model]] = {kind._saved_as: kind for kind in get_args(Model)}


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model that `save` wrote. Nothing in the file is run.

    Raises `ModelFileError` if the file is damaged, is not a model, or is from a newer release.
    """
    saved = read_model(path)
    if saved.estimator not in _ESTIMATORS:
        raise ModelFileError(
            f"{os.fspath(path)} holds the estimator {saved.estimator!r}, which this release "
            "lacks; it is damaged or from a newer release"
        )
    estimator = _ESTIMATORS[saved.estimator]()
    try:
        if is_classifier(estimator) != isinstance(saved, SavedClassifier):
            raise ValueError(f"its task is not that of {saved.estimator}")
        for name in sorted(saved.parameters.keys() ^ estimator.get_params().keys()):
            fault = "unknown" if name in saved.parameters else "missing"
            raise ValueError(f"the parameter {name!r} is {fault}")
        parameters.set_from_saved(estimator, saved.parameters)
        _check_agreement(estimator.get_params(), saved)
        return estimator._restore(saved)  # type: ignore[arg-type]
    except ValueError as error:
        raise ModelFileError(f"{os.fspath(path)} is damaged: {error}") from None


def _check_agreement(settings: dict[str, Any], saved: SavedClassifier | SavedRegressor) -> None:
    """Reports quote the parameters as facts about the fit, so the model must bear them out."""
    costs = settings.get("cost_matrix")
    if (
        isinstance(saved, SavedClassifier)
        and costs is not None
        and len(costs) != len(saved.classes)
    ):
        raise ValueError(
            f"cost_matrix is {len(costs):,} by {len(costs):,}, but there are "
            f"{len(saved.classes):,} classes"
        )
    # The sizes are measured only where there is a limit, as that takes time in a large forest.
    sizes = {
        "n_estimators": [len(saved.trees)],
        "max_leaf_nodes": (tree.n_leaves for tree in saved.trees),
        "max_depth": (tree.depth for tree in saved.trees),
    }
    for name, own in sizes.items():
        if (limit := settings.get(name)) is not None and (size := max(own)) > limit:
            raise ValueError(f"{name} is {limit:,}, but the model has {size:,}")
