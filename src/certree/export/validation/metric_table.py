"""The metrics of all rows, and of each group, as lines of a table."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from certree.export.markup import Cell, Figure
from certree.export.wording import inert, percent, quantity
from certree.model.validation import GAIN_OVER, STANDARD_ERROR, Estimate, Validation

BLANK = "n/a"
ABOUT_GROUPS = (
    "Under each figure is its 95% interval. A gap is the largest figure less the smallest. "
    f"{BLANK} marks a figure that the group's rows leave undefined, as when they lack a class."
)
Lines = list[list[Cell]]  # the first has the headings


class _Shown(NamedTuple):
    metric: str
    title: str
    form: Callable[[float], str]
    meaning: str
    in_groups: bool = True


def score(value: float) -> str:
    return f"{value:z.3f}"


def _loss(value: float) -> str:
    return f"{value:#.3g}"


def root(value: float) -> str:
    return quantity(math.sqrt(value))


_SHOWN = [
    _Shown("roc_auc", "AUC", score, "How well it ranks rows: 0.5 is chance, and 1 is perfect"),
    _Shown("accuracy", "Accuracy", percent, "The share of rows that get their own class"),
    _Shown(
        "balanced_accuracy",
        "Balanced accuracy",
        percent,
        "The same, with each class counting equally",
        False,
    ),
    _Shown("recall", "Recall", percent, "Sensitivity: the share of positive rows that it finds"),
    _Shown("specificity", "Specificity", percent, "The share of the other rows that it clears"),
    _Shown(
        "precision", "Precision", percent, "The share of its positive predictions that are right"
    ),
    _Shown("f1", "F1", score, "The harmonic mean of recall and precision", False),
    _Shown("positive_rate", "Positive rate", percent, "The share of rows predicted to be positive"),
    _Shown(
        "brier", "Brier score", _loss, "The squared error of its probabilities; lower is better"
    ),
    _Shown(
        "log_loss",
        "Log loss",
        _loss,
        "Like the Brier score, but harder on confident mistakes",
        False,
    ),
    _Shown(
        "concordance", "Concordance", score, "How well it ranks times: 0.5 is chance, 1 perfect"
    ),
    _Shown("half_deviance", "Half deviance", _loss, "How badly its risks fit; lower is better"),
    _Shown("poisson_deviance", "Poisson deviance", _loss, "How badly its rates fit the counts"),
    _Shown("mean_reward", "Mean reward", quantity, "What its actions earn"),
    _Shown("mae", "Mean absolute error", quantity, "The average miss, in the target's units"),
    _Shown("mse", "Root mean squared error", root, "Also in those units; large misses count more"),
    _Shown("r2", "R squared", score, "The share of the target's variance that it explains"),
    _Shown(
        "population_stability",
        "Population stability",
        score,
        "How far the leaves' shares have moved since training; under 0.1 is little",
        False,
    ),
]


def _shown_of(figures: Validation) -> list[_Shown]:
    """Those that it has, with a policy's gains after its reward."""
    shown = [one for one in _SHOWN if one.metric in figures.metrics]
    for name in figures.metrics:
        if name.startswith(GAIN_OVER):
            title = f"Gain over {inert(name.removeprefix(GAIN_OVER))} for all"
            error = figure(figures.metrics[STANDARD_ERROR + name].value, quantity)
            shown.insert(-1, _Shown(name, title, quantity, f"Its standard error is {error}", False))
    return shown


def meaning_of(metric: str) -> str:
    return next(one.meaning for one in _SHOWN if one.metric == metric)


def figure(value: float, form: Callable[[float], str]) -> str:
    return BLANK if math.isnan(value) else form(value)


def interval(estimate: Estimate, form: Callable[[float], str]) -> str:
    return "" if math.isnan(estimate.low) else f"{form(estimate.low)} to {form(estimate.high)}"


def metric_lines(figures: Validation) -> Lines:
    """The last column says what each metric means."""
    lines: Lines = [["", *map(Figure, ["This model", "95% interval", "Single leaf"]), ""]]
    for name, title, form, meaning, _ in _shown_of(figures):
        own = figures.metrics[name]
        baseline = figure(figures.baseline[name], form) if name in figures.baseline else ""
        cells = figure(own.value, form), interval(own, form), baseline
        lines.append([title, *map(Figure, cells), meaning])
    return lines


def group_lines(figures: Validation) -> Lines:
    """Under each group's line is one of its intervals."""
    if not figures.groups:
        return []
    shown = [one for one in _shown_of(figures) if one.in_groups]
    lines: Lines = [["Group", Figure("Rows"), *(Figure(one.title) for one in shown)]]
    for name, rows, metrics in figures.groups:
        values = (Figure(figure(metrics[one.metric].value, one.form)) for one in shown)
        intervals = (Figure(interval(metrics[one.metric], one.form)) for one in shown)
        lines += [[inert(str(name)), Figure(f"{rows:,}"), *values], ["", "", *intervals]]
    by_group = [group.metrics for group in figures.groups]
    return [*lines, ["Largest gap", "", *(Figure(_gap(one, by_group)) for one in shown)]]


def _gap(shown: _Shown, by_group: list[Mapping[str, Estimate]]) -> str:
    values = [value for own in by_group if not math.isnan(value := own[shown.metric].value)]
    if len(values) < 2:
        return BLANK
    if shown.form is root:
        return quantity(math.sqrt(max(values)) - math.sqrt(min(values)))
    return shown.form(max(values) - min(values))
