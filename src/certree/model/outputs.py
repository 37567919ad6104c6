"""What a regression model knows about its targets."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Outputs:
    count: int
    names: list[str] | None
    other_labels: list[str] | None  # of a frame of targets, if they are not text
    scale: float  # the largest training target, in size
    rules: list[str]
    n_variables: int | None  # targets and helpers, if the rules came as matrices
    rows_breaking: list[int] | None  # training rows, by rule
