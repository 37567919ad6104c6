"""What a model knows about the columns of its training table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MAX_LEVELS = 100_000

Kind = Literal["number", "boolean", "date", "ordered", "category"]
Level = str | bool | int | float


@dataclass(frozen=True)
class ColumnType:
    """Trees see every value as a float64, with NaN for a missing one.

    A boolean is 0 or 1, a date is microseconds since 1970, and a level is its place in `levels`.
    """

    kind: Kind = "number"
    levels: tuple[Level, ...] = ()
    has_missing: bool = False
    is_utc: bool = False  # for dates that came with a time zone


PLAIN_NUMBER = ColumnType()


@dataclass(frozen=True)
class Columns:
    count: int
    names: list[str] | None = None
    # Frames may label columns with numbers, which scikit-learn does not take for names.
    other_labels: list[str] | None = None
    types: Mapping[int, ColumnType] = field(default_factory=dict)  # all but the plain numbers

    def type_of(self, column: int) -> ColumnType:
        return self.types.get(column, PLAIN_NUMBER)

    def name_of(self, column: int) -> str:
        return self.names[column] if self.names else f"x{column}"
