"""Decision trees that are provably optimal.

The names in `__all__` are the public interface; the modules behind them are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from certree.errors import ModelFileError
    from certree.estimators.loading import load
    from certree.estimators.optimal_classifier import OptimalTreeClassifier
    from certree.estimators.optimal_classifier_cv import OptimalTreeClassifierCV
    from certree.result import SearchResult

__version__ = "0.1.0"
__all__ = [
    "ModelFileError",
    "OptimalTreeClassifier",
    "OptimalTreeClassifierCV",
    "SearchResult",
    "load",
]

# Imported on first use, so that `certree --help` does not wait for scikit-learn.
_MODULE_OF = {
    "ModelFileError": "errors",
    "OptimalTreeClassifier": "estimators.optimal_classifier",
    "OptimalTreeClassifierCV": "estimators.optimal_classifier_cv",
    "SearchResult": "result",
    "load": "estimators.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
