"""A model as an ONNX graph.

ONNX's tree operator answers in float32 and picks the most probable class. So it is asked only for
the leaf's number, and the answers are looked up in tables, exactly as they are.
"""

from typing import Any

import numpy as np

from certree.errors import needs_extra
from certree.export.features import Features, NumericTree
from certree.export.float32 import check_thresholds
from certree.export.splits import Split
from certree.export.subject import Classes, Subject, Values
from certree.export.wording import conditions
from certree.tree import LEAF

with needs_extra("onnx", "ONNX export"):
    from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

_ML = "ai.onnx.ml"
_OPSETS = [helper.make_opsetid("", 15), helper.make_opsetid(_ML, 3)]
_MOST_NODES = 2**24  # which float32 can number
_NOT_A_TIME = np.iinfo(np.int64).min


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.tables: list[TensorProto] = []
        self.inputs: list[ValueInfoProto] = []
        self.outputs: list[ValueInfoProto] = []
        self._names = {""}

    def name(self, wanted: str) -> str:
        """Inputs are named first, so it is never a column that gives way to one of ours."""
        while wanted in self._names:
            wanted += "_"
        self._names.add(wanted)
        return wanted

    def input(self, name: str, kind: int, width: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(self.name(name), kind, ["N", width]))
        return self.inputs[-1].name

    def output(self, name: str, source: str, kind: int, *widths: int) -> None:
        self.outputs.append(helper.make_tensor_value_info(self.name(name), kind, ["N", *widths]))
        self.nodes.append(helper.make_node("Identity", [source], [self.outputs[-1].name]))

    def table(self, values: Any) -> str:
        name = self.name(f"table{len(self.tables)}")
        self.tables.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def step(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self.name(f"step{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name


def to_onnx(subject: Subject) -> ModelProto:
    check_thresholds(subject, "ONNX")
    graph, features = _Graph(), Features(subject)
    numbers = _numbers(graph, features)
    leaves = [_leaves(graph, numbers, features.tree_of(tree)) for tree in subject.trees]
    if isinstance(subject, Classes):
        _class_outputs(graph, subject, leaves[0])
    else:
        _value_outputs(graph, subject, leaves)
    return helper.make_model(
        helper.make_graph(graph.nodes, "certree", graph.inputs, graph.outputs, graph.tables),
        producer_name="certree",
        opset_imports=_OPSETS,
        ir_version=helper.find_min_ir_version_for(_OPSETS),
    )


def _numbers(graph: _Graph, features: Features) -> str:
    columns = features.columns
    if features.are_columns:
        return graph.input("X", TensorProto.FLOAT, columns.count)
    inputs = []
    for column in range(columns.count):
        own, kind = columns.type_of(column), TensorProto.FLOAT
        if own.kind == "date":
            kind = TensorProto.INT64
        elif own.levels and isinstance(own.levels[0], str):
            kind = TensorProto.STRING
        inputs.append(graph.input(columns.name_of(column), kind, 1))
    parts = [
        inputs[one] if isinstance(one, int) else _goes_left(graph, inputs[one.column], one)
        for one in features.all
    ]
    return graph.step("Concat", *parts, axis=1)


def _goes_left(graph: _Graph, column: str, split: Split) -> str:
    if_listed, otherwise = (0.0, 1.0) if split.test == "not_in" else (1.0, 0.0)
    if_missing = float(split.missing_left)

    def look_up(keys: str, answers: dict[Any, float]) -> str:
        table = {keys: list(answers), "values_floats": list(answers.values())}
        return graph.step("LabelEncoder", column, domain=_ML, default_float=otherwise, **table)

    if split.type.levels and isinstance(split.type.levels[0], str):
        if (
            "" in split.type.levels
            and (if_listed if "" in split.levels else otherwise) != if_missing
        ):
            raise _refusal(split, "the empty string stands for missing text, but is a level here")
        return look_up("keys_strings", dict.fromkeys(split.levels, if_listed) | {"": if_missing})

    if split.type.kind == "date":
        is_missing = graph.step("Equal", column, graph.table(_NOT_A_TIME))
        first_right = _NOT_A_TIME if split.test == "missing" else split.microseconds
        is_before = graph.step("Less", column, graph.table(np.int64(first_right)))
        present = graph.step("Cast", is_before, to=TensorProto.FLOAT)
    else:
        with np.errstate(over="ignore"):
            codes = np.array(split.levels, dtype=np.float32).tolist()
        if codes != list(split.levels):
            raise _refusal(split, "float32 cannot hold its codes")
        is_missing = graph.step("IsNaN", column)
        present = look_up("keys_floats", dict.fromkeys(codes, if_listed) or {0.0: otherwise})
    return graph.step("Where", is_missing, graph.table(np.float32(if_missing)), present)


def _refusal(split: Split, reason: str) -> ValueError:
    return ValueError(f"ONNX cannot express the split {conditions(split)[0]}: {reason}")


def _leaves(graph: _Graph, numbers: str, tree: NumericTree) -> str:
    if (size := len(tree.feature)) > _MOST_NODES:
        raise ValueError(f"ONNX cannot express a tree of over {_MOST_NODES:,} nodes")
    is_leaf = tree.feature == LEAF
    leaves = np.flatnonzero(is_leaf).tolist()
    # Rounded down, a threshold parts the float32 values just where it did.
    nearest = np.where(is_leaf, 0, tree.threshold).astype(np.float32)
    thresholds = np.where(nearest > tree.threshold, np.nextafter(nearest, -np.inf), nearest)
    number = graph.step(
        "TreeEnsembleRegressor",
        numbers,
        domain=_ML,
        n_targets=1,
        nodes_treeids=[0] * size,
        nodes_nodeids=list(range(size)),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=tree.feature.clip(0).tolist(),
        nodes_values=np.where(is_leaf, 0.0, thresholds).tolist(),
        nodes_missing_value_tracks_true=tree.missing_left.astype(int).tolist(),
        nodes_truenodeids=tree.left.clip(0).tolist(),
        nodes_falsenodeids=tree.right.clip(0).tolist(),
        target_treeids=[0] * len(leaves),
        target_nodeids=leaves,
        target_ids=[0] * len(leaves),
        target_weights=list(map(float, leaves)),
    )
    return graph.step(
        "Reshape", graph.step("Cast", number, to=TensorProto.INT64), graph.table([-1])
    )


def _class_outputs(graph: _Graph, subject: Classes, leaves: str) -> None:
    labels = subject.labels[subject.tree.node_class]
    if labels.dtype.kind == "O" and not isinstance(labels[0], str):
        labels = np.array(labels.tolist())
    table = graph.table(labels.astype(object) if labels.dtype.kind == "U" else labels)
    graph.output("label", graph.step("Gather", table, leaves), graph.tables[-1].data_type)
    shares = graph.step("Gather", graph.table(subject.tree.class_shares), leaves)
    graph.output("probabilities", shares, TensorProto.DOUBLE, len(subject.labels))


def _value_outputs(graph: _Graph, subject: Values, leaves: list[str]) -> None:
    answers = (
        graph.step("Gather", graph.table(tree.node_value), own)
        for tree, own in zip(subject.trees, leaves, strict=True)
    )
    mean = first = next(answers)
    if len(leaves) > 1:
        offsets = graph.table(0.0)
        for other in answers:
            offsets = graph.step("Add", offsets, graph.step("Sub", other, first))
        mean = graph.step("Add", first, graph.step("Div", offsets, graph.table(float(len(leaves)))))
    graph.output("prediction", mean, TensorProto.DOUBLE, len(subject.targets))
