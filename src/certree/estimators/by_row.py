"""Fits under an exposure, or rules that name columns: the targets that the leaves are fitted to,
and what the fit then reports about whole predictions."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from certree.constraints.bound_rules import BoundRules
from certree.constraints.deadline import Deadline, Stopped
from certree.constraints.row_step import RowStep
from certree.errors import RowError, SolverError
from certree.estimators.weights import in_range
from certree.model.columns import Columns
from certree.model.outputs import ByRow
from certree.model.result import SearchResult
from certree.model.tree import ValueTree
from certree.problems.native_problem import MARGIN
from certree.problems.ruled_set import RuledSet


def exposure_of(columns: Columns, given: str | int | None) -> int | None:
    if given is None:
        return None
    place = columns.place_of(given, "exposure")
    if (kind := columns.type_of(place).kind) != "number":
        name = columns.name_of(place)
        raise ValueError(f"exposure needs a column of numbers, but {name!r} has the type {kind}")
    return place


def by_row_of(rules: BoundRules, is_weighted: bool) -> ByRow | None:
    if not rules.row_columns:
        return None
    division = rules.division
    with_offset = (rule for rule, own in enumerate(division.equalities) if own)
    return ByRow(
        exposure=rules.exposure,
        columns=rules.row_columns,
        moving_rules=sorted({*division.left_out, *with_offset}),
        uncounted_rules=division.left_out,
        is_weighted=is_weighted,
    )


@contextmanager
def among(rows: NDArray[np.intp]) -> Iterator[None]:
    """For work on some rows of X, so that an error names its row's place among all."""
    try:
        yield
    except RowError as error:
        raise RowError(int(rows[error.row]), error.complaint) from None


def for_leaves(data: RuledSet, time_limit: float | None) -> RuledSet:
    """Checks that each row which has weight allows a prediction. Then takes its offset off its
    targets, and divides them by its exposure."""
    step, rows = RowStep(data.rules), np.flatnonzero(data.weights)
    values, targets, weights = data.values[rows], data.targets.copy(), data.weights.copy()
    with among(rows), Deadline(time.perf_counter() + (time_limit or math.inf)).heeded():
        try:
            step.least_squares(targets[rows], values)
        except Stopped:
            raise SolverError(
                f"the time limit of {time_limit:g} s ended the fit before every row was found to "
                "have a prediction that obeys its rules"
            ) from None
        targets[rows] -= step.offsets(values)
        if (place := data.rules.exposure) is not None:
            exposures = values[:, place]
            targets[rows] /= exposures[:, np.newaxis]
            weights[rows] *= exposures**data.loss.degree
            in_range("target per unit of exposure", abs(targets))
    scale = float(weights.sum() / data.weights.sum())
    return replace(data, targets=targets, weights=weights, given=data.original, loss_scale=scale)


def with_offsets(tree: ValueTree, data: RuledSet) -> ValueTree:
    """Gives each node its rows' mean offset back, so that its values read as typical ones. That
    changes no prediction, as each row puts its own offset in place of it."""
    if not any(data.rules.division.equalities):
        return tree
    offsets = RowStep(data.rules).offsets(data.values)
    if data.rules.exposure is not None:
        offsets /= data.values[:, [data.rules.exposure]]
    leaves, size = tree.apply(data.values), len(tree.left)
    shares = data.weights / np.bincount(leaves, data.weights)[leaves]
    by_leaf = (np.bincount(leaves, shares * own, size).astype(np.float64) for own in offsets.T)
    means = [tree.means_of_leaves(own, tree.node_weight) for own in by_leaf]
    return replace(tree, node_value=tree.node_value + np.column_stack(means))


def with_losses(by_row: ByRow, tree: ValueTree, data: RuledSet) -> ByRow:
    single_leaf = data.loss_of_outputs(np.tile(tree.node_value[0], (len(data.values), 1)))
    return replace(by_row, training_loss=data.loss_of_tree(tree), single_leaf_loss=single_leaf)


def about_predictions(result: SearchResult, objective: float, bound: float) -> SearchResult:
    """The search's figures are not about predictions that uncounted rules have moved. These two
    are: the tree's objective, and a bound that holds for any predictions at all."""
    status = "row_rules" if result.status in {"optimal", "gap_reached"} else result.status
    is_closed = objective <= bound * (1 + MARGIN)
    return replace(
        result,
        objective=objective,
        lower_bound=objective if is_closed else bound,
        status="optimal" if is_closed else status,
        leaf_objective=result.objective,
        leaf_lower_bound=result.lower_bound,
        free_objective=None,
        free_lower_bound=None,
    )
