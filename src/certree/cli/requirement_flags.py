"""The flags for requirements on the whole tree, as they are typed, and what they go with."""

import csv
import re
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from certree.cli.named_columns import NamedFeature
from certree.model.requirements import parse_requirements

_ENDS = "lowest", "highest"
# The column's name is in double quotes if it holds a sign.
_ROOT = re.compile(
    r'(?:"(?P<quoted>(?:[^"]|"")+)"|(?P<plain>[^<>=]*[^<>=\s]))'
    r"(?:\s*(?P<sign><=|=)\s*(?P<test>[^=\s].*))?"
)


def parse_directions(increasing: Sequence[str], decreasing: Sequence[str]) -> dict[str, int]:
    for name in increasing:
        if name in decreasing:
            raise ValueError(f"{name!r} is both --increasing and --decreasing")
    return dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1)


def parse_missing_as(texts: Sequence[str]) -> dict[str, str]:
    ends: dict[str, str] = {}
    for text in texts:
        # A column's name may hold an equals sign itself.
        name, _, end = (part.strip() for part in text.rpartition("="))
        if not name or end.lower() not in _ENDS:
            raise ValueError(
                f"--missing-as needs COLUMN=lowest or COLUMN=highest; got {text[:60]!r}"
            )
        if ends.setdefault(name, end.lower()) != end.lower():
            raise ValueError(f"--missing-as has {name!r} as both lowest and highest")
    return ends


def parse_root_split(text: str) -> list[Any]:
    """The column, and then any threshold or list of levels."""
    if not (parts := _ROOT.fullmatch(text.strip())):
        raise ValueError(
            f"--root-split needs COLUMN, 'COLUMN <= VALUE' or 'COLUMN = LEVEL,LEVEL'; "
            f"got {text[:60]!r}"
        )
    name = parts["plain"] or parts["quoted"].replace('""', '"')
    if parts["sign"] == "=":
        return [
            name,
            [one.strip() for one in next(csv.reader([parts["test"]], skipinitialspace=True))],
        ]
    return [name, parts["test"]] if parts["sign"] else [name]


def by_feature(parameters: Mapping[str, Any], spellings: Mapping[str, str]) -> dict[str, Any]:
    """Returns the parameters that name columns, with each name as the table spells it."""
    found: dict[str, Any] = {}
    if signs := parameters["monotonic_cst"]:
        sides = ([spellings[name] for name in signs if signs[name] == sign] for sign in (1, -1))
        found["monotonic_cst"] = parse_directions(*sides)
    if ends := parameters["missing_as"]:
        found["missing_as"] = parse_missing_as([f"{spellings[name]}={ends[name]}" for name in ends])
    if root := parameters["root_split"]:
        name, *test = root
        found["root_split"] = [spellings[name], *test] if test else spellings[name]
    if exposure := parameters["exposure"]:
        found["exposure"] = spellings[exposure]
    return found


def named_columns(parameters: Mapping[str, Any]) -> list[NamedFeature]:
    signs, ends = parameters["monotonic_cst"] or {}, parameters["missing_as"] or {}
    directed = [(name, "--increasing" if signs[name] > 0 else "--decreasing") for name in signs]
    named = [NamedFeature(*one) for one in directed + [(name, "--missing-as") for name in ends]]
    if root := parameters["root_split"]:
        named.append(
            NamedFeature(root[0], "--root-split", isinstance(root[-1], str) and len(root) > 1)
        )
    if exposure := parameters["exposure"]:
        named.append(NamedFeature(exposure, "--exposure", needs_order=False))
    return named


def has_gap(requirements: Sequence[str] | None) -> bool:
    return any(one.is_gap for one in parse_requirements(requirements))


def check_requirement_flags(flags: SimpleNamespace, learner: str) -> None:
    """The estimators refuse most of this too, but in their own terms, and once the file is read."""
    requirements = parse_requirements(flags.requirements)
    if flags.requirement_confidence is not None and not requirements:
        raise ValueError("--requirement-confidence needs a --require to apply to")
    for gap in (one for one in requirements if one.is_gap and not flags.sensitive):
        raise ValueError(f"--require {gap.text!r} needs the groups, so give --sensitive COLUMN")

    about_rates = _given(require=flags.requirements, maximize=flags.maximize)
    directions = _given(increasing=flags.increasing, decreasing=flags.decreasing)
    other_learner = {
        f"--learner {learner}": learner != "optimal",
        "--tune": flags.tune,
        f"--loss {flags.loss}": flags.loss not in {None, "misclassification"},
    }
    other_search = {
        "--checkpoint": flags.checkpoint,
        "--scheduler": flags.scheduler,
        f"--method {flags.method}": flags.method not in {None, "interval"},
    }
    costs = {"--class-weight": flags.class_weight, "--cost-matrix": flags.cost_matrix}
    root = _given(**{"root-split": flags.root_split})
    with_root = dict.fromkeys([*about_rates, *directions], True)
    for own, others in (
        (root, with_root),
        (about_rates, other_learner),
        (about_rates + directions, other_search),
        (_given(maximize=flags.maximize), costs),
    ):
        if own and (other := next((flag for flag in others if others[flag]), None)):
            raise ValueError(f"{own[0]} cannot be used with {other}")


def _given(**values: list[str] | str | None) -> list[str]:
    """Returns the flags that were given, each with its first value."""
    return [
        f"--{name} {value[0]!r}" if isinstance(value, list) else f"--{name} {value}"
        for name, value in values.items()
        if value
    ]
