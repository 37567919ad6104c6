"""The values of requirements on rows that a tree was not fitted to, which may lack a class."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from certree.model.requirements import RATIOS, Confusion, Requirement


def confusion_of(
    groups: NDArray[np.intp],
    is_positive: NDArray[np.bool_],
    is_flagged: NDArray[np.bool_],
    weights: NDArray[np.float64] | None,
) -> Confusion:
    """Each row has the number of its group, and is flagged if it is predicted to be positive."""
    cells = 4 * groups + 2 * is_positive + is_flagged
    sums = np.bincount(cells, weights, 4 * (groups.max() + 1))
    return sums.astype(np.float64).reshape(-1, 2, 2)


def size_by_group(measure: str, confusion: Confusion) -> NDArray[np.float64]:
    """The weight of the rows that a measure is about, such as the positive ones for recall.

    Precision is about all the rows. A tree that flags none of them has a precision of 0, as in the
    search, since that is the tree's own doing.
    """
    is_counted = np.any(RATIOS[measure][1], axis=1)
    return np.asarray(confusion[:, is_counted].sum(axis=(1, 2)))


def observed_value(requirement: Requirement, confusion: Confusion) -> float:
    """A group without the rows that the measure is about is left out. NaN if too few remain."""
    measured = confusion[size_by_group(requirement.measure, confusion) > 0]
    is_defined = len(measured) >= (2 if requirement.is_gap else 1)
    return requirement.value_at(measured) if is_defined else math.nan


def failed(requirements: Iterable[Requirement], values: Mapping[str, float]) -> list[Requirement]:
    """A requirement whose value is blank neither holds nor fails."""
    known = (one for one in requirements if not math.isnan(values[one.text]))
    return [one for one in known if not one.is_met_by(values[one.text])]
