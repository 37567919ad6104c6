"""Classes, their weights and costs, as they are typed in flags."""

import json
from collections.abc import Sequence
from typing import Any

from certree.export.wording import listed
from certree.model.values import folded

# Beyond this, the costs are too many to spell out.
_FEW_CLASSES = 3


def numbers_in(flag: str, text: str) -> list[float]:
    try:
        return [float(part) for part in text.strip("[] ").split(",")]
    except ValueError:
        raise ValueError(f"{flag} needs numbers with commas between; got {text[:60]!r}") from None


def parse_cost_matrix(text: str) -> list[list[float]]:
    """Reads `0,1;5,0` or `[[0, 1], [5, 0]]`."""
    lines = "".join(text.split()).replace("],", ";").removesuffix(";").split(";")
    return [numbers_in("--cost-matrix", line) for line in lines]


def parse_class_weight(texts: Sequence[str], labels: Sequence[object]) -> str | dict[Any, float]:
    """Reads `balanced`, `yes=5,no=1` or `{"yes": 5}`."""
    if list(texts) == ["balanced"]:
        return "balanced"
    classes = list(dict.fromkeys(labels))
    return {
        _class_named("--class-weight", typed, classes): weight
        for text in texts
        for typed, weight in _pairs_in(text).items()
    }


def parse_positive_class(text: str, labels: Sequence[object]) -> object:
    if len(classes := list(dict.fromkeys(labels))) > 2:
        raise ValueError(f"--positive-class needs two classes, but there are {len(classes):,}")
    return _class_named("--positive-class", text, classes)


def _class_named(flag: str, typed: str, classes: Sequence[object]) -> object:
    """An exact match comes before one that differs in case or spacing."""
    name, by_name = typed.strip(), {str(label): label for label in classes}
    if name in by_name:
        return by_name[name]
    by_folded = {folded(other): label for other, label in by_name.items()}
    if folded(name) not in by_folded:
        raise ValueError(f"{flag} has {name!r}, but the classes are {listed(map(repr, by_name))}")
    return by_folded[folded(name)]


def _pairs_in(text: str) -> dict[str, float]:
    try:
        if text.lstrip().startswith("{"):
            return {name: float(weight) for name, weight in json.loads(text).items()}
        # A label such as <=50K holds an equals sign itself.
        pairs = [part.rsplit("=", 1) for part in text.split(",")]
        return {name: float(weight) for name, weight in pairs}
    except (TypeError, ValueError, OverflowError, RecursionError):
        raise ValueError(
            f"--class-weight needs 'balanced', or weights such as yes=5,no=1; got {text[:60]!r}"
        ) from None


def describe_costs(costs: Sequence[Sequence[float]], classes: Sequence[object]) -> str:
    """Spells the costs out, since a matrix that was typed transposed still gives a tree."""
    if len(classes) > _FEW_CLASSES:
        order = listed([str(label) for label in classes])
        return f"a row for each true class and a column for each prediction, in the order {order}"
    return "; ".join(
        f"{cost:g} for predicting {predicted} where {true} is true"
        for true, line in zip(classes, costs, strict=True)
        for predicted, cost in zip(classes, line, strict=True)
        if cost or predicted != true
    )
