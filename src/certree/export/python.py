"""A model as the source of one Python function. Users' text enters it only through `repr`."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from textwrap import indent

from certree.columns import Columns, ColumnType
from certree.export.splits import Split, split_of
from certree.export.subject import Classes, Subject, Values
from certree.export.wording import conditions
from certree.tree import LEAF, Tree

_READ = """\
def read(key, convert):
    value = row[key]
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    return convert(value)
"""
_BY_NAME = """\
if not hasattr(row, "keys"):
    row = dict(zip({names!r}, row, strict=True))
"""
_MEAN = """\
first, *others = [tree() for tree in trees]
offsets = [0.0] * len(first)
for other in others:
    offsets = [total + (value - start) for total, value, start in zip(offsets, other, first)]
return tuple(start + total / len(trees) for start, total in zip(first, offsets))"""


def to_python(subject: Subject) -> str:
    columns = subject.columns
    used = sorted(
        {column for tree in subject.trees for column in tree.feature[tree.splits].tolist()}
    )
    parts = [_docstring(subject)]
    if any(columns.type_of(column).kind == "date" for column in used):
        parts[0] += "from datetime import datetime\n"
    if used:
        parts += [_BY_NAME.format(names=columns.names)] * bool(columns.names)
        parts += [_READ, _reading(columns, used)]
    if isinstance(subject, Classes):
        parts.append(_body(subject.tree, columns, subject.labels[subject.tree.node_class].tolist()))
    elif subject.is_forest:
        parts += _forest(subject)
    else:
        values = subject.tree.node_value.tolist()
        parts.append(_body(subject.tree, columns, [v[0] if len(v) == 1 else (*v,) for v in values]))
    return "def predict(row):\n" + indent("\n".join(parts), "    ")


def _docstring(subject: Subject) -> str:
    form = "a mapping by column name, or a sequence" if subject.columns.names else "a sequence"
    text = f'"""`row` is {form} of all the columns in order."""\n'
    if isinstance(subject, Values) and len(subject.targets) > 1:
        text += f"# Returns {tuple(subject.targets)!r}.\n"
    return text


def _key(columns: Columns, column: int) -> str:
    return repr(columns.names[column] if columns.names else column)


def _reading(columns: Columns, used: Sequence[int]) -> str:
    keys = {_key(columns, column): _converter(columns.type_of(column)) for column in used}
    return "".join(
        ["x = {\n", *(f"    {k}: read({k}, {how}),\n" for k, how in keys.items()), "}\n"]
    )


def _converter(column: ColumnType) -> str:
    if column.kind == "date":
        return "lambda time: datetime.fromisoformat(str(time))"
    if column.kind in {"number", "boolean"}:
        return "float"  # or NumPy would round a threshold to compare it with a float32
    # Adding 0 refuses text for a numeric code, which would pass for a new level.
    return "str" if all(isinstance(one, str) for one in column.levels) else "lambda code: code + 0"


def _forest(subject: Values) -> Iterator[str]:
    for number, tree in enumerate(subject.trees):
        body = _body(tree, subject.columns, list(map(tuple, tree.node_value.tolist())))
        yield f"def tree_{number}():\n{indent(body, '    ')}"
    trees = ", ".join(f"tree_{number}" for number in range(len(subject.trees)))
    yield f"trees = [{trees}]\n{_MEAN}{'[0]' * (len(subject.targets) == 1)}\n"


def _body(tree: Tree, columns: Columns, answers: Sequence[object]) -> str:
    """Only the side with fewer leaves is indented, as Python allows just 100 levels."""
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
        lines.append(
            f"{margin}if {_test(split, f'x[{_key(columns, split.column)}]', goes_left)}:\n"
        )
        pending += [(outer, margin), (inner, f"{margin}    ")]
    return "".join(lines)


def _test(split: Split, value: str, goes_left: bool) -> str:
    takes_missing = split.missing_left == goes_left
    missing = f"{value} is None" if takes_missing else f"{value} is not None"
    if split.test == "missing":
        return missing
    if split.test in {"in", "not_in"}:
        sign = "in" if (split.test == "in") == goes_left else "not in"
        operand = f"{{{', '.join(map(repr, split.levels))}}}"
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
