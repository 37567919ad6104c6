"""What a regression model knows about its targets."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class ByRow:
    """A prediction is then the leaf's value times the row's exposure, moved to the nearest point
    that the row's rules allow. The tree's own weights and losses are of the leaves' values."""

    exposure: int | None
    columns: list[int]  # the exposure, and those that the rules name
    moving_rules: list[int]  # those that a leaf's value, times the exposure, may break
    uncounted_rules: list[int]  # those of them whose moves the search did not count
    is_weighted: bool  # whether the fit was given weights
    # Of the whole predictions. A forest does not measure them.
    training_loss: float = field(default=math.nan, compare=False)
    single_leaf_loss: float = field(default=math.nan, compare=False)


@dataclass(frozen=True, kw_only=True)
class Outputs:
    count: int
    names: list[str] | None
    other_labels: list[str] | None  # of a frame of targets, if they are not text
    scale: float  # the largest target that the leaves were fitted to, in size
    rules: list[str]
    n_variables: int | None  # targets and helpers, if the rules came as matrices
    rows_breaking: list[int] | None  # training rows, by rule
    by_row: ByRow | None = None  # unless all the rows of a leaf get the same prediction
