"""What a fit's objective and its status mean, from the parameters that it ran with."""

from collections.abc import Mapping
from typing import Any

LOSS_NAMES = {
    "squared_error": "mean squared error",
    "absolute_error": "mean absolute error",
    "poisson": "mean Poisson deviance",
}


def optimality(settings: Mapping[str, Any]) -> str:
    limited = settings["max_leaf_nodes"] is not None or settings["min_samples_leaf"] != 1
    limits = ["the limits on leaves"] * limited + ["the rules"] * bool(settings.get("constraints"))
    within = f", within {' and '.join(limits)}," * bool(limits)
    return f"no tree of depth {settings['max_depth']} or less{within} does better"


def meaning_of_objective(settings: Mapping[str, Any], is_weighted: bool) -> str:
    if "cost_matrix" not in settings:
        loss = LOSS_NAMES[settings.get("criterion", "squared_error")]
    else:
        loss = "share of rows misclassified" if settings["cost_matrix"] is None else "mean cost"
    penalty = settings.get("complexity_cost")
    return "weighted " * is_weighted + loss + (f" + {penalty:g} per split" if penalty else "")
