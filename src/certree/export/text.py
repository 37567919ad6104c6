"""A tree as indented rules."""

import unicodedata
from collections.abc import Iterator, Sequence

from certree.tree import LEAF, Tree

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


def to_text(tree: Tree, names: Sequence[str], classes: Sequence[object]) -> str:
    rows, errors, node_class = tree.node_rows, tree.node_errors, tree.node_class

    def lines(node: int, heading: str, indent: str) -> Iterator[str]:
        count = f"{rows[node]:,} row{'' if rows[node] == 1 else 's'}"
        if tree.feature[node] == LEAF:
            label = inert(str(classes[node_class[node]]))
            yield f"{heading} -> {label}  ({count}, {errors[node]:,} wrong)"
            return
        yield f"{heading}  ({count})"
        name = inert(names[tree.feature[node]])
        threshold = repr(float(tree.threshold[node])).removesuffix(".0")
        yield from lines(tree.left[node], f"{indent}|-- {name} <= {threshold}", f"{indent}|   ")
        yield from lines(tree.right[node], f"{indent}`-- {name} > {threshold}", f"{indent}    ")

    return "\n".join(lines(0, "all", ""))
