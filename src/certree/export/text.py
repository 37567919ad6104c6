"""A tree as indented rules."""

from collections.abc import Callable

from certree.export.splits import split_of
from certree.export.subject import Classes, Subject, Values
from certree.export.wording import amount, conditions, counted, inert
from certree.tree import LEAF

# A leaf's prediction, and how well that fits.
_LeafWords = Callable[[int], tuple[str, str]]


def to_text(subject: Subject) -> str:
    tree, rows = subject.tree, subject.tree.node_rows
    leaf = _class_words(subject) if isinstance(subject, Classes) else _value_words(subject)
    lines, pending = [], [(0, "all", "")]
    while pending:
        node, heading, indent = pending.pop()
        count = counted(rows[node], "row")
        if tree.feature[node] == LEAF:
            prediction, fit = leaf(node)
            lines.append(f"{heading} -> {inert(prediction)}  ({count}, {fit})")
            continue
        lines.append(f"{heading}  ({count})")
        left, right = conditions(split_of(tree, node, subject.columns))
        pending.append((tree.right[node], f"{indent}`-- {right}", f"{indent}    "))
        pending.append((tree.left[node], f"{indent}|-- {left}", f"{indent}|   "))
    return "\n".join(lines)


def _class_words(subject: Classes) -> _LeafWords:
    tree, labels = subject.tree, subject.labels.tolist()
    errors, is_weighted, accuracy = tree.node_errors, tree.is_weighted, tree.node_accuracy

    def leaf(node: int) -> tuple[str, str]:
        wrong = f"{errors[node]:,} wrong"
        if is_weighted and errors[node]:
            wrong += f", {100 * (1 - accuracy[node]):.3g}% by weight"
        return str(labels[tree.node_class[node]]), wrong

    return leaf


def _value_words(subject: Values) -> _LeafWords:
    def leaf(node: int) -> tuple[str, str]:
        values = list(map(amount, subject.tree.node_value[node].tolist()))
        if len(values) > 1 and subject.names:
            values = [f"{name}={value}" for name, value in zip(subject.names, values, strict=True)]
        return ", ".join(values), f"loss {amount(subject.tree.node_loss[node], 3)}"

    return leaf
