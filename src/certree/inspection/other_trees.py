"""The best trees that each lack a column of every tree before them.

A tree lacks a column of each earlier one if and only if it avoids a set that has a column of each:
a *hitting set*. So the next tree is the best one over the minimal hitting sets, which are updated
with each new tree (Berge, 1989). Each set is searched only until its bound reaches the best tree
that any set has so far, and goes on from there when a later tree needs more.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from certree.inspection.solves import Solved, Solves
from certree.problems.native_problem import MARGIN


def other_trees(solves: Solves, n: int, within: float | None, ends_at: float) -> list[Solved]:
    found = [solves.best(solves.share_of_time(1 if n == 1 else 1 / 2, ends_at))]
    # Trees that are at the limit count as within it.
    cap = math.inf if within is None else found[0].objective * (1 + within) * (1 + 2 * MARGIN)
    sets = found[:]
    while (
        len(found) < n and not solves.is_over(ends_at) and (sets := list(_hitting(sets, found[-1])))
    ):
        sets = sorted(map(solves.known, sets), key=attrgetter("bound"))
        sets = solves.solve_each(sets, solves.share_of_time(1 / (n - len(found)), ends_at), cap)
        best = min(sets, key=attrgetter("objective"))
        if best.outcome is None or best.objective > cap:
            break
        weakest = min(sets, key=attrgetter("bound"))
        found.append(replace(best, bound=weakest.bound, stop=weakest.stop))
    return found


def _hitting(sets: list[Solved], tree: Solved) -> Iterator[Solved]:
    """The minimal sets that hit this tree too. Its least important columns come first, as to do
    without them soon gives a tree that the others must beat."""
    assert tree.outcome
    importance = _weight_at_splits(tree)
    kept = [one for one in sets if one.excluded & tree.columns]
    yield from kept
    for one in sets:
        for column in (
            () if one.excluded & tree.columns else sorted(importance, key=importance.__getitem__)
        ):
            wider = one.without(column)
            if not any(other.excluded <= wider.excluded for other in kept):
                yield wider


def _weight_at_splits(solved: Solved) -> dict[int, float]:
    assert solved.outcome
    tree = solved.outcome.tree
    return {
        one: float(tree.node_weight[tree.feature == one].sum()) for one in sorted(solved.columns)
    }
