"""A tree as indented rules."""

from collections.abc import Callable

from certree.export.splits import split_of
from certree.export.wording import amount, conditions, counted, inert
from certree.model.predictor import Classes, Predictor, Values
from certree.model.tree import LEAF

# A leaf's prediction, and how well that fits.
_LeafWords = Callable[[int], tuple[str, str]]


def to_text(predictor: Predictor) -> str:
    tree, rows = predictor.tree, predictor.tree.node_rows
    leaf = _class_words(predictor) if isinstance(predictor, Classes) else _value_words(predictor)
    lines, pending = [], [(0, "all", "")]
    while pending:
        node, heading, indent = pending.pop()
        count = counted(rows[node], "row")
        if tree.feature[node] == LEAF:
            prediction, fit = leaf(node)
            lines.append(f"{heading} -> {inert(prediction)}  ({count}, {fit})")
            continue
        lines.append(f"{heading}  ({count})")
        left, right = conditions(split_of(tree, node, predictor.columns))
        pending.append((tree.right[node], f"{indent}`-- {right}", f"{indent}    "))
        pending.append((tree.left[node], f"{indent}|-- {left}", f"{indent}|   "))
    return "\n".join(lines)


def _class_words(predictor: Classes) -> _LeafWords:
    tree, labels = predictor.tree, predictor.labels.tolist()
    errors, is_weighted, accuracy = tree.node_errors, tree.is_weighted, tree.node_accuracy

    def leaf(node: int) -> tuple[str, str]:
        wrong = f"{errors[node]:,} wrong"
        if is_weighted and errors[node]:
            wrong += f", {100 * (1 - accuracy[node]):.3g}% by weight"
        return str(labels[tree.node_class[node]]), wrong

    return leaf


def _value_words(predictor: Values) -> _LeafWords:
    def leaf(node: int) -> tuple[str, str]:
        values = list(map(amount, predictor.tree.node_value[node].tolist()))
        if len(values) > 1 and predictor.outputs.names:
            values = [
                f"{name}={value}"
                for name, value in zip(predictor.outputs.names, values, strict=True)
            ]
        return ", ".join(values), f"loss {amount(predictor.tree.node_loss[node], 3)}"

    return leaf
