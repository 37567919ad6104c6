"""Between a policy or a survival tree and its document, which adds to a regressor's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from certree.model.fit_record import FitRecord
from certree.model.policy import PolicyTree
from certree.model.predictor import Policy, Survival
from certree.model.survival import Steps
from certree.model.tree import ValueTree
from certree.model_file.labels import labels_of, saved_labels
from certree.model_file.parts import columns_of
from certree.model_file.regressors import nodes_of, regressor_fields, value_trees, values_of
from certree.model_file.schema import PolicyDocument, SurvivalDocument


def policy_fields(predictor: Policy, record: FitRecord, *, with_nodes: bool) -> dict[str, Any]:
    tree, (label_type, labels) = predictor.tree, saved_labels(predictor.labels)
    return {
        "task": "policy",
        "actions": {"type": label_type, "values": labels},
        "trees": [nodes_of(tree)] if with_nodes else None,
        "takes": tree.node_class.tolist(),
        "regrets": tree.node_regrets.tolist(),
    }


def policy_of(document: PolicyDocument, trees: Sequence[ValueTree]) -> Policy:
    columns, labels = (
        columns_of(document),
        labels_of(document.actions.type, document.actions.values),
    )
    tree, *others = value_trees(document.trees, trees, columns, 1)
    sizes = {(len(document.takes), len(line)) for line in document.regrets}
    if (
        others
        or sizes != {(len(tree.left), len(labels))}
        or len(document.regrets) != len(tree.left)
    ):
        raise ValueError("it must hold one tree, with a regret for each node and action")
    actions, regrets = np.array(document.takes, dtype=np.intp), np.array(document.regrets)
    if actions.max() >= len(labels):
        raise ValueError(f"node {actions.argmax()} takes an unknown action")
    if (regrets[np.arange(len(actions)), actions] != tree.node_loss).any():
        raise ValueError("a node's loss is not the regret of its action")
    parts: dict[str, Any] = vars(tree) | {"node_class": actions, "node_regrets": regrets}
    own = PolicyTree(**parts)
    return Policy(trees=[own], columns=columns, labels=labels)


def survival_fields(predictor: Survival, record: FitRecord, *, with_nodes: bool) -> dict[str, Any]:
    def plain(steps: Steps) -> dict[str, list[float]]:
        return {name: part.tolist() for name, part in steps._asdict().items()}

    return regressor_fields(predictor, record, with_nodes=with_nodes) | {
        "task": "survival",
        "outcome_names": predictor.outcome_names,
        "has_weights": predictor.has_weights,
        "loss_scale": predictor.loss_scale,
        "hazard": plain(predictor.hazard),
        "curves": [plain(predictor.curves[leaf]) for leaf in predictor.tree.leaves.tolist()],
    }


def survival_of(document: SurvivalDocument, trees: Sequence[ValueTree]) -> Survival:
    plain = values_of(document, trees)
    hazard, *curves = (
        Steps(np.array(one.times), np.array(one.values))
        for one in (document.hazard, *document.curves)
    )
    outputs, tree = plain.outputs, plain.tree
    if outputs.count > 1 or outputs.rules or outputs.by_row or tree.node_value.min() < 0:
        raise ValueError("its leaves must each hold one risk")
    if len(curves) != tree.n_leaves or any((np.diff(v, prepend=1) > 0).any() for _, v in curves):
        raise ValueError("each leaf must have a curve that falls from 1")
    if (np.diff(hazard.values) < 0).any() or not hazard.values[0]:
        raise ValueError("its hazard must rise from 0")
    return Survival(
        **vars(plain),
        outcome_names=document.outcome_names,
        has_weights=document.has_weights,
        loss_scale=document.loss_scale,
        hazard=hazard,
        curves=dict(zip(tree.leaves.tolist(), curves, strict=True)),
    )
