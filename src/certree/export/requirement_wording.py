"""What was asked of the whole tree, and what that cost, in sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from certree.export.result_wording import MAXIMIZED, priced_conditions
from certree.export.wording import amount, inert, percent
from certree.model.columns import Columns
from certree.model.predictor import Classes, Predictor
from certree.model.requirements import parse_requirements
from certree.model.result import SearchResult

_WITH_MARGIN = {"recall", "specificity", "positive_rate"}
# Two searches may round the objective of one tree differently, by less than this share of it.
_ROUNDING = 1e-9


def outcome_words(target: str, positive_class: object) -> str:
    """What a direction is about. `positive_class` is None for a regression."""
    if positive_class is None:
        return f"The predicted {inert(target)}"
    return f"The probability of {inert(target)} = {inert(str(positive_class))}"


def outcome_of(predictor: Predictor) -> str:
    positive = None
    if isinstance(predictor, Classes) and predictor.positive is not None:
        positive = predictor.labels[predictor.positive]
    return outcome_words(predictor.targets[0], positive)


def requirement_sentences(
    columns: Columns, outcome: str, settings: Mapping[str, Any], result: SearchResult | None
) -> list[str]:
    """`outcome` comes from `outcome_words`. A model that was asked for nothing has none."""
    sentences = [*_about_rates(settings), *_about_columns(columns, outcome)]
    return [*sentences, *_about_price(settings, result)] if result else sentences


def price_of(result: SearchResult) -> float | None:
    """How far the objective is above that of the best tree found without the requirements."""
    if result.free_objective is None:
        return None
    price = result.objective - result.free_objective
    return price if price > _ROUNDING * result.objective else 0.0


def _about_rates(settings: Mapping[str, Any]) -> Iterator[str]:
    requirements = parse_requirements(settings.get("requirements"))
    tightened = [one for one in requirements if one.measure in _WITH_MARGIN and not one.is_gap]
    if tightened and (confidence := settings.get("requirement_confidence")):
        names = " and ".join(dict.fromkeys(one.measure.replace("_", " ") for one in tightened))
        yield (
            f"In training, the required {names} had to hold even for the one-sided "
            f"{100 * confidence:g}% Wilson bound. That is a margin for new rows, not a guarantee."
        )
    for action, share in (settings.get("budget") or {}).items():
        yield f"At most {percent(share)} of the training rows may get {inert(str(action))}."
    aims = ["meet the requirements"] if requirements else []
    if measure := settings.get("maximize"):
        aims.append(f"reach the highest {MAXIMIZED[measure]}")
    if aims:
        yield f"To {' and '.join(aims)}, a leaf may predict the class that it has less of."


def _about_columns(columns: Columns, outcome: str) -> Iterator[str]:
    for column, own in sorted(columns.types.items()):
        name = inert(columns.name_of(column))
        if own.direction:
            move = "falls" if own.direction > 0 else "rises"
            words = f"{outcome} never {move} as {name} rises, with all else equal."
            is_open = own.has_missing and own.missing_as is None
            yield f"{words} A missing {name} is outside that order." if is_open else words
        if own.missing_as is not None:
            side = "lower" if own.missing_as == "lowest" else "higher"
            yield f"A missing {name} counts as {side} than any other, in every split."


def _about_price(settings: Mapping[str, Any], result: SearchResult) -> Iterator[str]:
    free, bound, price = result.free_objective, result.free_lower_bound, price_of(result)
    if free is None or bound is None or price is None or not (names := priced_conditions(settings)):
        return
    words = f"The price of {names} is {amount(price, 4)}"
    them = "it" if settings.get("budget") else "them"
    figures = f"the objective is {amount(result.objective)}, against {amount(free)}"
    if free == bound:
        yield f"{words}: {figures} for the proven optimum without {them}."
    else:
        yield (
            f"{words} so far: {figures} for the best tree found without {them}. That tree is not "
            f"proven optimal, and its lower bound is {amount(bound)}."
        )
    if price and result.status != "optimal":
        yield "This tree is not proven optimal, so a better one may pay less."
