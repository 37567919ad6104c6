"""Each requirement, with its value on the training rows and on those of a validation."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from certree.export.markup import Cell, Figure
from certree.export.validation.metric_table import BLANK, Lines, interval, meaning_of
from certree.export.wording import counted, inert
from certree.model.observed_requirements import failed
from certree.model.requirements import Requirement, parse_requirements
from certree.model.result import SearchResult
from certree.model.validation import Validation

_DECIMALS = range(4, 14)


def requirement_lines(
    settings: Mapping[str, Any], result: SearchResult | None, figures: Validation | None
) -> Lines:
    """The last column says what each requirement measures."""
    if result is None or not (requirements := _distinct(settings)):
        return []
    observed = [] if figures is None else ["Validation", "95% interval", "Holds there"]
    lines: Lines = [["Requirement", *map(Figure, ["Training", *observed]), ""]]
    for one in requirements:
        trained = Figure(value_text(one, result.requirement_values[one.text]))
        cells = [] if figures is None else _observed_cells(one, figures)
        lines.append([inert(one.text), trained, *cells, _meaning(one)])
    return lines


def about_requirements(settings: Mapping[str, Any], figures: Validation) -> Iterator[str]:
    """Sums up whether the requirements hold on the validation's rows."""
    requirements, values = _distinct(settings), figures.requirement_values
    for one in (failures := failed(requirements, values)):
        value = value_text(one, values[one.text])
        yield f"It FAILS the requirement {inert(one.text)} on these rows, with {value}."
    blank = [one for one in requirements if math.isnan(values[one.text])]
    if met := [inert(one.text) for one in requirements if one not in [*failures, *blank]]:
        which = "the requirement" if len(met) == 1 else counted(len(met), "requirement")
        yield f"It meets {which} on these rows: {'; '.join(met)}."
    for one in blank:
        yield f"It is not known whether it meets {inert(one.text)} on these rows."


def _distinct(settings: Mapping[str, Any]) -> list[Requirement]:
    return list(dict.fromkeys(parse_requirements(settings.get("requirements"))))


def _observed_cells(requirement: Requirement, figures: Validation) -> list[Cell]:
    value, form = figures.requirement_values[requirement.text], partial(value_text, requirement)
    ends = "" if requirement.is_gap else interval(figures.metrics[requirement.measure], form)
    if math.isnan(value):
        holds = Figure("unknown")
    else:
        holds = Figure("yes") if requirement.is_met_by(value) else Figure("FAILS", is_marked=True)
    return [Figure(form(value)), Figure(ends), holds]


def value_text(requirement: Requirement, value: float) -> str:
    """In the form that the limit was typed in, with the digits that show on which side it is."""
    if math.isnan(value):
        return BLANK
    is_met = requirement.is_met_by
    decimals = next((n for n in _DECIMALS if is_met(round(value, n)) == is_met(value)), 14)
    if requirement.text.rstrip().endswith("%"):
        return f"{value:.{decimals - 2}%}"
    return f"{value:.{decimals}f}"


def _meaning(requirement: Requirement) -> str:
    words = meaning_of(requirement.measure)
    if requirement.is_gap:
        return f"{words}, in the group where that is highest less the group where it is lowest"
    return words
