"""What the formats that take numbers as float32 cannot do."""

import warnings

import numpy as np

from certree.export.splits import split_of
from certree.export.subject import Subject
from certree.export.wording import conditions

_LARGEST = float(np.finfo(np.float32).max)


def check_thresholds(subject: Subject, format_name: str) -> None:
    """A threshold has no more digits than it takes to part two training values. If float32 has
    fewer, those two may become one."""
    too_fine = None
    for tree in subject.trees:
        columns = np.unique(tree.feature[tree.splits]).tolist()
        numbers = [column for column in columns if subject.columns.type_of(column).kind == "number"]
        nodes = np.flatnonzero(np.isin(tree.feature, numbers) & np.isfinite(tree.threshold))
        thresholds = tree.threshold[nodes]
        for node in nodes[abs(thresholds) > _LARGEST][:1]:
            raise ValueError(
                f"{format_name} cannot express the split "
                f"{conditions(split_of(tree, node, subject.columns))[0]}, which is beyond float32; "
                "rescale the column"
            )
        for node in nodes[thresholds.astype(np.float32).astype(str).astype(float) != thresholds][
            :1
        ]:
            too_fine = too_fine or split_of(tree, node, subject.columns)
    if too_fine:
        warnings.warn(
            f"{format_name} takes numbers as float32, which has too few digits for the split "
            f"{conditions(too_fine)[0]}. Rows near it may change sides; centring the column before "
            "the fit can avoid that.",
            stacklevel=4,
        )
