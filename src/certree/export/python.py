"""A model as the source of one Python function. Users' text enters it only through `repr`."""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from textwrap import indent
from types import ModuleType
from typing import Any

from certree.constraints.formulas import fold
from certree.export import row_functions
from certree.export.row_formulas import RowFormulas, row_formulas
from certree.export.splits import Split, coded_values, split_of
from certree.export.wording import conditions, units_expected
from certree.model import values
from certree.model.columns import Columns, ColumnType
from certree.model.predictor import Predictor
from certree.model.tree import LEAF, Tree

_READ = """\
def read(key, convert):
    value = row[key]
    try:
        return None if is_missing(value) else convert(value)
    except ValueError as error:
        raise ValueError(f"column {key!r} {error}") from None
"""
_READ_CODED = """
def read_coded(key, convert, codes, coded_values):
    value = None if is_among(row[key], codes) else read(key, convert)
    return None if value in map(convert, coded_values) else value
"""
_BY_NAME = """\
if not hasattr(row, "keys"):
    row = dict(zip({names!r}, row, strict=True))
"""
_BY_LABEL = "row = {str(label): row[label] for label in row.keys()}\n"
_MEAN = """\
first, *others = [tree() for tree in trees]
offsets = [0.0] * len(first)
for other in others:
    offsets = [total + (value - start) for total, value, start in zip(offsets, other, first)]
return tuple(start + total / len(trees) for start, total in zip(first, offsets))"""

_NEEDED = """\
for key in [{keys}]:
    if x[key] is None:
        raise ValueError(f"column {{key!r}} is missing, but the prediction needs it")"""
_NO_PREDICTION = "this row's numbers allow no prediction under the rules and the exposure"
_INFIX = "+", "-", "*", "<", "<=", "==", "!=", "and", "or"


def to_python(predictor: Predictor) -> str:
    columns = predictor.columns
    used, step = predictor.used_columns, row_formulas(predictor, "Python", has_loops=True)
    parts = [_docstring(predictor)]
    if used:
        converters = {column: _converter(columns.type_of(column)) for column in used}
        has_codes = any(columns.type_of(column).reading.missing for column in used)
        helpers = [values.is_among] if has_codes else []
        functions = [values.is_missing, *helpers, *converters.values()]
        parts.append(_definitions(values, {function.__name__ for function in functions}))
        if columns.labels:
            by_name = _BY_NAME.format(names=columns.labels)
            parts.append(by_name if columns.names else by_name + _BY_LABEL)
        parts += [_READ + (_READ_CODED if has_codes else ""), _reading(columns, converters)]
    if predictor.is_forest:
        leaf = "\n".join(_forest(predictor))
    else:
        outputs = [one[0] if len(one) == 1 else (*one,) for one in predictor.node_outputs.tolist()]
        leaf = _body(predictor.tree, columns, outputs)
    parts += (
        [leaf]
        if step is None
        else [f"def leaf():\n{indent(leaf, '    ')}", *_step(predictor, step)]
    )
    return "def predict(row):\n" + indent("\n".join(parts), "    ")


def _docstring(predictor: Predictor) -> str:
    form = "a mapping by column name, or a sequence" if predictor.columns.labels else "a sequence"
    text = f'"""`row` is {form} of all the columns in order."""\n'
    if len(predictor.targets) > 1:
        text += f"# Returns {tuple(predictor.targets)!r}.\n"
    return text + "".join(f"# {line}\n" for line in units_expected(predictor))


def _key(columns: Columns, column: int) -> str:
    return repr(columns.labels[column] if columns.labels else column)


def _reading(columns: Columns, converters: Mapping[int, Callable[[Any], object]]) -> str:
    lines = []
    for column, convert in converters.items():
        key, own = _key(columns, column), columns.type_of(column)
        call = f"read({key}, {convert.__name__})"
        if codes := sorted(own.missing_codes):
            call = f"read_coded({key}, {convert.__name__}, {codes!r}, {coded_values(own)!r})"
        lines.append(f"    {key}: {call},\n")
    return "".join(["x = {\n", *lines, "}\n"])


def _converter(column: ColumnType) -> Callable[[Any], object]:
    if column.level_type is not None:
        return column.key_of
    # Without `float`, NumPy would round a threshold to compare it with a float32.
    return values.as_time if column.kind == "date" else float


def _step(predictor: Predictor, step: RowFormulas) -> Iterator[str]:
    """From the answer of `leaf()` to the prediction."""
    columns, is_single = predictor.columns, len(step.outputs) == 1
    points: dict[str, str] = {}  # the name for the answer of each call of `nearest`
    called: set[str] = set()

    def call(name: str, *arguments: str) -> str:
        called.add(name)
        return f"{name}({', '.join(arguments)})"

    meanings: dict[str, Callable[..., str]] = {
        **{sign: f"({{}} {sign} {{}})".format for sign in _INFIX},
        **{name: partial(call, name) for name in ("abs", "max", "min")},
        "number": lambda number: repr(float(number)),
        "column": lambda place: f"x[{_key(columns, place)}]",
        "leaf": lambda target: "value" if is_single else f"value[{target}]",
        "negative": "(-{})".format,
        "/": partial(call, "divide"),
        "**": partial(call, "power"),
        "floor": "({} // 1)".format,
        "ceil": "(-(-{} // 1))".format,
        "where": "({1} if {0} else {2})".format,
        "list": lambda *items: f"[{', '.join(items)}]",
        "nearest": lambda *parts: points.setdefault(call("nearest", *parts), f"point{len(points)}"),
        "item": lambda point, place: f"{point}[{place.removesuffix('.0')}]",
    }
    is_allowed = step.is_allowed and fold(step.is_allowed, meanings)
    outputs = [f"{fold(one, meanings)} + 0.0" for one in step.outputs]  # which turns -0.0 into 0.0
    yield _definitions(row_functions, called)
    lines = ["value = leaf()"]
    if needed := [_key(columns, at) for at in predictor.row_columns]:
        lines.append(_NEEDED.format(keys=", ".join(needed)))
    lines += [f"{name} = {text}" for text, name in points.items()]
    if is_allowed:
        lines.append(f'if not {is_allowed}:\n    raise ValueError("{_NO_PREDICTION}")')
    each = "".join(f"    {one},\n" for one in outputs)
    yield "\n".join([*lines, f"return {outputs[0]}\n" if is_single else f"return (\n{each})\n"])


def _definitions(module: ModuleType, needed: set[str]) -> str:
    """Returns the source of these functions of the module, and of all that they use."""
    parts = []
    # Each name is defined above its uses, so one pass from the bottom finds them all.
    for node in reversed(ast.parse(inspect.getsource(module)).body):
        if isinstance(node, ast.FunctionDef) and node.name in needed:
            node.returns = None
            for argument in node.args.args:
                argument.annotation = None
            needed |= {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
            parts.append(f"\n{ast.unparse(node)}\n")
        elif isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [one for one in node.names if one.name in needed]
            if node.names:
                parts.append(f"{ast.unparse(node)}\n")
    return "".join(reversed(parts)).lstrip("\n")


def _forest(predictor: Predictor) -> Iterator[str]:
    for number, tree in enumerate(predictor.trees):
        outputs = predictor.member(number).node_outputs.tolist()
        body = _body(tree, predictor.columns, list(map(tuple, outputs)))
        yield f"def tree_{number}():\n{indent(body, '    ')}"
    trees = ", ".join(f"tree_{number}" for number in range(len(predictor.trees)))
    yield f"trees = [{trees}]\n{_MEAN}{'[0]' if len(predictor.targets) == 1 else ''}\n"


def _body(tree: Tree, columns: Columns, answers: Sequence[object]) -> str:
    """Python allows just 100 levels of indentation, so the side with fewer leaves is nested."""
    leaves, lines, pending = tree.leaves_below, [], [(0, "")]
    while pending:
        node, margin = pending.pop()
        if tree.feature[node] == LEAF:
            lines.append(f"{margin}return {answers[node]!r}\n")
            continue
        inner, outer = tree.left[node], tree.right[node]
        if not (goes_left := bool(leaves[inner] <= leaves[outer])):
            inner, outer = outer, inner
        split = split_of(tree, node, columns)
        value = f"x[{_key(columns, split.column)}]"
        lines.append(f"{margin}if {_test(split, value, goes_left)}:\n")
        pending += [(outer, margin), (inner, f"{margin}    ")]
    return "".join(lines)


def _test(split: Split, value: str, goes_left: bool) -> str:
    takes_missing = split.missing_left == goes_left
    missing = f"{value} is None" if takes_missing else f"{value} is not None"
    if split.test == "missing":
        return missing
    if split.test in {"in", "not_in"}:
        sign = "in" if (split.test == "in") == goes_left else "not in"
        levels = dict.fromkeys(map(split.type.key_of, split.spellings))
        operand = "{" + ", ".join(map(repr, levels)) + "}"
    elif split.test == "before":
        sign, operand = "<" if goes_left else ">=", _time(split)
    else:
        sign, operand = "<=" if goes_left else ">", repr(split.threshold)
    return f"{missing} {'or' if takes_missing else 'and'} {value} {sign} {operand}"


def _time(split: Split) -> str:
    try:
        datetime.fromisoformat(split.time)
    except ValueError:
        raise ValueError(
            f"Python's dates cannot express the split {conditions(split)[0]}"
        ) from None
    return f"datetime.fromisoformat({split.time!r})"
