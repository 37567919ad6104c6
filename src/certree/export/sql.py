"""A tree as a standard SQL `CASE` expression."""

from collections.abc import Iterable, Iterator, Sequence

from certree.columns import Columns, ColumnType
from certree.export.dates import time_after
from certree.tree import LEAF, ClassTree, Tree, ValueTree


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot express {text!r}, which holds a NUL character")
    return quote + text.replace(quote, quote * 2) + quote


def _literal(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        # The exponent makes it a double, where plain digits would be a decimal.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    return _quoted(str(value), "'")


def _membership(levels: Sequence[object]) -> tuple[str, str]:
    listed = ", ".join(map(_literal, levels))
    return f"IN ({listed})", f"NOT IN ({listed})"


def _comparisons(tree: Tree, node: int, column: ColumnType) -> tuple[str, str] | None:
    """For the values on the left and on the right. None if only missing ones go left."""
    threshold = float(tree.threshold[node])
    if column.kind == "ordered":
        # Unknown levels go where missing values do, so it is the other side that is listed.
        n_left = int(max(threshold, -1)) + 1
        if tree.missing_left[node]:
            return _membership(column.levels[n_left:])[::-1]
        return _membership(column.levels[:n_left])
    if named := tree.named_levels(node):
        return _membership([column.levels[level] for level in named])
    if threshold == -float("inf"):
        return None
    if column.kind == "boolean":
        return "= FALSE", "= TRUE"
    if column.kind == "date":
        time = _literal(time_after(threshold, column.is_utc))
        return f"< {time}", f">= {time}"
    return f"<= {_literal(threshold)}", f"> {_literal(threshold)}"


def _conditions(tree: Tree, node: int, columns: Columns) -> tuple[str, str]:
    name = _quoted(columns.name_of(tree.feature[node]), '"')
    comparisons = _comparisons(tree, node, columns.type_of(tree.feature[node]))
    if comparisons is None:
        return f"{name} IS NULL", f"{name} IS NOT NULL"
    left, right = (f"{name} {comparison}" for comparison in comparisons)
    if tree.missing_left[node]:
        return f"({left} OR {name} IS NULL)", right
    return left, f"({right} OR {name} IS NULL)"


def classes_to_sql(tree: ClassTree, columns: Columns, classes: Sequence[object]) -> str:
    return _case((test, classes[tree.node_class[leaf]]) for leaf, test in _tests(tree, columns))


def values_to_sql(tree: ValueTree, columns: Columns, targets: Sequence[str] | None) -> str:
    """With several targets, a named expression for each, as a `SELECT` lists them."""
    tests = list(_tests(tree, columns))
    cases = [
        _case((test, values[leaf]) for leaf, test in tests) for values in tree.node_value.T.tolist()
    ]
    if len(cases) == 1:
        return cases[0]
    names = [_quoted(name, '"') for name in targets or map("y{}".format, range(len(cases)))]
    return ",\n".join(f"{case} AS {name}" for case, name in zip(cases, names, strict=True))


def _tests(tree: Tree, columns: Columns) -> Iterator[tuple[int, str]]:
    """One for each leaf; every row meets exactly one."""
    pending: list[tuple[int, list[str]]] = [(0, [])]
    while pending:
        node, conditions = pending.pop()
        if tree.feature[node] == LEAF:
            yield node, " AND ".join(conditions) or "1 = 1"
            continue
        left, right = _conditions(tree, node, columns)
        pending += [
            (tree.right[node], [*conditions, right]),
            (tree.left[node], [*conditions, left]),
        ]


def _case(branches: Iterable[tuple[str, object]]) -> str:
    lines = [f"  WHEN {test} THEN {_literal(value)}" for test, value in branches]
    return "\n".join(["CASE", *lines, "END"])
