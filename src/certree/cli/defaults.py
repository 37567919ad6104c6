"""The command's own defaults. The estimators state the plain problem, but the command, given no
options, should return a tree that an analyst can present."""

from collections.abc import Mapping
from typing import Any

PRESENTABLE: dict[str, Any] = {
    "loss": "brier",
    "complexity_cost": "auto",
    "min_samples_leaf": "auto",
    "smoothing": 5.0,
}
# By option, the defaults that it switches off. Costs and rates are about errors, and the published
# methods solve the plain problem.
_RULED_OUT = {
    "cost_matrix": {"loss"},
    "requirements": {"loss"},
    "maximize": {"loss"},
    "method": {"loss", "complexity_cost", "min_samples_leaf"},
}


def defaults_for(learner: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """An estimator takes those of them that it has a parameter for."""
    if learner not in {"optimal", "dilemma"}:
        return {}
    ruled_out = {name for option in given for name in _RULED_OUT.get(option, ())}
    return {name: value for name, value in PRESENTABLE.items() if name not in ruled_out}
