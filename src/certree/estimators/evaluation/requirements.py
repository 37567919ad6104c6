"""A classifier's requirements on the rows that it is scored on."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from certree.estimators.evaluation.groups import Members
from certree.losses.base import Floats
from certree.model.disclosure import is_private_gap
from certree.model.observed_requirements import confusion_of, observed_value
from certree.model.requirements import Requirement
from certree.model.validation import Validation

_NO_GROUPS = (
    "No groups came with these rows, so a required gap is blank. Give them with --sensitive, or "
    "as sensitive_features."
)
_TOO_FEW_GROUPS = "A required gap is blank, as under two groups have the rows that it is about."


def with_requirements(
    found: Validation,
    requirements: list[Requirement],
    is_positive: NDArray[np.bool_],
    is_flagged: NDArray[np.bool_],
    weights: Floats | None,
    members: Members,
) -> Validation:
    groups = np.zeros(len(is_positive), dtype=np.intp)
    for place, (_, rows) in enumerate(members):
        groups[rows] = place
    counts = confusion_of(groups, is_positive, is_flagged, None)
    sums = counts if weights is None else confusion_of(groups, is_positive, is_flagged, weights)
    values = {one.text: observed_value(one, sums) for one in requirements}
    gaps = [one for one in requirements if one.is_gap]
    notes = [*found.notes]
    if any(np.isnan(values[gap.text]) for gap in gaps):
        notes.append(_TOO_FEW_GROUPS if members else _NO_GROUPS)
    known = (gap for gap in gaps if not np.isnan(values[gap.text]))
    private = [gap.text for gap in known if is_private_gap(gap.measure, sums, counts)]
    return replace(found, requirement_values=values, private_gaps=private, notes=notes)
