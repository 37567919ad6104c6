"""The flags for requirements on the whole tree, as they are typed, and what they go with."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from certree.model.requirements import parse_requirements

_ENDS = "lowest", "highest"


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


def by_feature(parameters: Mapping[str, Any], spellings: Mapping[str, str]) -> dict[str, Any]:
    """Returns the parameters that name columns, with each name as the table spells it."""
    found: dict[str, Any] = {}
    if signs := parameters["monotonic_cst"]:
        sides = ([spellings[name] for name in signs if signs[name] == sign] for sign in (1, -1))
        found["monotonic_cst"] = parse_directions(*sides)
    if ends := parameters["missing_as"]:
        found["missing_as"] = parse_missing_as([f"{spellings[name]}={ends[name]}" for name in ends])
    return found


def ranked_columns(parameters: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Returns each column whose values a flag takes to have an order, with that flag."""
    signs, ends = parameters["monotonic_cst"] or {}, parameters["missing_as"] or {}
    directed = [(name, "--increasing" if signs[name] > 0 else "--decreasing") for name in signs]
    return directed + [(name, "--missing-as") for name in ends]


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
    for own, others in (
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
