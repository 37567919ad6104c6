"""Decision trees that are provably optimal, better than greedy, or bound by rules.

The names in `__all__` are the public interface; the modules behind them are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from certree import search
    from certree.constraints.rules import Constraints
    from certree.errors import CheckpointError, ModelFileError, SolverError
    from certree.estimators.constrained_forest import ConstrainedForestRegressor
    from certree.estimators.constrained_tree import ConstrainedTreeRegressor
    from certree.estimators.dilemma_classifier import DilemmaTreeClassifier
    from certree.estimators.dilemma_regressor import DilemmaTreeRegressor
    from certree.estimators.loading import load
    from certree.estimators.optimal_classifier import OptimalTreeClassifier
    from certree.estimators.optimal_classifier_cv import OptimalTreeClassifierCV
    from certree.estimators.optimal_regressor import OptimalTreeRegressor
    from certree.estimators.optimal_regressor_cv import OptimalTreeRegressorCV
    from certree.model.result import SearchResult

__version__ = "0.1.0"
__all__ = [
    "CheckpointError",
    "ConstrainedForestRegressor",
    "ConstrainedTreeRegressor",
    "Constraints",
    "DilemmaTreeClassifier",
    "DilemmaTreeRegressor",
    "ModelFileError",
    "OptimalTreeClassifier",
    "OptimalTreeClassifierCV",
    "OptimalTreeRegressor",
    "OptimalTreeRegressorCV",
    "SearchResult",
    "SolverError",
    "load",
    "search",
]

# Each name is imported on first use, so that `certree --help` does not wait for scikit-learn. Those
# not listed here are the estimators and `load`, which `estimators.loading` has.
_MODULE_OF = {"Constraints": "constraints.rules", "SearchResult": "model.result"}
_MODULE_OF |= dict.fromkeys(["CheckpointError", "ModelFileError", "SolverError"], "errors")


def __getattr__(name: str) -> Any:
    if name == "search":
        return import_module(f"{__name__}.search")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF.get(name, 'estimators.loading')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
