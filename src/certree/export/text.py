"""A tree as indented text, with a line for each node."""

from certree.export.output_views import view_of
from certree.export.splits import split_of
from certree.export.wording import conditions, counted
from certree.model.predictor import Predictor
from certree.model.tree import LEAF


def to_text(predictor: Predictor) -> str:
    tree, rows, view = predictor.tree, predictor.tree.node_rows, view_of(predictor)
    lines, pending = [], [(0, "all", "")]
    while pending:
        node, heading, indent = pending.pop()
        count = counted(rows[node], "row")
        if tree.feature[node] == LEAF:
            prediction, fit = view.leaf_text(node)
            lines.append(f"{heading} -> {prediction}  ({count}, {fit})")
            continue
        lines.append(f"{heading}  ({count})")
        left, right = conditions(split_of(tree, node, predictor.columns))
        pending.append((tree.right[node], f"{indent}`-- {right}", f"{indent}    "))
        pending.append((tree.left[node], f"{indent}|-- {left}", f"{indent}|   "))
    return "\n".join([*lines, *view.last_steps])
