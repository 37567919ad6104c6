"""Why each row gets its prediction: the conditions on its path, merged into one for each column."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.export.splits import Split, split_of
from certree.export.wording import boundary, counted, inert, is_about_missing, level_text
from certree.model.predictor import Classes, Policy, Predictor

# A rise below this share of the values on its path is only their rounding.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class _Turn:
    split: Split
    is_left: bool
    node: int
    child: int


_Path = list[list[_Turn]]  # by column, in the order in which the path first meets them


def explain(predictor: Predictor, values: NDArray[np.floating[Any]]) -> list[list[str]]:
    return _by_row(predictor, values, lambda path: path)


def leaf_rules(predictor: Predictor, leaves: Sequence[int]) -> list[str]:
    """Each leaf's conditions as one text."""
    return ["; ".join(_conditions(path)) for path in map(_path_finder(predictor), leaves)]


def reasons(predictor: Predictor, values: NDArray[np.floating[Any]], n: int) -> list[list[str]]:
    """A column's rise is the sum, over the path's splits on it, of the child's score less the
    parent's. So the rises of all columns add up to the leaf's score less the root's."""
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a whole number of at least 1; got {n!r}")
    scores = _scores(predictor).tolist()

    def rise(turns: list[_Turn]) -> float:
        total = sum(scores[turn.child] - scores[turn.node] for turn in turns)
        size = max(abs(scores[node]) for turn in turns for node in (turn.node, turn.child))
        return float(total) if total > _ROUNDING * size else 0.0

    return _by_row(
        predictor, values, lambda path: sorted(filter(rise, path), key=rise, reverse=True)[:n]
    )


def _scores(predictor: Predictor) -> NDArray[np.float64]:
    """By node, the probability of the positive class, or the value of the only target."""
    if isinstance(predictor, Classes):
        if predictor.positive is not None:
            return predictor.node_probabilities[:, predictor.positive]
        has = counted(len(predictor.labels), "class", "classes")
    elif isinstance(predictor, Policy):
        has = counted(len(predictor.labels), "action")
    elif len(predictor.targets) == 1:
        return predictor.node_outputs[:, 0]
    else:
        has = counted(len(predictor.targets), "target")
    raise ValueError(
        f"reasons need two classes or one target, but this model has {has}; explain gives each "
        "row's conditions"
    )


def _path_finder(predictor: Predictor) -> Callable[[int], _Path]:
    tree, columns = predictor.tree, predictor.columns
    parents = tree.parents
    splits: dict[int, Split] = {}

    def path_to(child: int) -> _Path:
        turns = []
        while child:
            if (node := int(parents[child])) not in splits:
                splits[node] = split_of(tree, node, columns)
            turns.append(_Turn(splits[node], tree.left[node] == child, node, child))
            child = node
        by_column = defaultdict(list)
        for turn in reversed(turns):
            by_column[turn.split.column].append(turn)
        return list(by_column.values())

    return path_to


def _by_row(
    predictor: Predictor, values: NDArray[np.floating[Any]], choose: Callable[[_Path], _Path]
) -> list[list[str]]:
    """Words the chosen conditions once for each leaf, and again for a row that lacks a value which
    no training row lacked, as the usual words would be false of it."""
    leaves = predictor.tree.apply(values)
    path_to = _path_finder(predictor)
    rows: list[list[str]] = [[]] * len(leaves)
    order = leaves.argsort(kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(leaves[order])) + 1):
        path = choose(path_to(int(leaves[members[0]])))
        texts = _conditions(path)
        for row in members.tolist():
            rows[row] = texts.copy()
        for place, turns in enumerate(path):
            if len(lacking := members[np.isnan(values[members, turns[0].split.column])]):
                text = _condition(turns, names_missing=True)
                for row in lacking.tolist():
                    rows[row][place] = text
    return rows


def _conditions(path: _Path) -> list[str]:
    return [_condition(turns, turns[0].split.type.has_missing) for turns in path]


def _condition(turns: Sequence[_Turn], names_missing: bool) -> str:
    """Words the turns on one column as `to_text` words a single one."""
    first = turns[0].split
    name, column = inert(first.name), first.type
    if any(turn.is_left and is_about_missing(turn.split) for turn in turns):
        return f"{name} is missing"
    lefts = [turn.split for turn in turns if turn.is_left]
    rights = [turn.split for turn in turns if not (turn.is_left or is_about_missing(turn.split))]
    if not lefts and not rights:
        return f"{name} is not missing"
    if column.kind == "boolean" or first.is_zero_one:
        low, high = ("is false", "is true") if column.kind == "boolean" else ("= 0", "= 1")
        text = None if lefts and rights else f"{name} {low if lefts else high}"
    else:
        text = (_levels if column.kind == "category" else _range)(name, lefts, rights)
    if text is None:  # No value meets them all.
        return f"{name} is missing"
    takes_missing = all(turn.split.missing_left == turn.is_left for turn in turns)
    return f"{text} or is missing" if takes_missing and names_missing else text


def _range(name: str, lefts: list[Split], rights: list[Split]) -> str | None:
    high = min(lefts, key=lambda split: split.threshold, default=None)
    low = max(rights, key=lambda split: split.threshold, default=None)
    is_date = (lefts + rights)[0].type.kind == "date"
    if high is None:
        assert low is not None
        return f"{name} {'>=' if is_date else '>'} {boundary(low)}"
    text = f"{name} {'<' if is_date else '<='} {boundary(high)}"
    if low is None:
        return text
    is_empty = low.threshold >= high.threshold
    return None if is_empty else f"{boundary(low)} {'<=' if is_date else '<'} {text}"


def _levels(name: str, lefts: list[Split], rights: list[Split]) -> str | None:
    levels = barred = dict.fromkeys(level for split in rights for level in split.levels)
    if lefts:
        allowed = set.intersection(*(set(split.levels) for split in lefts)) - barred.keys()
        levels = dict.fromkeys(level for level in lefts[0].levels if level in allowed)
    one, several = ("=", "in") if lefts else ("!=", "not in")
    texts = ", ".join(map(level_text, levels))
    if len(levels) > 1:
        return f"{name} {several} {{{texts}}}"
    return f"{name} {one} {texts}" if levels else None
