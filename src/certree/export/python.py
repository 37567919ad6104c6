"""A model as the source of one Python function. Users' text enters it only through `repr`."""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from textwrap import indent
from typing import Any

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


def to_python(predictor: Predictor) -> str:
    columns = predictor.columns
    used = predictor.used_columns
    parts = [_docstring(predictor)]
    if used:
        converters = {column: _converter(columns.type_of(column)) for column in used}
        has_codes = any(columns.type_of(column).reading.missing for column in used)
        helpers = [values.is_among] if has_codes else []
        parts.append(_definitions([values.is_missing, *helpers, *converters.values()]))
        if columns.labels:
            by_name = _BY_NAME.format(names=columns.labels)
            parts.append(by_name if columns.names else by_name + _BY_LABEL)
        parts += [_READ + (_READ_CODED if has_codes else ""), _reading(columns, converters)]
    if predictor.is_forest:
        parts += _forest(predictor)
    else:
        outputs = [one[0] if len(one) == 1 else (*one,) for one in predictor.node_outputs.tolist()]
        parts.append(_body(predictor.tree, columns, outputs))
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


def _definitions(functions: Sequence[Callable[..., object]]) -> str:
    """Returns the source of these functions of `model.values`, and of all that they use."""
    needed = {function.__name__ for function in functions}
    parts = []
    # Each name is defined above its uses, so one pass from the bottom finds them all.
    for node in reversed(ast.parse(inspect.getsource(values)).body):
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
