"""One mixed-integer program that picks a node's cut and the predictions of both its sides."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyscipopt import quicksum

from certree.constraints.conditions import Floats
from certree.constraints.feasible_set import FeasibleSet
from certree.constraints.region import Region
from certree.constraints.scip import Prediction
from certree.greedy.leaves import Nodes


def split_program(
    feasible: FeasibleSet,
    cuts: Sequence[tuple[int, ...]],
    floors: Floats,
    order: NDArray[np.uint32],
    targets: Floats,
    weights: Floats,
    node: Nodes,
    model: Any,
) -> Callable[[], int]:
    """Fills an empty SCIP model, and returns a function that reads the index of the chosen cut.

    A cut is a column of `order` and the range there of its left side; its floor is its loss
    without rules.
    """
    weight = float(node.weight)
    region = _within_reach(feasible, targets[order[0]], node.optimum)
    distance = float(node.floor / weight + node.excess) ** (1 / feasible.loss.degree)
    left, right = (
        Prediction(model, region, feasible.loss, node.centre, distance) for _ in range(2)
    )

    def loss_of(side: Prediction, rows: NDArray[np.uint32]) -> Any:
        shares = np.repeat(weights[rows, np.newaxis] / weight, targets.shape[1], axis=1)
        return side.loss(targets[rows], shares)

    def named(expression: Any) -> Any:
        variable = model.addVar(lb=None)
        model.addCons(variable == expression)
        return variable

    all_right, loss = named(loss_of(right, order[0])), model.addVar()
    are_taken = []
    for column, own in groupby(cuts, key=lambda cut: cut[0]):
        # `change` is the change in loss if the rows before `reached` go left. Later cuts add to it.
        change, reached = 0, 0
        for _, begin, end in own:
            if begin > 0:
                change, reached = 0, begin
            rows, reached = order[column, reached:end], end
            change = named(change + loss_of(left, rows) - loss_of(right, rows))
            are_taken.append(model.addVar(vtype="B"))
            model.chgVarBranchPriority(are_taken[-1], 1)
            model.addConsIndicator(all_right + change - loss <= 0, are_taken[-1])
    model.addCons(quicksum(are_taken) == 1)
    # Without the floors the relaxation is worth nothing, and SCIP tries every cut.
    unit = weight * left.loss_unit
    model.addCons(loss >= quicksum(map(lambda f, is_taken: f / unit * is_taken, floors, are_taken)))
    model.setObjective(loss)
    return lambda: int(np.argmax(list(map(model.getVal, are_taken))))


def _within_reach(feasible: FeasibleSet, targets: Floats, allowed: Floats) -> Region:
    """Returns the region with the finite bounds that SCIP needs. They are safe, as no side's
    optimum has a higher mean loss than the worst row has at the point `allowed`."""
    worst = 1.01 * feasible.loss.impurities(targets, allowed).sum(axis=1).max()
    reach = feasible.loss.reach(worst, targets)
    region = feasible.as_one_region()
    lower, upper = region.lower.copy(), region.upper.copy()
    lower[: len(allowed)], upper[: len(allowed)] = targets.min(0) - reach, targets.max(0) + reach
    return region.within(lower, upper)
