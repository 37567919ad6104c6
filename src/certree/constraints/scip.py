"""Regions and losses as mixed-integer programs, for SCIP.

Its answers are only suggestions: neither its bounds nor its claims of infeasibility are used.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from pyscipopt import Model, log, quicksum

from certree.constraints.conditions import Floats
from certree.constraints.convex import above_zero, with_helper_units
from certree.constraints.deadline import in_background, seconds_left
from certree.constraints.goals import Goal, Rows
from certree.constraints.region import ROUNDING, Region
from certree.losses.base import ValueLoss

MOST_SECONDS = 600
# Unlike the time limit, this ends a leaf's program at the same point on any machine.
_MOST_NODES = 100_000
# A whole variable whose steps are a smaller share of the distance than this is taken to be
# continuous, since SCIP would drop its coefficients as rounding.
_LEAST_STEP = 1e-5
# The least Poisson prediction, as a share of its mean, that SCIP can tell from zero.
_LEAST_SHARE = 1e-4
# Its negative stands for log(0).
_FORBIDDING = 1e5


Choice = TypeVar("Choice")


def suggestion(build: Callable[[Any], Callable[[], Choice]]) -> Choice | None:
    """Solves the model that `build` fills. Returns what the reader from `build` gives, or None."""
    model = Model()
    model.hideOutput()
    model.setParam("limits/gap", 1e-9)
    # SCIP would take over the process's handler, and print to standard output from it.
    model.setParam("misc/catchctrlc", False)
    # Otherwise its LP solver prints warnings that it cannot reach the tighter tolerance.
    model.setParam("constraints/nonlinear/tightenlpfeastol", False)
    # Its local solver is slow to start and adds nothing, as every loss here is convex.
    model.setParam("nlp/disable", True)
    # With these on, SCIP 10 has called small feasible programs infeasible.
    model.setParam("misc/allowstrongdualreds", False)
    try:
        read = build(model)
        model.setParam("limits/time", min(MOST_SECONDS, seconds_left()))
        # Unlike an interruption, a limit also holds if the solve has not yet begun.
        in_background(model.optimizeNogil, lambda: model.setParam("limits/totalnodes", 0))
        return read() if model.getNSols() else None
    except Exception as error:
        if type(error) is not Exception:  # PySCIPOpt raises nothing narrower
            raise
        return None


def promising_part(
    region: Region, goal: Goal, relaxed: Floats, least: float, likely: float, is_any_enough: bool
) -> Region | None:
    """Returns the region with its discrete choices fixed as SCIP finds best for one leaf.

    `relaxed` is the best point under the bounds and rows alone, and `least` is its cost. The best
    allowed point is thought to cost about `likely`.
    """
    [centre], origin = goal.centres, relaxed.copy()
    if goal.loss.is_squared_distance:
        # A point's cost exceeds the least by at least its squared distance from `relaxed`.
        centre, distance = relaxed[: len(centre)], np.sqrt(max(likely - least, 0))
    else:
        origin[: len(centre)], distance = centre, likely
    if distance <= 10 * ROUNDING * (size := abs(centre).max()):
        steps = 1 / with_helper_units(region, np.ones(len(centre)), slackness=1)
        distance = steps[region.whole].min() if region.whole.any() else size
    if goal.loss.is_logarithmic:
        region = above_zero(region, centre, _LEAST_SHARE)
    values, shares = goal.centres, np.ones(1)
    if isinstance(goal, Rows):
        values, shares = goal.pieces.values, goal.pieces.shares

    def build(model: Any) -> Callable[[], Region]:
        prediction = Prediction(model, region, goal.loss, centre, distance, origin)
        model.setObjective(prediction.loss(values, np.broadcast_to(shares, values.shape)))
        model.setParam("limits/nodes", _MOST_NODES)
        model.setParam("limits/solutions", 1 if is_any_enough else -1)
        return prediction.chosen_part

    return suggestion(build)


@dataclass
class _Switches:
    """The binary variables of a region: per cap, "is zero"; per choice, "is taken"."""

    caps: list[list[Any]] = field(default_factory=list)
    choices: list[list[tuple[Any, "_Switches"]]] = field(default_factory=list)


class Prediction:
    """SCIP's variables for a point of the region, and the `ProgramTerms` of its loss. SCIP's
    tolerances are absolute, so the variables are offsets from `centre` (or from an `origin` that
    has helpers too) in units of `distance`. Whole numbers keep the unit 1."""

    def __init__(
        self,
        model: Any,
        region: Region,
        loss: ValueLoss,
        centre: Floats,
        distance: float,
        origin: Floats | None = None,
    ) -> None:
        self._model, self._region, self._loss = model, region, loss
        self.centre, self.unit = centre, distance or 1.0
        units = np.full(len(centre), self.unit)
        if loss.is_logarithmic:
            self.unit = centre.mean() or 1.0
            units = np.where(centre > 0, centre, self.unit)
        units = with_helper_units(region, units, slackness=1)
        self._has_steps = np.minimum(units, region.upper - region.lower) * _LEAST_STEP < 1
        self._whole = whole = region.whole & self._has_steps
        self._units = np.where(whole, 1, units)
        origin = np.pad(centre, (0, len(units) - len(centre))) if origin is None else origin
        self._origin = np.where(whole, np.rint(origin), origin)
        bounds = (np.array([region.lower, region.upper]) - self._origin) / self._units
        self._variables = [
            model.addVar(vtype="I" if is_whole else "C", lb=low, ub=high)
            for is_whole, low, high in zip(whole, *bounds.clip(-1e20, 1e20), strict=True)
        ]
        self._switches = self._require(region, None)
        self._terms: dict[tuple[int, float], Any] = {}

    def loss(self, values: Floats, weights: Floats) -> Any:
        """Returns the weighted loss of the values as a linear expression, in `loss_unit`s."""
        return self._loss.in_program(self, values, weights)

    @property
    def loss_unit(self) -> float:
        return self.unit**self._loss.degree

    def chosen_part(self) -> Region:
        values = np.array([self._model.getVal(variable) for variable in self._variables])
        part = self._settled(self._region, self._region, self._switches)
        point = self._origin + self._units * values
        is_chosen = part.whole & self._has_steps
        return part.fixing(np.flatnonzero(is_chosen), np.rint(point[is_chosen]))

    def _settled(self, part: Region, region: Region, switches: _Switches) -> Region:
        for cap, are_zero in zip(region.caps, switches.caps, strict=True):
            pairs = zip(cap.variables, map(self._model.getVal, are_zero), strict=True)
            part = part.fixing([place for place, is_zero in pairs if is_zero > 0.5], 0)
        for choice, options in zip(region.choices, switches.choices, strict=True):
            taken = int(np.argmax([self._model.getVal(switch) for switch, _ in options]))
            part = part.choosing(part.choices.index(choice), choice[taken])
            part = self._settled(part, choice[taken], options[taken][1])
        return part

    def _require(self, region: Region, switch: Any) -> _Switches:
        """Adds the region's constraints, as indicator constraints on `switch` unless it is None."""
        model, identity, switches = self._model, np.eye(len(region.lower)), _Switches()
        self._require_rows(region.matrix, region.low, region.high, switch)
        if switch is not None:
            self._require_rows(identity, region.lower, region.upper, switch)
            for place in np.flatnonzero(region.whole & self._has_steps & ~self._whole).tolist():
                nearest = float(np.rint(self._origin[place]))
                gap = self._value(place) - nearest - model.addVar(vtype="I", lb=None)
                model.addConsIndicator(gap <= 0, switch)
                model.addConsIndicator(-gap <= 0, switch)
        is_on = 1 if switch is None else switch
        for cap in region.caps:
            are_zero = [model.addVar(vtype="B") for _ in cap.variables]
            for place, is_zero in zip(cap.variables, are_zero, strict=True):
                self._require_rows(identity[[place]], [0.0], [0.0], is_zero)
            model.addCons(quicksum(are_zero) >= (len(are_zero) - cap.most) * is_on)
            switches.caps.append(are_zero)
        for choice in region.choices:
            are_taken = [model.addVar(vtype="B") for _ in choice]
            model.addCons(quicksum(are_taken) == is_on)
            inner = map(self._require, choice, are_taken)
            switches.choices.append(list(zip(are_taken, inner, strict=True)))
        return switches

    def _require_rows(
        self,
        matrix: Floats,
        lows: Floats | Sequence[float],
        highs: Floats | Sequence[float],
        switch: Any,
    ) -> None:
        for row, low, high in zip(matrix, lows, highs, strict=True):
            places, at_origin = np.flatnonzero(row), row @ self._origin
            scaled = row * self._units
            scaled /= (size := abs(scaled[places]).min())
            total = quicksum(float(scaled[place]) * self._variables[place] for place in places)
            for sign, limit in ((-1, low), (1, high)):
                if np.isfinite(limit):
                    inequality = sign * total <= float(sign * (limit - at_origin) / size)
                    if switch is None:
                        self._model.addCons(inequality)
                    else:
                        self._model.addConsIndicator(inequality, switch)

    def _value(self, place: int) -> Any:
        return float(self._units[place]) * self._variables[place] + float(self._origin[place])

    def total(self, terms: Iterable[Any]) -> Any:
        return quicksum(terms)

    def move(self, target: int) -> Any:
        offset = float(self._origin[target] - self.centre[target])
        return (float(self._units[target]) * self._variables[target] + offset) / self.unit

    def square(self, target: int) -> Any:
        if (key := (target, 0.0)) not in self._terms:
            self._terms[key] = self._model.addVar()
            self._model.addCons(self._terms[key] >= self.move(target) ** 2)
        return self._terms[key]

    def gap(self, target: int, offset: float) -> Any:
        if (key := (target, offset)) not in self._terms:
            self._terms[key] = gap = self._model.addVar()
            for sign in (1, -1):
                self._model.addCons(gap >= sign * (self.move(target) - offset))
        return self._terms[key]

    def log(self, target: int) -> Any:
        """At most log(prediction / centre). A prediction of zero is allowed, at a huge cost."""
        if (key := (target, 0.0)) not in self._terms:
            model = self._model
            share, logarithm = model.addVar(lb=_LEAST_SHARE), model.addVar(lb=np.log(_LEAST_SHARE))
            is_zero = model.addVar(vtype="B")
            model.addCons(logarithm <= log(share))
            predicted = self._value(target) / float(self.centre[target])
            model.addCons(share <= predicted + _LEAST_SHARE * is_zero)
            self._terms[key] = logarithm - _FORBIDDING * is_zero
        return self._terms[key]
