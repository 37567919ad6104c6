"""What a fit's objective and its status mean, from the parameters that it ran with."""

from collections.abc import Mapping
from typing import Any

from certree.export.wording import amount, inert, listed
from certree.losses import LOSSES
from certree.model.columns import Columns
from certree.model.predictor import Values
from certree.model.result import SearchResult
from certree.model.tree import FEW_LEVELS, MAX_DEPTH

_MOST_NAMES = 5
MAXIMIZED = {"f1": "F1", "recall": "recall", "specificity": "specificity"}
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
    return f"no tree of {size}{which_trees(settings)}{within} does better"


def last_steps(predictor: Values) -> list[str]:
    """Says how a leaf's values become a row's prediction."""
    steps = []
    if predictor.exposure is not None:
        name = inert(predictor.columns.name_of(predictor.exposure))
        steps.append(
            f"Each leaf's values and loss are per unit of {name}; multiply the values by the row's."
        )
    if rules := predictor.moving_rules:
        steps.append(
            f"A prediction is then the nearest point that obeys, in its own row: {_rules(rules)}"
        )
    return steps


def before_row_rules(result: SearchResult) -> str:
    """What the search's own figures are about, where it did not count some rules."""
    assert result.leaf_objective is not None and result.leaf_lower_bound is not None  # noqa: PT018
    proven = "no tree within the limits does better"
    if result.leaf_lower_bound < result.leaf_objective:
        proven = f"no tree within the limits goes below {amount(result.leaf_lower_bound)}"
    return f"the objective before those rules move the predictions; by this count, {proven}"


def uncounted(rules: list[str]) -> str:
    return f"the search could not count how each row's prediction is moved to obey {_rules(rules)}"


def _rules(rules: list[str]) -> str:
    return listed((f"[{inert(rule)}]" for rule in rules), _MOST_NAMES)


def which_trees(settings: Mapping[str, Any]) -> str:
    """A clause to follow "tree", which limits a claim to the trees that the user would accept."""
    clauses = [f"meets {names}"] if (names := priced_conditions(settings)) else []
    if settings.get("missing_as"):
        clauses.append("ranks missing values as asked")
    if (exposure := settings.get("exposure")) is not None:
        name = inert(exposure) if isinstance(exposure, str) else f"column {exposure}"
        clauses.append(f"predicts per unit of {name}")
    if settings.get("root_split") is not None:
        clauses.append("starts as asked")
    if excluded := settings.get("excluded_features"):
        lacks = (inert(one) if isinstance(one, str) else f"column {one}" for one in excluded)
        clauses.append(f"does without {listed(lacks, _MOST_NAMES)}")
    return f" that {' and '.join(clauses)}" if clauses else ""


def priced_conditions(settings: Mapping[str, Any]) -> str:
    """Names what the free optimum is free of, or is empty."""
    signs = settings.get("monotonic_cst") or ()
    applies = {
        "the requirements": bool(settings.get("requirements")),
        "the budget": bool(settings.get("budget")),
        "the directions": any(signs.values() if isinstance(signs, Mapping) else signs),
    }
    return " and ".join(name for name in applies if applies[name])


def is_limited_by_memory(settings: Mapping[str, Any]) -> bool:
    """Whether the status "iteration_limit" means that a proof ran out of memory or precision."""
    is_proof = "cache_size" in settings
    return is_proof and bool(priced_conditions(settings) or settings.get("maximize"))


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
    words = _loss_words(loss, settings, "weighted " if is_weighted else "")
    penalty = settings.get("complexity_cost")
    return f"{words} + {penalty:.4g} per split" if penalty else words


def meaning_of_single_leaf(settings: Mapping[str, Any]) -> str:
    caveat = ", whatever the requirements" if settings.get("requirements") else ""
    return f"the loss with no split{caveat}"


def _loss_words(loss: str, settings: Mapping[str, Any], weighted: str) -> str:
    if measure := settings.get("maximize"):
        return f"1 - {weighted}{MAXIMIZED[measure]}"
    return weighted + LOSSES[loss].wording(has_costs=settings.get("cost_matrix") is not None)
