"""The native core. Losses are in the caller's unit; those of classes are whole numbers."""

from collections.abc import Callable
from enum import Enum
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Bounds: TypeAlias = tuple[float, list[float]]
_Job: TypeAlias = tuple[Any, ...]
_Regions: TypeAlias = tuple[Any, ...]  # see cpp/bindings/regions.hpp
_Floats: TypeAlias = NDArray[np.float64]
_Outcome: TypeAlias = tuple[_Bounds, _Bounds, float, Node | None]

def kernels() -> list[str]: ...

class Subset:
    features: Final[int]
    size: Final[int]

class Sorter:
    def sort(self, feature: int, /) -> None: ...
    def finish(self) -> Subset: ...

class Shape:
    def __init__(self, depth: int, leaves: int = ...) -> None: ...
    depth: Final[int]
    leaves: Final[int]
    fewest_on_a_side: Final[int]
    limits_leaves: Final[bool]

class Node:
    @staticmethod
    def leaf(cost: float, /) -> Node: ...
    leaves: Final[int]
    cost: Final[float]
    cut: Final[tuple[int, int]]
    is_leaf: Final[bool]
    left: Final[Node]
    right: Final[Node]

class FlatTree:
    cost: Final[float]
    nodes: Final[NDArray[np.int32]]
    rows: Final[NDArray[np.uint32]]

class ObjectiveBase:
    split_cost: Final[float]
    min_leaf: Final[int]
    def sorter(self) -> Sorter: ...
    def join(self, cut: tuple[int, int], left: Node, right: Node, /) -> Node: ...
    def split(
        self, subset: Subset, feature: int, lowest: int, rank: int, highest: int, /
    ) -> tuple[Subset, Subset]: ...
    def flatten(self, root: Node, /) -> FlatTree: ...

class Searchable(ObjectiveBase):
    """The methods that every objective has. This class exists only for type checkers."""

    only_counts: Final[bool]  # whether depth two is solved by counts alone, for all roots at once
    def solver(self, stop: StopSignal, store: SubsetStore, /) -> Solver: ...
    def floor(self, subset: Subset, shape: Shape, /) -> float: ...
    def grow_greedy(
        self, subset: Subset, shape: Shape, stop: StopSignal, tie_allowance: int, /
    ) -> Node: ...
    def simplify(self, root: Node, keeps_root: bool = False) -> Node: ...
    def simplify_and_flatten(self, root: Node, keeps_root: bool = False) -> FlatTree: ...

class FromSums(Searchable):
    """The type of `Brier` and of `LogLoss`."""

class SquaredError(Searchable):
    def __init__(
        self,
        ranks: NDArray[np.uint32],
        by_level: NDArray[np.uint8],
        labels: NDArray[np.uint32],
        targets: NDArray[np.float64],
        weights: NDArray[np.float64],
        unavoidable: NDArray[np.float64],
        direct_rules: list[tuple[list[int], list[_Regions]]],
        distances: Callable[[bytes], NDArray[np.float64]] | None,
        cuts_per_question: int,
        split_cost: float,
        min_leaf: int,
        rows_to_screen: int,
        kernel: str,
    ) -> None: ...

class Poisson(Searchable):
    def __init__(
        self,
        ranks: NDArray[np.uint32],
        by_level: NDArray[np.uint8],
        labels: NDArray[np.uint32],
        rates: NDArray[np.float64],
        exposures: NDArray[np.float64],
        unavoidable: NDArray[np.float64],
        split_cost: float,
        min_leaf: int,
        kernel: str,
    ) -> None: ...

class Misclassification(Searchable):
    def __init__(
        self,
        ranks: NDArray[np.uint32],
        by_level: NDArray[np.uint8],
        labels: NDArray[np.uint32],
        weights: NDArray[np.float64],
        unavoidable: NDArray[np.float64],
        contested: NDArray[np.bool_],
        gain_table: NDArray[np.float64],
        kinds: NDArray[np.uint32],
        proportional: bool,
        split_cost: float,
        min_leaf: int,
        shortcuts: tuple[int, int, float, float, int, int],
        kernel: str,
    ) -> None: ...

class StopSignal:
    def __init__(self, work_limit: int | None = None, whole: StopSignal | None = None) -> None: ...
    def stop(self) -> None: ...
    stopped: Final[bool]

class SubsetStore:
    """Solvers of one objective may share it, and no others."""

    def __init__(self, most_bytes: int, hash_bits: int = 64) -> None: ...
    bytes: Final[int]
    evictions: Final[int]

class Solution:
    tree: Final[Node]
    lower_bound: Final[float]
    bounds_by_root: Final[list[float]]

class SolveStart:
    shape: Final[Shape]
    cutoff: Final[float]
    is_closed: Final[bool]
    by_root: Final[list[float]]

class History: ...

class Frontier:
    """`exact/jobs.py` names the parts of a job and of an outcome."""

    def take(self, cutoff: float, /) -> _Job | None: ...
    def probe(self, cutoff: float, /) -> _Job | None: ...
    def count_open(self, cutoff: float, /) -> int: ...
    def report(self, job: int, left: _Bounds, right: _Bounds, bound: float, /) -> None: ...
    def lower_bound(self) -> float: ...
    highest_sides_bound: Final[float]
    def keep_history(self) -> None: ...
    def history(self) -> History: ...
    def inherit(self, history: History, earlier: list[int], /) -> None: ...
    def pending_cuts(self, cutoff: float, most_roots: int, /) -> tuple[list[Any], list[float]]: ...
    def resume(
        self, pending: list[Any], settled: list[float], sides_bound: float, in_flight: list[int], /
    ) -> None: ...

def join_sides(
    objective: ObjectiveBase, job: _Job, left: Solution, right: Solution, /
) -> tuple[_Outcome, bool]: ...
def without_ghosts(job: _Job, left: _Bounds, right: _Bounds, /) -> _Job: ...

class Solver:
    def solve(
        self,
        subset: Subset,
        shape: Shape,
        cutoff: float,
        known_by_root: list[float],
        overall: float = 0.0,
    ) -> Solution: ...
    def start(
        self, subset: Subset, shape: Shape, cutoff: float, known: _Bounds, /
    ) -> SolveStart: ...
    def conclude(self, start: SolveStart, frontier: Frontier, best: Node, /) -> Solution: ...
    def open_frontier(
        self, subset: Subset, shape: Shape, cutoff: float, known_by_root: list[float], /
    ) -> Frontier: ...
    def run(self, subset: Subset, job: _Job, /) -> _Outcome: ...
    cuts_solved: Final[int]
    scans: Final[int]

class Brancher:
    margin: Final[float]
    def outlook(self, subset: Subset, shape: Shape, /) -> tuple[Node, float]: ...
    def cuts(
        self, subset: Subset, per_column: int, begin: int, end: int, /
    ) -> list[tuple[tuple[int, int], float]]: ...
    def split(self, subset: Subset, cut: tuple[int, int], /) -> tuple[Subset, Subset]: ...
    def greedy(self, subset: Subset, shape: Shape, /) -> Node: ...
    def leaves_on_left(self, left: Subset, right: Subset, shape: Shape, /) -> int: ...

def by_deviance(objective: Poisson, stop: StopSignal, /) -> Brancher: ...
def by_entropy(objective: Misclassification | FromSums, stop: StopSignal, /) -> Brancher: ...
def by_gini(objective: Misclassification | FromSums, stop: StopSignal, /) -> Brancher: ...
def by_variance(objective: SquaredError, stop: StopSignal, /) -> Brancher: ...

class Criterion(Enum):
    squared_error = ...
    absolute_error = ...
    poisson = ...

class Excess(Enum):
    zero = ...
    convex = ...
    distance = ...
    unknown = ...

class CutSearch:
    """A cut is five numbers: its node's begin and end, its column, and its left side's range."""

    def __init__(
        self,
        ranks: NDArray[np.uint32],
        by_level: NDArray[np.uint8],
        targets: NDArray[np.float64],
        weights: NDArray[np.float64],
        order: NDArray[np.uint32],
        criterion: Criterion,
        excess: Excess,
        min_leaf: int,
    ) -> None: ...
    def start(
        self,
        begins: NDArray[np.int64],
        ends: NDArray[np.int64],
        centres: NDArray[np.float64],
        margins: NDArray[np.float64],
        allowed: NDArray[np.uint8],
        /,
    ) -> None: ...
    def tell(self, excess: NDArray[np.float64], slopes: NDArray[np.float64], /) -> None: ...
    def ask(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
    def best(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
    def candidates(self, node: int, /) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
    def divide(self, cuts: NDArray[np.int64], /) -> None: ...

def project_directly(regions: _Regions, means: _Floats, points: _Floats) -> None: ...

class AbsoluteCosts:
    def __init__(
        self,
        targets: _Floats,
        weights: _Floats,
        rows: NDArray[np.uint32],
        sizes: NDArray[np.int64],
        /,
    ) -> None: ...
    def centres(self) -> _Floats: ...
    def pieces(self, leaf: int, target: int, /) -> tuple[_Floats, _Floats, _Floats]: ...
    def write_excess(
        self,
        leaves: NDArray[np.int64],
        targets: NDArray[np.int64],
        points: _Floats,
        excess: _Floats,
        /,
    ) -> None: ...
    def write_faces(
        self,
        leaves: NDArray[np.int64],
        targets: NDArray[np.int64],
        matrix: _Floats,
        lower: _Floats,
        upper: _Floats,
        lowers: _Floats,
        uppers: _Floats,
        /,
    ) -> None: ...

def find_leaves(
    values: NDArray[np.floating[Any]],
    feature: NDArray[np.int32],
    threshold: NDArray[np.float64],
    levels: NDArray[np.int32],
    missing_left: NDArray[np.bool_],
    left: NDArray[np.int32],
    right: NDArray[np.int32],
    leaves: NDArray[np.int64],
    /,
) -> None: ...

class LeafKind(Enum):
    CLASS = 0
    MEAN = 1
    SHARE = 2

def search_coupled(
    objective: ObjectiveBase,
    solver: Solver,
    all_rows: Subset,
    units: float,
    kind: LeafKind,
    sums: NDArray[np.float64],
    columns: NDArray[np.int64],
    usage: NDArray[np.int64],
    limits: NDArray[np.int64],
    ratio_gap: tuple[int, float],
    shape: Shape,
    split_cost: float,
    offset: float,
    cutoff: float,
    least_saving: float,
    shortlist: set[tuple[int, int]],
    free_depth: int,
    most_subtrees: int,
    stop: StopSignal,
) -> tuple[list[tuple[int, int]], float, bool]:
    """The best tree's nodes and cost, or none and the cutoff, and whether no better tree exists."""
