"""A model as an ONNX graph.

ONNX's tree operator compares doubles, but answers in float32 and picks the most probable class.
So it is asked only for the leaf's number, and the answers are looked up in tables as they are.
"""

from collections.abc import Callable
from functools import cache, partial, reduce
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.constraints.formulas import fold
from certree.errors import needs_extra
from certree.export.features import Features, NumericTree
from certree.export.row_formulas import RowFormulas, row_formulas
from certree.export.splits import Split
from certree.export.wording import conditions, refuse_unportable_text, units_expected
from certree.model.columns import ColumnType
from certree.model.predictor import Classes, Policy, Predictor, Values
from certree.model.tree import LEAF
from certree.table.series import EXACT_INTEGERS

with needs_extra("onnx", "ONNX export"):
    from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

_ML = "ai.onnx.ml"
_OPSETS = [helper.make_opsetid("", 15), helper.make_opsetid(_ML, 3)]
_MOST_NODES = 2**24  # A leaf's number comes back as a float32, which is exact up to this.
_NOT_A_TIME = np.iinfo(np.int64).min
_OPERATORS = {
    **{"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "**": "Pow", "negative": "Neg"},
    **{"<": "Less", "<=": "LessOrEqual", "==": "Equal"},
    **{sign: sign.title() for sign in ("abs", "max", "min", "floor", "ceil", "where", "and", "or")},
}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.tables: list[TensorProto] = []
        self.inputs: list[ValueInfoProto] = []
        self.outputs: list[ValueInfoProto] = []
        self._names = {""}

    def name(self, wanted: str) -> str:
        """Returns an unused name. The inputs are named first, so the columns keep theirs."""
        refuse_unportable_text("ONNX", [wanted])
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


def to_onnx(predictor: Predictor) -> ModelProto:
    graph, features = _Graph(), Features(predictor, in_float32=False)
    numbers = _numbers(graph, features)
    leaves = [_leaves(graph, numbers, features.tree_of(tree)) for tree in predictor.trees]
    if isinstance(predictor, Classes):
        _label_output(graph, predictor, leaves[0])
        shares = graph.step("Gather", graph.table(predictor.node_probabilities), leaves[0])
        graph.output("probabilities", shares, TensorProto.DOUBLE, len(predictor.labels))
    elif isinstance(predictor, Policy):
        _label_output(graph, predictor, leaves[0])
    else:
        answer = _mean_of_leaves(graph, predictor, leaves)
        if step := row_formulas(predictor, "ONNX"):
            answer = _row_step(graph, step, answer, numbers, features)
        graph.output("prediction", answer, TensorProto.DOUBLE, len(predictor.targets))
    return helper.make_model(
        helper.make_graph(graph.nodes, "certree", graph.inputs, graph.outputs, graph.tables),
        producer_name="certree",
        doc_string="\n".join(units_expected(predictor)),
        opset_imports=_OPSETS,
        ir_version=helper.find_min_ir_version_for(_OPSETS),
    )


def _numbers(graph: _Graph, features: Features) -> str:
    columns = features.columns
    if features.are_columns:
        types = list(map(columns.type_of, range(columns.count)))
        return _without_codes(graph, graph.input("X", TensorProto.DOUBLE, columns.count), types)
    inputs = [
        graph.input(columns.name_of(column), _input_type(columns.type_of(column)), 1)
        for column in range(columns.count)
    ]
    inputs = [_without_codes(graph, one, [columns.type_of(at)]) for at, one in enumerate(inputs)]
    parts = [
        inputs[one] if isinstance(one, int) else _goes_left(graph, inputs[one.column], one)
        for one in features.all
    ]
    return graph.step("Concat", *parts, axis=1)


def _without_codes(graph: _Graph, tensor: str, types: list[ColumnType]) -> str:
    """Replaces each column's codes for a missing value, such as -999, with NaN or not-a-time."""
    is_time = _input_type(types[0]) == TensorProto.INT64
    missing = np.int64(_NOT_A_TIME) if is_time else np.float64("nan")
    for codes in zip_longest(*(one.reading.missing_values for one in types), fillvalue=missing):
        is_coded = graph.step("Equal", tensor, graph.table(np.array(codes, missing.dtype)))
        tensor = graph.step("Where", is_coded, graph.table(missing), tensor)
    return tensor


def _input_type(column: ColumnType) -> int:
    if column.kind == "date" or column.level_type in {"date", "instant"}:
        return TensorProto.INT64
    is_text = column.level_type in {"text", "printed", "interval"}
    return TensorProto.STRING if is_text else TensorProto.DOUBLE


def _goes_left(graph: _Graph, column: str, split: Split) -> str:
    """Adds the steps that give 1.0 for each row that the split sends left, and otherwise 0.0."""
    kind = _input_type(split.type)
    if kind == TensorProto.STRING:
        return _text_goes_left(graph, column, split)
    if kind == TensorProto.INT64:
        is_missing = graph.step("Equal", column, graph.table(_NOT_A_TIME))
    else:
        is_missing = graph.step("IsNaN", column)
    if split.test == "before":
        is_left = graph.step("Less", column, graph.table(np.int64(split.microseconds)))
    else:
        matches = [graph.step("Equal", column, graph.table(code)) for code in _codes(split, kind)]
        is_left = reduce(partial(graph.step, "Or"), matches, graph.table(False))
        if split.test == "not_in":
            is_left = graph.step("Not", is_left)
    present = graph.step("Cast", is_left, to=TensorProto.DOUBLE)
    return graph.step("Where", is_missing, graph.table(float(split.missing_left)), present)


def _codes(split: Split, kind: int) -> NDArray[Any]:
    """Returns the split's levels as the numbers that the input tensor holds."""
    if kind == TensorProto.INT64:
        keys = (str(split.type.key_of(level)).removesuffix("+00:00") for level in split.levels)
        return np.array(list(keys), dtype="datetime64[us]").view(np.int64)
    if any(abs(int(level)) >= EXACT_INTEGERS for level in split.levels):
        raise _refusal(split, "float64 cannot tell its codes from their neighbours")
    return np.array(split.levels, dtype=np.float64)


def _text_goes_left(graph: _Graph, column: str, split: Split) -> str:
    if_listed, otherwise = (0.0, 1.0) if split.test == "not_in" else (1.0, 0.0)
    answers = dict.fromkeys(split.spellings, if_listed)
    if "" in split.type.levels and answers.get("", otherwise) != split.missing_left:
        raise _refusal(split, "the empty string stands for missing text, but is a level here")
    refuse_unportable_text("ONNX", answers)
    answers |= dict.fromkeys(["", *split.type.reading.missing], float(split.missing_left))
    table = {"keys_strings": list(answers), "values_floats": list(answers.values())}
    found = graph.step("LabelEncoder", column, domain=_ML, default_float=otherwise, **table)
    return graph.step("Cast", found, to=TensorProto.DOUBLE)


def _refusal(split: Split, reason: str) -> ValueError:
    return ValueError(f"ONNX cannot express the split {conditions(split)[0]}: {reason}")


def _leaves(graph: _Graph, numbers: str, tree: NumericTree) -> str:
    if (size := len(tree.feature)) > _MOST_NODES:
        raise ValueError(f"ONNX cannot express a tree of over {_MOST_NODES:,} nodes")
    is_leaf = tree.feature == LEAF
    leaves = np.flatnonzero(is_leaf).tolist()
    number = graph.step(
        "TreeEnsembleRegressor",
        numbers,
        domain=_ML,
        n_targets=1,
        nodes_treeids=[0] * size,
        nodes_nodeids=list(range(size)),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=tree.feature.clip(0).tolist(),
        nodes_values_as_tensor=numpy_helper.from_array(np.where(is_leaf, 0.0, tree.threshold)),
        nodes_missing_value_tracks_true=tree.missing_left.astype(int).tolist(),
        nodes_truenodeids=tree.left.clip(0).tolist(),
        nodes_falsenodeids=tree.right.clip(0).tolist(),
        target_treeids=[0] * len(leaves),
        target_nodeids=leaves,
        target_ids=[0] * len(leaves),
        target_weights=list(map(float, leaves)),
    )
    as_integer = graph.step("Cast", number, to=TensorProto.INT64)
    return graph.step("Reshape", as_integer, graph.table([-1]))


def _label_output(graph: _Graph, predictor: Classes | Policy, leaves: str) -> None:
    labels = predictor.labels[predictor.tree.node_class]
    if labels.dtype.kind == "O" and not isinstance(labels[0], str):
        labels = np.array(labels.tolist())
    refuse_unportable_text("ONNX", predictor.labels.tolist())
    table = graph.table(labels.astype(object) if labels.dtype.kind == "U" else labels)
    graph.output("label", graph.step("Gather", table, leaves), graph.tables[-1].data_type)


def _mean_of_leaves(graph: _Graph, predictor: Values, leaves: list[str]) -> str:
    answers = (
        graph.step("Gather", graph.table(tree.node_value), own)
        for tree, own in zip(predictor.trees, leaves, strict=True)
    )
    # As in `predict`, the mean of n trees is first + sum(other - first) / n.
    mean = first = next(answers)
    if len(leaves) > 1:
        offsets = graph.table(0.0)
        for other in answers:
            offsets = graph.step("Add", offsets, graph.step("Sub", other, first))
        mean = graph.step("Add", first, graph.step("Div", offsets, graph.table(float(len(leaves)))))
    return mean


def _row_step(graph: _Graph, step: RowFormulas, leaf: str, numbers: str, features: Features) -> str:
    """A row that allows no prediction gets NaN."""
    once, constant = cache(graph.step), cache(graph.table)

    def part(table: str, place: int) -> str:
        return once("Gather", table, constant((place,)), axis=1)

    meanings: dict[str, Callable[..., str]] = {
        **{sign: partial(once, operator) for sign, operator in _OPERATORS.items()},
        "!=": lambda left, right: once("Not", once("Equal", left, right)),
        "number": lambda number: constant(float(number)),
        "column": lambda place: part(numbers, features.all.index(place)),
        "leaf": partial(part, leaf),
    }
    zeros = once("Sub", part(leaf, 0), part(leaf, 0))  # which give a constant its shape
    outputs = [once("Add", fold(one, meanings), zeros) for one in step.outputs]
    answer = graph.step("Concat", *outputs, axis=1)
    if step.is_allowed is None:
        return answer
    return graph.step("Where", fold(step.is_allowed, meanings), answer, constant(np.nan))
