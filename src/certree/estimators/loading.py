"""From a model file to a fitted estimator."""

import os
import reprlib
from typing import Any, TypeAlias, cast, get_args

from certree.errors import ModelFileError
from certree.estimators import parameters
from certree.estimators.constrained_forest import ConstrainedForestRegressor
from certree.estimators.constrained_tree import ConstrainedTreeRegressor
from certree.estimators.dilemma_classifier import DilemmaTreeClassifier
from certree.estimators.dilemma_regressor import DilemmaTreeRegressor
from certree.estimators.optimal_classifier import OptimalTreeClassifier
from certree.estimators.optimal_classifier_cv import OptimalTreeClassifierCV
from certree.estimators.optimal_policy import OptimalPolicyTree
from certree.estimators.optimal_regressor import OptimalTreeRegressor
from certree.estimators.optimal_regressor_cv import OptimalTreeRegressorCV
from certree.estimators.optimal_survival import OptimalSurvivalTree
from certree.losses import LOSSES
from certree.model.predictor import Predictor
from certree.model_file import read_model, task_of

Model: TypeAlias = (
    OptimalTreeClassifier
    | OptimalTreeClassifierCV
    | OptimalTreeRegressor
    | OptimalTreeRegressorCV
    | DilemmaTreeClassifier
    | DilemmaTreeRegressor
    | ConstrainedTreeRegressor
    | ConstrainedForestRegressor
    | OptimalPolicyTree
    | OptimalSurvivalTree
)

_ESTIMATORS: dict[str, type[Model]] = {kind._saved_as: kind for kind in get_args(Model)}


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model that `save` wrote. Nothing in the file is run.

    Raises `ModelFileError` if the file is damaged, is not a model, or is from a newer release.
    """
    predictor, record = read_model(path)
    kind: Any = _ESTIMATORS.get(record.estimator)
    newer = f"{os.fspath(path)} is damaged or from a newer release"
    if kind is None:
        raise ModelFileError(f"{newer}: it holds {record.estimator!r}, which this release lacks")
    if unknown := record.parameters.keys() - parameters.options_of(kind).keys():
        name = min(unknown)
        raise ModelFileError(f"{newer}: the parameter {name!r} is unknown to {record.estimator}")
    if (loss := record.parameters.get("loss")) not in [None, *LOSSES]:
        raise ModelFileError(f"{newer}: the loss {reprlib.repr(loss)} is unknown")
    estimator = kind()
    try:
        if LOSSES[parameters.checked(estimator).loss].task != task_of(predictor):
            raise ValueError(f"its task is not that of {record.estimator}")
        estimator.set_params(**parameters.from_saved(kind, record.parameters))
        own = parameters.checked(estimator).parameters
        _check_agreement(own, predictor)
        estimator.set_params(**own)._check_loaded(predictor, record)
        estimator._set_fitted(predictor, record)
        if record.validation and not record.validation.has_shape_for(estimator._fitted()):
            raise ValueError("its validation is not of this model")
        return cast(Model, estimator)
    except ValueError as error:
        raise ModelFileError(f"{os.fspath(path)} is damaged: {error}") from None


def _check_agreement(settings: dict[str, Any], predictor: Predictor) -> None:
    """Reports quote the parameters as facts about the fit, so the model must bear them out."""
    # The sizes are measured only where there is a limit, as that takes time in a large forest.
    sizes = {
        "n_estimators": [len(predictor.trees)],
        "max_leaf_nodes": (tree.n_leaves for tree in predictor.trees),
        "max_depth": (tree.depth for tree in predictor.trees),
    }
    for name, own in sizes.items():
        if (limit := settings.get(name)) is not None and (size := max(own)) > limit:
            raise ValueError(f"{name} is {limit:,}, but the model has {size:,}")
