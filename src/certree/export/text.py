"""A tree as indented rules."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from certree.columns import Columns, ColumnType
from certree.export.dates import time_after
from certree.tree import LEAF, ClassTree, Tree, ValueTree

_DIRECTION_OVERRIDES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def inert(text: str) -> str:
    """Spells out the characters that would break a line, reorder it or command a terminal."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in {"Cc", "Cs", "Zl", "Zp"}
        or unicodedata.bidirectional(character) in _DIRECTION_OVERRIDES
        else character
        for character in text
    )


def _level(level: object) -> str:
    """In quotes where it could be taken for a part of the rule, or be overlooked."""
    text = str(level)
    is_plain = text == text.strip() != "" and not re.search(r'[,{}"]| missing$', text)
    return inert(text if is_plain else '"' + text.replace('"', '""') + '"')


def _comparisons(tree: Tree, node: int, column: ColumnType) -> tuple[str, str] | None:
    """For the values on the left and on the right. None if only missing ones go left."""
    threshold = float(tree.threshold[node])
    if named := [_level(column.levels[level]) for level in tree.named_levels(node)]:
        if len(named) == 1:
            return f"= {named[0]}", f"!= {named[0]}"
        return f"in {{{', '.join(named)}}}", f"not in {{{', '.join(named)}}}"
    if threshold == -float("inf"):
        return None
    if column.kind == "boolean":
        return "is false", "is true"
    if column.kind == "date":
        time = time_after(threshold, column.is_utc)
        return f"< {time}", f">= {time}"
    if column.kind == "ordered":
        highest = _level(column.levels[int(threshold)])
    else:
        highest = repr(threshold).removesuffix(".0")
    return f"<= {highest}", f"> {highest}"


def _conditions(tree: Tree, node: int, columns: Columns) -> tuple[str, str]:
    """What sends a row left and right. Missing values are named if the training column had any."""
    name, column = inert(columns.name_of(tree.feature[node])), columns.type_of(tree.feature[node])
    comparisons = _comparisons(tree, node, column)
    if comparisons is None:
        return f"{name} is missing", f"{name} is not missing"
    sides = [f"{name} {comparison}" for comparison in comparisons]
    if column.has_missing:
        sides[0 if tree.missing_left[node] else 1] += " or is missing"
    return sides[0], sides[1]


def classes_to_text(tree: ClassTree, columns: Columns, classes: Sequence[object]) -> str:
    errors, is_weighted, shares = tree.node_errors, tree.is_weighted, tree.class_shares

    def leaf(node: int) -> tuple[str, str]:
        wrong = f"{errors[node]:,} wrong"
        if is_weighted and errors[node]:
            wrong += f", {100 * (1 - shares[node, tree.node_class[node]]):.3g}% by weight"
        return str(classes[tree.node_class[node]]), wrong

    return "\n".join(_lines(tree, columns, leaf))


def values_to_text(tree: ValueTree, columns: Columns, targets: Sequence[str] | None) -> str:
    def leaf(node: int) -> tuple[str, str]:
        values = list(map(_amount, tree.node_value[node].tolist()))
        if len(values) > 1 and targets:
            values = [f"{name}={value}" for name, value in zip(targets, values, strict=True)]
        return ", ".join(values), f"loss {_amount(tree.node_loss[node], 3)}"

    return "\n".join(_lines(tree, columns, leaf))


def _amount(value: float, digits: int = 6) -> str:
    """Keeps every digit before the point, as whole numbers must still add up."""
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _lines(
    tree: ClassTree | ValueTree, columns: Columns, leaf: Callable[[int], tuple[str, str]]
) -> Iterator[str]:
    """`leaf` gives a leaf's prediction, and how well that fits."""
    rows, pending = tree.node_rows, [(0, "all", "")]
    while pending:
        node, heading, indent = pending.pop()
        count = f"{rows[node]:,} row{'' if rows[node] == 1 else 's'}"
        if tree.feature[node] == LEAF:
            prediction, fit = leaf(node)
            yield f"{heading} -> {inert(prediction)}  ({count}, {fit})"
            continue
        yield f"{heading}  ({count})"
        left, right = _conditions(tree, node, columns)
        pending.append((tree.right[node], f"{indent}`-- {right}", f"{indent}    "))
        pending.append((tree.left[node], f"{indent}|-- {left}", f"{indent}|   "))
