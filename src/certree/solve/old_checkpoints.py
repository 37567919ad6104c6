"""Reads checkpoints of version 1, whose digest covers less of a problem than today's."""

import hashlib
from typing import Any

import numpy as np

from certree.constraints.bound_rules import BoundRules
from certree.constraints.names import AnyColumns
from certree.constraints.parser import parse_rules
from certree.exact.frontiers import State
from certree.problems.ruled_set import Data, RuledSet

_ROWS_AT_ONCE = 2**16


def from_version_1(data: Data, digest: str, state: State) -> State | None:
    """The state in today's form, or None if it is for other data."""
    if digest != _digest_of(data):
        return None
    rules = data.rules if isinstance(data, RuledSet) else None
    if rules and (_depend_on_n_variables(rules) or _may_have_needed_scip(rules)):
        # The bounds may be false. A resumed search counts the tree's cost afresh, so that is safe.
        return {"tree": state["tree"], "finished": {}, "begun": {}}
    for search in state["begun"].values():
        _make_bounds_sparse(search["frontier"])
    return state


def _depend_on_n_variables(rules: BoundRules) -> bool:
    """Version 1 does not record `n_variables`, which decides what `y[-1]` and `y[1:]` mean."""
    ends: list[int | None] = []

    class WatchedNames(AnyColumns):
        def at(self, position: int | slice) -> list[int]:
            if isinstance(position, int):
                ends.append(position)
            else:
                ends.extend([position.start or 0, position.stop, position.step or 1])
            return super().at(position)

    parse_rules(rules.texts, WatchedNames(rules.n_targets, rules.names, rules.n_helpers))
    return any(end is None or end < 0 for end in ends)


def _may_have_needed_scip(rules: BoundRules) -> bool:
    """Version 1 took SCIP's choice among the discrete cases of a leaf on trust."""
    feasible = rules.feasible_set()
    return feasible.needs_branching and not feasible.is_convex


def _digest_of(data: Data) -> str:
    arrays: list[Any]
    if isinstance(data, RuledSet):
        arrays, names = [data.targets], data.rules.names if data.rules.texts else None
    else:
        arrays, names = [data.labels, data.costs], None
    kinds = [data.columns.type_of(one).kind == "category" for one in range(data.columns.count)]
    digest = hashlib.sha256(repr((kinds, names and list(names))).encode())
    for array in (data.values, data.weights, *arrays):
        digest.update(repr(getattr(array, "shape", None)).encode())
        for start in range(0, 0 if array is None else len(array), _ROWS_AT_ONCE):
            block = np.asarray(array)[start : start + _ROWS_AT_ONCE] + 0.0
            digest.update(np.where(np.isnan(block), np.inf, block).astype("<f8").tobytes())
    return digest.hexdigest()


def _make_bounds_sparse(frontier: State) -> None:
    """In version 1, each side of the two cuts around an interval has a bound for every root."""
    for *_, low, high in frontier.get("intervals", []):
        for cut in filter(None, (low, high)):
            cut[1:] = [
                [overall, overall, [pair for pair in enumerate(by_root) if pair[1] != overall]]
                for overall, by_root in cut[1:]
            ]
    for job in frontier.get("divided", []):
        for side in filter(None, job["sides"]):
            _make_bounds_sparse(side)
