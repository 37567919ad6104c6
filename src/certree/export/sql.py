"""A tree as one standard SQL `CASE` expression."""

from collections.abc import Iterator, Sequence

from certree.tree import LEAF, Tree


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


def to_sql(tree: Tree, names: Sequence[str], classes: Sequence[object]) -> str:
    """One branch per leaf and no `ELSE`: a NULL on a row's path gives NULL, never a guess."""
    node_class = tree.node_class

    def branches(node: int, conditions: list[str]) -> Iterator[str]:
        if tree.feature[node] == LEAF:
            label = _literal(classes[node_class[node]])
            yield f"  WHEN {' AND '.join(conditions) or '1 = 1'} THEN {label}"
            return
        column = _quoted(names[tree.feature[node]], '"')
        threshold = _literal(float(tree.threshold[node]))
        yield from branches(tree.left[node], [*conditions, f"{column} <= {threshold}"])
        yield from branches(tree.right[node], [*conditions, f"{column} > {threshold}"])

    return "\n".join(["CASE", *branches(0, []), "END"])
