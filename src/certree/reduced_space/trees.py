"""Candidate trees: CART's, their costs, and the dropping of needless splits."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from certree.problems.incumbent import Stop
from certree.reduced_space.table import Cut, Cuts, Rows, Table, children_of, level_of


class Candidate(NamedTuple):
    """A tree and its cost. Each leaf predicts its commonest class."""

    cost: int
    cuts: Cuts


class CartStartedMethod:
    """What both methods share: they start from CART's tree, and simplify their last one."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def first_trees(self, stop: Stop) -> Iterator[Candidate]:
        yield cart(self.table)

    def floor(self) -> float:
        return 0

    def flatten(self, tree: Candidate) -> Candidate:
        return simplified(self.table, tree.cuts)


def counted(table: Table, cuts: Cuts) -> Candidate:
    errors = table.n_rows - int(table.classes_by_leaf(cuts).max(axis=1).sum())
    return Candidate(errors * table.error_cost + len(cuts) * table.split_cost, cuts)


def cart(table: Table) -> Candidate:
    """scikit-learn's tree, pruned for the price of a split."""
    model = DecisionTreeClassifier(max_depth=table.depth, random_state=0)
    # scikit-learn warns if there are over half as many classes as rows. With each row given twice
    # there never are, and the tree is the same.
    rows = np.arange(table.n_rows).repeat(2 if 2 * table.n_classes >= table.n_rows else 1)
    grown = model.fit(table.ranks.T[rows], table.labels[rows]).tree_

    def cuts_under(place: int, node: int) -> Cuts:
        if grown.children_left[place] < 0:
            return {}
        left, right = children_of(node)
        return (
            {node: Cut(int(grown.feature[place]), int(grown.threshold[place]) + 1)}
            | cuts_under(grown.children_left[place], left)
            | cuts_under(grown.children_right[place], right)
        )

    return simplified(table, cuts_under(0, 0))


def simplified(table: Table, cuts: Cuts) -> Candidate:
    """Removes the splits that a leaf, or one of their own subtrees, can replace at no cost."""

    def leaf_cost(rows: Rows) -> int:
        errors = len(rows) - int(np.bincount(table.labels[rows], minlength=1).max())
        return errors * table.error_cost

    def cost_of(cuts: Cuts, node: int, rows: Rows) -> int:
        if node not in cuts:
            return leaf_cost(rows)
        sides = sides_of(table, cuts[node], rows)
        return table.split_cost + sum(map(partial(cost_of, cuts), children_of(node), sides))

    def simplify(cuts: Cuts, node: int, rows: Rows) -> Candidate:
        if node not in cuts:
            return Candidate(leaf_cost(rows), {})
        children = children_of(node)
        left, right = map(partial(simplify, cuts), children, sides_of(table, cuts[node], rows))
        cost = left.cost + right.cost + table.split_cost
        for simpler in ({}, *map(_raised, (left.cuts, right.cuts), children)):
            if cost_of(simpler, node, rows) <= cost:
                return simplify(simpler, node, rows)
        return Candidate(cost, {node: cuts[node]} | left.cuts | right.cuts)

    return simplify(cuts, 0, np.arange(table.n_rows))


def sides_of(table: Table, cut: Cut, rows: Rows) -> tuple[Rows, Rows]:
    goes_left = table.ranks[cut.feature, rows] < cut.rank
    return rows[goes_left], rows[~goes_left]


def _raised(subtree: Cuts, root: int) -> Cuts:
    """Renumbers a subtree so that it takes the place of its root's parent."""
    climb = root - (root - 1) // 2
    return {node - (climb << level_of(node) - level_of(root)): cut for node, cut in subtree.items()}
