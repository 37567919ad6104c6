"""Names, numbers and splits as people read them."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from certree.export.splits import Split
from certree.model.predictor import Predictor

_DIRECTION_OVERRIDES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def inert(text: str) -> str:
    """Escapes the characters that break or reorder a line, control a terminal, or are not XML."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in {"Cc", "Cs", "Zl", "Zp"}
        or unicodedata.bidirectional(character) in _DIRECTION_OVERRIDES
        or character in "\ufffe\uffff"
        else character
        for character in text
    )


def refuse_unportable_text(format_name: str, texts: Iterable[object]) -> None:
    """Other programs end a text at NUL, and UTF-8 has no bytes for a lone surrogate."""
    for text in texts:
        if isinstance(text, str) and (found := re.search("[\0\ud800-\udfff]", text)):
            what = "a NUL character" if found[0] == "\0" else "a lone surrogate"
            raise ValueError(f"{format_name} cannot express {text!r}, which holds {what}")


def level_text(level: object) -> str:
    """Quotes a level that could be taken for a part of the condition, or be overlooked."""
    text = str(level)
    is_plain = text == text.strip() != "" and not re.search(r'[,{}"]|(^| )missing$', text)
    return inert(text if is_plain else '"' + text.replace('"', '""') + '"')


def amount(value: float, digits: int = 6) -> str:
    """Rounds, but keeps every digit before the point, so that whole numbers still add up."""
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def grouped(value: float) -> str:
    """As `amount`, with commas between the thousands of a long whole number."""
    text = amount(value)
    return f"{int(text):,}" if abs(value) >= 10_000 and text.lstrip("-").isdecimal() else text


def quantity(value: float) -> str:
    """For a figure that is only read: four digits, or all before the point, in groups of three."""
    return f"{value:,.0f}" if 999.95 <= abs(value) < 1e15 else f"{value:.4g}"


def percent(share: float) -> str:
    """A share strictly between 0 and 1 is never rounded to 0% or to 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], most: int = 12) -> str:
    texts = list(items)
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if texts[most:] else "")


def unit_in_words(unit: str) -> str:
    return "percentages, 1% as 0.01" if unit == "%" else f"in {unit}"


def units_expected(predictor: Predictor) -> list[str]:
    """A sentence for each column that the model uses, and that had a unit in the training file."""
    return [
        inert(f"{predictor.columns.name_of(column)}: plain numbers, {unit_in_words(unit)}")
        for column in predictor.used_columns
        if (unit := predictor.columns.type_of(column).reading.unit)
    ]


def boundary(split: Split) -> str:
    """Returns the first date that goes right, or else the highest value that goes left."""
    if split.type.kind == "date":
        return split.time
    if split.type.kind == "ordered":
        return level_text(split.type.levels[int(split.threshold)])
    return repr(split.threshold).removesuffix(".0")


def is_about_missing(split: Split) -> bool:
    return split.threshold == -float("inf") and split.test != "in"


def branches(split: Split, sign: Callable[[str], str] = str) -> tuple[str, str]:
    """Returns the conditions for left and right. They name missing values if training had any."""
    if is_about_missing(split):
        return "is missing", "is not missing"
    if split.type.kind == "boolean":
        sides = ["is false", "is true"]
    elif split.is_zero_one:
        sides = ["= 0", "= 1"]
    else:
        if split.type.kind != "category":
            signs, value = ("<", ">=") if split.test == "before" else ("<=", ">"), boundary(split)
        elif len(split.levels) == 1:
            signs, value = ("=", "!="), level_text(split.levels[0])
        else:
            signs, value = ("in", "not in"), f"{{{', '.join(map(level_text, split.levels))}}}"
        sides = [f"{sign(one)} {value}" for one in signs]
    if split.type.has_missing:
        sides[0 if split.missing_left else 1] += " or is missing"
    return sides[0], sides[1]


def conditions(split: Split) -> tuple[str, str]:
    left, right = branches(split)
    return f"{inert(split.name)} {left}", f"{inert(split.name)} {right}"
