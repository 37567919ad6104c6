"""The units of an exact search. They are plain data, so threads and other machines run the same."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

from certree import _core

# A leaf's cost, or a cut's feature and rank with its two subtrees.
PlainTree: TypeAlias = float | list[Any]


class Bounds(NamedTuple):
    overall: float
    by_root: list[float]  # on the trees whose root splits on each feature


class Cut(NamedTuple):
    """A cut at `rank`, whose sides' bounds must also hold for the cuts from lowest to highest."""

    feature: int
    lowest: int
    rank: int
    highest: int


Path: TypeAlias = tuple[tuple[Cut, int], ...]  # cuts from the whole table down, each with a side


class Part(NamedTuple):
    rows: _core.Subset
    path: Path = ()

    def sides(self, objective: _core.ObjectiveBase, cut: Cut) -> list["Part"]:
        both = objective.split(self.rows, *cut)
        return [Part(rows, (*self.path, (cut, side))) for side, rows in enumerate(both)]


class Outcome(NamedTuple):
    left: Bounds  # these two also serve the neighbouring cuts
    right: Bounds
    bound: float
    tree: _core.Node | None  # if it beats the job's cutoff


class Tools(NamedTuple):
    """What one thread runs its jobs with."""

    objective: "_core.Searchable"
    solver: _core.Solver
    stop: _core.StopSignal


class Job(Protocol):
    @property
    def depth(self) -> int: ...

    def run(self, tools: Tools, rows: _core.Subset) -> Outcome: ...


class Side(NamedTuple):
    depth: int
    leaves: int
    cutoff: float
    known: Bounds


class CutJob(NamedTuple):
    """Solves both sides of a cut. The core and checkpoints read the fields in this order."""

    id: int
    feature: int
    lowest: int
    rank: int
    highest: int
    sides_cutoff: float
    left: Side
    right: Side

    @classmethod
    def from_fields(cls, fields: Sequence[Any]) -> "CutJob":
        sides = [Side._make([*side, Bounds(*known)]) for *side, known in fields[6:]]
        return cls._make([*fields[:6], *sides])

    @property
    def depth(self) -> int:
        return 1 + max(self.left.depth, self.right.depth)

    def run(self, tools: Tools, rows: _core.Subset) -> Outcome:
        left, right, bound, tree = tools.solver.run(rows, self)
        return Outcome(Bounds(*left), Bounds(*right), bound, tree)


class FeatureJob(NamedTuple):
    """Solves all cuts of a few root features, as shallow searches take many cuts at once."""

    floors: dict[int, float]  # by root
    depth: int
    leaves: int
    cutoff: float

    def run(self, tools: Tools, rows: _core.Subset) -> Outcome:
        # An infinite bound rules out the roots that belong to other jobs.
        known = [self.floors.get(root, math.inf) for root in range(rows.features)]
        solution = tools.solver.solve(
            rows, _core.Shape(self.depth, self.leaves), self.cutoff, known
        )
        bounds = Bounds(solution.lower_bound, solution.bounds_by_root)
        return Outcome(bounds, bounds, solution.lower_bound, solution.tree)


def plain_tree(node: _core.Node) -> PlainTree:
    return node.cost if node.is_leaf else [*node.cut, plain_tree(node.left), plain_tree(node.right)]


def native_tree(objective: _core.ObjectiveBase, tree: PlainTree) -> _core.Node:
    if not isinstance(tree, list):
        return _core.Node.leaf(tree)
    feature, rank, *sides = tree
    return objective.join((feature, rank), *(native_tree(objective, side) for side in sides))
