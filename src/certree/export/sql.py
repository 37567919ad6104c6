"""A tree as a standard SQL `CASE` expression."""

from collections.abc import Iterable, Iterator, Sequence

from certree.export.splits import Split, coded_values, split_of
from certree.export.wording import refuse_unportable_text, units_expected
from certree.model.columns import ColumnType
from certree.model.predictor import Predictor
from certree.model.tree import LEAF


def to_sql(predictor: Predictor) -> str:
    """With several targets, it gives a named expression for each, as a `SELECT` lists them."""
    tests = list(_tests(predictor))
    by_target = predictor.node_outputs.T.tolist()
    cases = [_case((test, answers[leaf]) for leaf, test in tests) for answers in by_target]
    units = "".join(f"-- {line}\n" for line in units_expected(predictor))
    if len(cases) == 1:
        return units + cases[0]
    names = [_quoted(name, '"') for name in predictor.targets]
    return units + ",\n".join(f"{case} AS {name}" for case, name in zip(cases, names, strict=True))


def _quoted(text: str, quote: str) -> str:
    refuse_unportable_text("SQL", [text])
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


def _comparisons(split: Split) -> tuple[str, str]:
    """Returns the comparisons that send a value that is not missing left, and right."""
    if split.test == "is_false":
        return "= FALSE", "= TRUE"
    if split.test == "before":
        return f"< {_literal(split.time)}", f">= {_literal(split.time)}"
    if split.test == "at_most":
        return f"<= {_literal(split.threshold)}", f"> {_literal(split.threshold)}"
    among = f"IN ({', '.join(map(_literal, split.spellings))})"
    return (among, f"NOT {among}") if split.test == "in" else (f"NOT {among}", among)


def _missing_codes(column: ColumnType) -> Sequence[object]:
    """Returns the missing codes that such a column can hold. A day may be stored with 00:00:00."""
    if column.level_type in {"text", "printed", "interval"}:
        return column.reading.missing
    codes = coded_values(column)
    days = [code for code in codes if isinstance(code, str) and " " not in code]
    return [*codes, *(f"{day} 00:00:00" for day in days)]


def _conditions(split: Split) -> tuple[str, str]:
    name = _quoted(split.name, '"')
    is_missing, and_not_coded = f"{name} IS NULL", ""
    if codes := ", ".join(map(_literal, _missing_codes(split.type))):
        is_missing += f" OR {name} IN ({codes})"
        and_not_coded = f" AND {name} NOT IN ({codes})"
    if split.test == "missing":
        return f"({is_missing})" if codes else is_missing, f"{name} IS NOT NULL{and_not_coded}"
    left, right = (f"{name} {comparison}" for comparison in _comparisons(split))
    if split.missing_left:
        return f"({left} OR {is_missing})", right + and_not_coded
    return left + and_not_coded, f"({right} OR {is_missing})"


def _tests(predictor: Predictor) -> Iterator[tuple[int, str]]:
    """Yields each leaf with the test that selects its rows. Every row meets exactly one test."""
    tree = predictor.tree
    pending: list[tuple[int, list[str]]] = [(0, [])]
    while pending:
        node, path = pending.pop()
        if tree.feature[node] == LEAF:
            yield node, " AND ".join(path) or "1 = 1"
            continue
        left, right = _conditions(split_of(tree, node, predictor.columns))
        pending += [(tree.right[node], [*path, right]), (tree.left[node], [*path, left])]


def _case(branches: Iterable[tuple[str, object]]) -> str:
    lines = [f"  WHEN {test} THEN {_literal(value)}" for test, value in branches]
    return "\n".join(["CASE", *lines, "END"])
