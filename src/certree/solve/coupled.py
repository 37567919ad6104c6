"""The search under requirements and directions, from an estimator's checked parameters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.coupled.budget import MOST_ACTIONS, BudgetedPolicy
from certree.coupled.limits import Cells
from certree.coupled.method import CoupledMethod, FreeMethod
from certree.coupled.problem import CoupledClasses, CoupledProblem
from certree.coupled.table import SearchTable
from certree.errors import NoTreeError
from certree.model.requirements import parse_requirements
from certree.problems.coordinator import Outcome
from certree.problems.ruled_set import Data, RuledSet
from certree.solve.checks import refuse_any
from certree.solve.options import Settings
from certree.table.policy_set import PolicySet
from certree.table.training_set import TrainingSet

# Each group's name and rows.
Groups: TypeAlias = Sequence[tuple[Any, NDArray[np.intp]]]


def is_coupled(data: Data, settings: Settings) -> bool:
    # A single class has no other to be ordered against.
    is_ordered = data.columns.directions and getattr(data, "positive", True) is not None
    return bool(is_ordered or settings.requirements or settings.maximize or settings.budget)


def check_coupled(data: Data, settings: Settings, groups: Groups = ()) -> None:
    """Refuses by name what the search does not take. `data` still has its rows of weight zero."""
    requirements = parse_requirements(settings.requirements)
    if settings.requirement_confidence is not None and not requirements:
        raise ValueError("requirement_confidence needs requirements")
    if not is_coupled(data, settings):
        return
    on_rates = "requirements" if requirements else "maximize" if settings.maximize else None
    refused = {
        "checkpoint": settings.checkpoint is not None,
        "scheduler": settings.scheduler is not None,
        f'method="{settings.method}"': settings.method != "interval",
        "constraints in the optimal search": isinstance(data, RuledSet) and bool(data.rules.texts),
        f'loss="{settings.loss}"': bool(on_rates) and settings.loss != "misclassification",
    }
    cause = on_rates or ("budget" if settings.budget else "monotonic_cst")
    refuse_any(f"{cause} cannot be used with", refused)
    if isinstance(data, PolicySet) and len(data.classes) > MOST_ACTIONS:
        raise ValueError(f"budget takes at most {MOST_ACTIONS} actions, not {len(data.classes):,}")
    for name in ("class_weight", "cost_matrix") if settings.maximize else ():
        if getattr(settings, name) is not None:
            raise ValueError(f"maximize cannot be used with {name}, as it replaces the loss")
    if on_rates and isinstance(data, TrainingSet):
        if len(data.classes) != 2:
            raise ValueError(f"{on_rates} needs two classes, but y has {len(data.classes):,}")
        if not (weights := data.class_weights).all():
            label = data.classes.tolist()[weights.argmin()]
            raise ValueError(f"{on_rates} needs both classes, but {label!r} has a weight of zero")
    for requirement in requirements:
        if requirement.is_gap and not groups:
            raise ValueError(f"the requirement {requirement.text!r} needs sensitive_features")


def coupled_search(
    data: Data,
    settings: Settings,
    groups: Groups,
    shape: _core.Shape,
    min_leaf: int,
    free_method: FreeMethod,
) -> tuple[CoupledProblem, CoupledMethod]:
    table, cost = SearchTable(data, min_leaf, settings.n_threads), settings.complexity_cost
    problem: CoupledProblem
    if settings.budget:
        problem = BudgetedPolicy(table, shape, cost, *settings.budget.values())
    elif isinstance(data, TrainingSet) and data.loss.objective == "misclassification":
        requirements = parse_requirements(settings.requirements)
        cells = _cells_of(data, groups if any(one.is_gap for one in requirements) else ())
        asked = requirements, settings.requirement_confidence, settings.maximize
        problem = CoupledClasses(table, shape, cost, cells, *asked)
    else:
        problem = CoupledProblem(table, shape, cost)
    return problem, CoupledMethod(problem, free_method, settings.cache_bytes)


def with_coupled_figures(
    problem: CoupledProblem, method: CoupledMethod, outcome: Outcome[Any]
) -> Outcome[Any]:
    if not problem.is_coupled:
        return outcome
    objective, bound = method.free_figures(outcome.result.objective)
    result = replace(
        outcome.result,
        requirement_values=problem.requirement_values(outcome.tree),
        free_objective=objective,
        free_lower_bound=bound,
    )
    return outcome._replace(result=result)


def no_tree(error: NoTreeError, data: Data, settings: Settings) -> NoTreeError:
    asked = " and ".join(repr(one.text) for one in parse_requirements(settings.requirements))
    if settings.requirement_confidence is not None:
        asked += f" with requirement_confidence={settings.requirement_confidence:g}"
    tree = "monotone tree" if data.columns.directions else "tree"
    if error.status == "optimal":
        return NoTreeError(
            f"no {tree} of this size meets {asked}, which is proven; loosen a requirement, or "
            "allow a larger tree"
        )
    limit = "time_limit" if error.status == "time_limit" else "cache_size"
    return NoTreeError(
        f"no {tree} that meets {asked} was found within {limit}={getattr(settings, limit):g}, "
        "though one may exist; raise that limit, or loosen a requirement",
        error.status,
    )


def _cells_of(data: TrainingSet, groups: Groups) -> Cells:
    """Rates are under the sample weights, without those of the classes."""
    weights = np.ones(len(data.labels)) if data.weights is None else data.weights
    if data.weight_by_class is not None:
        weights = weights / data.weight_by_class[data.labels]
    of_row = (data.labels == data.positive).astype(np.intp)
    for number, (_, rows) in enumerate(groups):
        of_row[rows] += 2 * number
    return Cells(of_row, weights / weights.sum(), [name for name, _ in groups] or [None])
