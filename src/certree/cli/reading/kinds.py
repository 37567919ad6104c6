"""Which kind of values a training column holds."""

import numpy as np
from numpy.typing import NDArray

from certree.cli.reading.amounts import parse_amount
from certree.cli.reading.column import Column
from certree.cli.reading.dates import looks_like_date
from certree.cli.reading.missing import WORDS, missing_values
from certree.cli.reading.numbers import BOOLEANS, commonest_unit, truth_of
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.readings import Kind

_NEARLY_ALL = 0.9
_FEW_SPELLINGS = 3


def find_kind(column: Column, options: ReadOptions) -> Kind:
    """A few stray cells do not make a column text: reading it as its kind then points them out."""
    filled = ~missing_values(column, options.missing)
    texts = [
        text.lower() for text, is_filled in zip(column.texts, filled, strict=True) if is_filled
    ]
    if not texts:
        return "number" if WORDS.isdisjoint(column.each(str.lower)) else "text"
    if all(truth_of(text) is not None for text in texts) and not BOOLEANS.keys().isdisjoint(texts):
        return "boolean"
    if _mostly(column, _numbers(column, filled), filled):
        return "number"
    if _mostly(column, np.array(column.each(looks_like_date)), filled):
        return "date"
    return "text"


def _numbers(column: Column, filled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    amounts = column.each(parse_amount)
    unit = commonest_unit(column, amounts, filled.tolist())
    measures = np.array([bool(one and one.is_measure and one.unit == unit) for one in amounts])
    # A word that follows only one number, as in "1 low" and "2 high", is no unit.
    if measures.sum() > 1:
        return measures
    return np.array([bool(amount and not amount.is_measure) for amount in amounts])


def _mostly(column: Column, fits: NDArray[np.bool_], filled: NDArray[np.bool_]) -> bool:
    share = column.counts[fits & filled].sum() / column.counts[filled].sum()
    return bool(share >= _NEARLY_ALL or (share >= 0.5 and (filled & ~fits).sum() <= _FEW_SPELLINGS))
