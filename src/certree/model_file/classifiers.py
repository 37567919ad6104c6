"""Between a fitted classifier and its document."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes
from certree.model.tree import LEAF, ClassCounts, ClassTree
from certree.model_file.checks import check_class_tree
from certree.model_file.labels import labels_of, saved_labels
from certree.model_file.parts import columns_of, splits_of, tree_of_splits
from certree.model_file.schema import ClassifierDocument, ClassNode, Split


def classifier_fields(predictor: Classes, record: FitRecord, *, with_nodes: bool) -> dict[str, Any]:
    label_type, labels = saved_labels(predictor.labels)
    return {
        "task": "classification",
        "classes": {"type": label_type, "values": labels, "name": predictor.name},
        "nodes": _nodes_of(predictor.tree) if with_nodes else None,
    }


def classes_of(document: ClassifierDocument, trees: Sequence[ClassTree]) -> Classes:
    """`trees` come from the arrays of the compact form, and are empty for plain JSON."""
    if document.nodes is not None:
        trees = [*trees, _tree_of(document.nodes, len(document.classes.values))]
    if len(trees) != 1:
        raise ValueError("it must hold the nodes of one tree")
    columns = columns_of(document)
    check_class_tree(trees[0], columns)
    labels, name = labels_of(document.classes.type, document.classes.values), document.classes.name
    return Classes(trees=trees, columns=columns, labels=labels, name=name)


def _nodes_of(tree: ClassTree) -> list[dict[str, Any]]:
    counts, is_weighted, splits = tree.counts, tree.is_weighted, splits_of(tree)
    starts = counts.node.searchsorted(np.arange(counts.n_nodes + 1)).tolist()
    entries = [slice(start, end) for start, end in pairwise(starts)]
    return [
        {
            "classes": counts.label[entries[node]].tolist(),
            "class_rows": counts.rows[entries[node]].tolist(),
            "class_weights": counts.weight[entries[node]].tolist() if is_weighted else None,
            "predicts": int(tree.node_class[node]),
            "split": None if column == LEAF else {name: own[node] for name, own in splits.items()},
        }
        for node, column in enumerate(tree.feature.tolist())
    ]


def _tree_of(nodes: list[ClassNode], n_classes: int) -> ClassTree:
    leaf = Split.model_construct(
        column=LEAF, threshold=None, levels=[], missing_left=False, left=LEAF, right=LEAF
    )
    splits = [node.split or leaf for node in nodes]
    lists = {name: [getattr(split, name) for split in splits] for name in Split.model_fields}
    weights = [weight for node in nodes for weight in node.class_weights or node.class_rows]
    counts = ClassCounts(
        n_nodes=len(nodes),
        n_classes=n_classes,
        node=np.arange(len(nodes)).repeat([len(node.classes) for node in nodes]),
        label=np.array([label for node in nodes for label in node.classes], dtype=np.intp),
        rows=np.array([rows for node in nodes for rows in node.class_rows], dtype=np.int64),
        weight=np.array(weights, dtype=np.float64),
    )
    node_class = np.array([node.predicts for node in nodes], dtype=np.intp)
    return ClassTree(**vars(tree_of_splits(lists)), counts=counts, node_class=node_class)
