"""What a fit's objective and its status mean, from the parameters that it ran with."""

from collections.abc import Mapping
from typing import Any

from certree.export.wording import inert, listed
from certree.losses import LOSSES
from certree.model.columns import Columns
from certree.model.tree import FEW_LEVELS, MAX_DEPTH

_MOST_NAMES = 5
_LEVEL_SPLITS = {
    "single": "only into one level and the rest",
    "grouped": "only into one level and the rest, or into groups in order of their mean target",
}


def optimality(settings: Mapping[str, Any], covers_all_splits: bool) -> str:
    limited = settings["max_leaf_nodes"] is not None or settings["min_samples_leaf"] != 1
    applies = {
        "the limits on leaves": limited,
        "the rules": bool(settings.get("constraints")),
        "the splits tried": not covers_all_splits,
    }
    limits = [name for name in applies if applies[name]]
    within = f", within {' and '.join(limits)}," if limits else ""
    depth = settings["max_depth"]
    size = f"any depth up to {MAX_DEPTH}" if depth is None else f"depth {depth} or less"
    return f"no tree of {size}{within} does better"


def splits_covered(columns: Columns, settings: Mapping[str, Any]) -> str | None:
    """Says which splits a search of these columns is limited to, or None if it tries them all."""
    names = [
        inert(columns.name_of(column))
        for column, own in sorted(columns.types.items())
        if own.has_many_levels
    ]
    if not names:
        return None
    which = f"a column of over {FEW_LEVELS} levels ({listed(names, _MOST_NAMES)})"
    kind = settings["category_splits"]
    return f'{which} is split {_LEVEL_SPLITS[kind]} (category_splits="{kind}")'


def meaning_of_objective(loss: str, settings: Mapping[str, Any], is_weighted: bool) -> str:
    words = LOSSES[loss].wording(has_costs=settings.get("cost_matrix") is not None)
    if penalty := settings.get("complexity_cost"):
        words += f" + {penalty:.4g} per split"
    return f"weighted {words}" if is_weighted else words
