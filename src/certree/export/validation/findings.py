"""What a validation shows, in sentences for a reader who does not know the metrics."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import chdtri

from certree.export.validation.leaf_table import figure_noun, is_outside, rated_words
from certree.export.validation.metric_table import figure, interval, score
from certree.export.validation.requirement_table import about_requirements
from certree.export.wording import counted, inert, percent, quantity
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Policy, Predictor, Survival, Values
from certree.model.validation import GAIN_OVER, STANDARD_ERROR, Estimate, Validation

# By the custom of credit scoring, a population stability under 0.1 is small, and over 0.25 large.
_SMALL_SHIFT, _LARGE_SHIFT = 0.1, 0.25


def findings(predictor: Predictor, record: FitRecord, figures: Validation) -> list[str]:
    if isinstance(predictor, Classes):
        heading, *others = _about_classes(predictor, figures)
        found = [heading, *about_requirements(record.parameters, figures), *others]
    else:
        found = [*_OTHER_KINDS[type(predictor)](predictor, figures)]
    if len(figures.leaf_rows) > 1:
        found += [*_about_leaves(predictor, record, figures), _about_shift(predictor, figures)]
    return found


def _heading(figures: Validation, error: str, answers: str) -> str:
    """Compares the model with a single leaf by an error, of which less is better."""
    own, baseline = figures.metrics[error], figures.baseline[error]
    if own.high < baseline:
        standing = "clearly more accurate"
    else:
        standing = "clearly less accurate" if own.low > baseline else "not clearly more accurate"
    return (
        f"{_on_rows(figures)}, the model's {answers} are {standing} than one answer for all rows."
    )


def _on_rows(figures: Validation) -> str:
    return "On " + counted(
        figures.rows, f"{'weighted ' if figures.is_weighted else ''}validation row"
    )


def _about_classes(predictor: Classes, figures: Validation) -> Iterator[str]:
    metrics = figures.metrics
    yield _heading(figures, "brier", "probabilities")
    right, baseline = percent(metrics["accuracy"].value), percent(figures.baseline["accuracy"])
    commonest = inert(str(predictor.node_outputs[0, 0]))
    yield (
        f"It classifies {right} of the rows correctly, against {baseline} for always predicting "
        f"{commonest}."
    )
    if predictor.positive is None:
        return
    positive = rated_words(predictor)
    if not math.isnan(recall := metrics["recall"].value):
        words = f"It finds {percent(recall)} of the rows with {positive}"
        if not math.isnan(precision := metrics["precision"].value):
            words += f", and {percent(precision)} of the rows that it flags are such rows"
        yield f"{words}."
    if not math.isnan((area := metrics["roc_auc"]).value):
        yield (
            f"Given one row with {positive} and one without, it ranks them the right way "
            f"{percent(area.value)} of the time, where chance gives 50% "
            f"(AUC {_with_interval(area)})."
        )


def _with_interval(estimate: Estimate) -> str:
    ends = interval(estimate, score)
    return score(estimate.value) + (f", 95% interval {ends}" if ends else "")


def _about_values(predictor: Values, figures: Validation) -> Iterator[str]:
    has_deviance = math.isfinite(figures.metrics.get("poisson_deviance", Estimate()).value)
    yield _heading(figures, "poisson_deviance" if has_deviance else "mse", "predictions")
    name, *others = predictor.targets
    what = f"the {len(others) + 1:,} targets" if others else inert(name)
    if not others and (unit := predictor.columns.target_reading(name).unit) and unit != "%":
        what += f" (in {inert(unit)})"
    miss, baseline = quantity(figures.metrics["mae"].value), quantity(figures.baseline["mae"])
    yield (f"It misses {what} by {miss} on average. One answer for all rows misses by {baseline}.")
    if (explained := figures.metrics["r2"].value) > 0:
        yield f"It explains {percent(explained)} of the variance."


def _about_policy(predictor: Policy, figures: Validation) -> Iterator[str]:
    """The mark to beat is the action that was best for all the training rows."""
    action = predictor.node_outputs[0].tolist()[0]
    gain = figures.metrics[f"{GAIN_OVER}{action}"]
    standing = (
        "clearly more" if gain.low > 0 else "clearly less" if gain.high < 0 else "not clearly more"
    )
    other = f"giving all rows {inert(repr(action))}"
    yield f"{_on_rows(figures)}, the policy earns {standing} than {other}."
    for name, words in ("mean_reward", "Its mean reward"), (f"{GAIN_OVER}{action}", "That gain"):
        value, error = (figures.metrics[start + name].value for start in ("", STANDARD_ERROR))
        yield f"{words} is {quantity(value)}, with a standard error of {figure(error, quantity)}."


def _about_survival(predictor: Survival, figures: Validation) -> Iterator[str]:
    own = figures.metrics["concordance"]
    standing = "clearly better" if own.low > 0.5 else "not clearly better"
    yield f"{_on_rows(figures)}, the model's risks rank the times {standing} than chance."
    if not math.isnan(own.value):
        yield (
            f"Of two rows, the one with the earlier event has the higher risk {percent(own.value)} "
            f"of the time, where equal risks count half (concordance {_with_interval(own)})."
        )


_OTHER_KINDS: dict[type, Callable[[Any, Validation], Iterator[str]]] = {
    Values: _about_values,
    Policy: _about_policy,
    Survival: _about_survival,
}


def _about_leaves(predictor: Predictor, record: FitRecord, figures: Validation) -> Iterator[str]:
    if n_tested := np.count_nonzero(~np.isnan(figures.leaf_figures[:, 0, 1])):
        n_held = n_tested - is_outside(predictor, record, figures).any(axis=1).sum()
        noun = figure_noun(predictor)
        which = "" if n_tested == len(figures.leaf_rows) else " that could be checked"
        yield (
            f"In {n_held:,} of the {counted(int(n_tested), 'leaf', 'leaves')}{which}, the training "
            f"{noun} is within the 95% interval of the observed one."
        )


def _about_shift(predictor: Predictor, figures: Validation) -> str:
    index = figures.metrics["population_stability"].value
    # With no shift at all, the index is about (1 / n + 1 / m) times a chi-squared variable, for n
    # and m rows and with a degree of freedom for each leaf but one.
    scale = 1 / figures.rows + 1 / predictor.tree.node_rows[0]
    if index < _SMALL_SHIFT:
        words = "much as the training rows did"
    elif index < scale * chdtri(len(figures.leaf_rows) - 1, 0.05):
        words = "unlike the training rows, but no more than chance explains in so few rows"
    else:
        words = (
            f"{'very' if index > _LARGE_SHIFT else 'somewhat'} differently from the training rows"
        )
    return f"The rows spread over the leaves {words} (population stability {score(index)})."
