"""Every tree of a box, one by one, and random boxes. It uses no bound or routing from certree."""

import itertools

import numpy as np

from certree.reduced_space.box import Box
from certree.reduced_space.table import Table


def random_table(rng, depth):
    n_rows, n_features = rng.integers(5, 40), rng.integers(1, 4)
    values = rng.integers(rng.integers(2, 9, size=(n_features, 1)), size=(n_features, n_rows))
    values[0, :2] = 0, 1
    ranks = np.array([np.unique(line, return_inverse=True)[1] for line in values], dtype=np.int32)
    n_classes = int(rng.integers(2, 4))
    labels = np.where(rng.random(n_rows) < 0.6, ranks[0], rng.integers(9, size=n_rows)) % n_classes
    return Table(ranks, labels, n_classes, depth, int(rng.integers(1, 5)), int(rng.integers(6)))


def random_box(rng, table, most_trees=3000):
    """Narrowed in any order, not only in that of the branching rule."""
    first = np.ones((table.n_branches, len(table.ranks)), dtype=np.int32)
    last = np.tile(table.ranks.max(axis=1), (table.n_branches, 1))
    must_split = np.zeros(table.n_branches, dtype=bool)
    labels = np.ones((table.n_leaves, table.n_classes), dtype=bool)
    for node in range(table.n_branches):
        parent = (node - 1) // 2
        if rng.random() < 0.1 or (node and not last[parent].any()):
            last[node] = 0
        else:
            must_split[node] = rng.random() < 0.85 and (node == 0 or must_split[parent])

    def size():
        n_cuts = np.maximum(last - first + 1, 0).sum(axis=1) + ~must_split
        return np.prod(n_cuts, dtype=float) * np.prod(labels.sum(axis=1), dtype=float)

    enough = most_trees / rng.choice([1, 10, 100])
    while size() > enough:
        node, leaf = rng.integers(table.n_branches), rng.integers(table.n_leaves)
        cuts_by_feature = np.maximum(last[node] - first[node] + 1, 0)
        if rng.random() < 0.35 and labels[leaf].sum() > 1:
            labels[leaf, rng.choice(np.flatnonzero(labels[leaf]))] = False
        elif cuts_by_feature.sum() > 1:
            feature = rng.choice(np.flatnonzero(cuts_by_feature))
            if rng.random() < 0.5:
                first[node, feature] += 1
            else:
                last[node, feature] -= 1
        elif cuts_by_feature.any() and (node == 0 or must_split[(node - 1) // 2]):
            must_split[node] = True
    return Box(first, last, must_split, labels)


def shapes_in(box, node=0):
    """Each as a dict from the nodes that split to their features and ranks."""
    if node >= len(box.first) or not box.must_split[node]:
        yield {}
    if node < len(box.first):
        for feature, (first, last) in enumerate(zip(box.first[node], box.last[node], strict=True)):
            for rank in range(first, last + 1):
                sides = shapes_in(box, 2 * node + 1), shapes_in(box, 2 * node + 2)
                for left, right in itertools.product(*sides):
                    yield {node: (feature, rank)} | left | right


def leaves_in(table, shape):
    nodes = [0] * table.n_rows
    for row, _ in itertools.product(range(table.n_rows), range(table.depth)):
        feature, rank = shape.get(nodes[row], (0, 0))
        nodes[row] = 2 * nodes[row] + (1 if table.ranks[feature, row] < rank else 2)
    return np.array(nodes) - table.n_branches


class Enumeration:
    def __init__(self, table, box):
        self.table = table
        self.shapes = list(shapes_in(box))
        self.labellings = np.array(list(itertools.product(*map(np.flatnonzero, box.labels))))
        self.leaves = np.array([leaves_in(table, shape) for shape in self.shapes])
        self.splits = np.array(list(map(len, self.shapes)))
        # By labelling, shape and row.
        self.is_wrong = self.labellings[:, self.leaves] != table.labels

    def optimum(self, rows=slice(None)):
        """With the rows' share of the penalty, and times the rows of the whole table."""
        table, is_wrong = self.table, self.is_wrong[:, :, rows]
        losses = is_wrong.sum(axis=2) * table.error_cost * table.n_rows
        return (losses + self.splits * table.split_cost * is_wrong.shape[2]).min()

    def errors_alone(self):
        """If each row had a tree of its own."""
        return self.is_wrong.all(axis=(0, 1)).sum()

    def errors_under_one_labelling(self):
        return self.is_wrong.all(axis=1).sum(axis=1).min()
