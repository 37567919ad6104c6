"""What a model knows about the columns of its training table."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

from certree.model import values

MAX_LEVELS = 100_000

Kind = Literal["number", "boolean", "date", "ordered", "category"]
Level = str | bool | int | float
LevelType = Literal["text", "printed", "interval", "date", "instant", "number", "boolean"]

# Two values are the same level if the function of their column gives the same for both.
LEVEL_KEYS: dict[LevelType, Callable[[Any], Level]] = {
    "text": values.text_level,
    "printed": values.printed_level,
    "interval": values.interval_level,
    "date": values.date_level,
    "instant": values.instant_level,
    "number": values.number_level,
    "boolean": values.number_level,
}


# The key in a pandas frame's `attrs` under which the command gives each column's `Reading`.
READINGS = "certree.readings"
Case = Literal["keep", "ignore"] | None


@dataclass(frozen=True)
class Reading:
    """How a column of a training file was read, so that new rows are read the same way."""

    missing: tuple[str, ...] = ()  # spellings of a missing value, in any case
    missing_values: tuple[float, ...] = ()  # those that are numbers or dates, as trees see them
    unit: str | None = None  # empty for bare numbers, and None where the file does not show it
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    case: Case = None  # whether levels that differ only in case or spacing are one, if it is known
    spellings: tuple[tuple[str, str], ...] = ()  # other texts of the file, each with its level


@dataclass(frozen=True)
class ColumnType:
    """Trees see every value as a float64, with NaN for a missing one.

    A boolean is 0 or 1, a date is microseconds since 1970, and a level is its place in `levels`.
    """

    kind: Kind = "number"
    levels: tuple[Level, ...] = ()
    level_type: LevelType | None = None  # None unless it is "ordered" or a "category"
    has_missing: bool = False
    is_utc: bool = False  # for dates that came with a time zone
    # Whether the category has so many levels that it is split only one level against the rest.
    has_many_levels: bool = False
    # The places of the levels that too few rows share for a saved model to list them unasked.
    rare_levels: frozenset[int] = frozenset()
    reading: Reading = Reading()
    # 1 if the target, or the positive class, may never fall as the column rises, and -1 if it may
    # never rise. Missing values are outside that order, unless they rank at one end of it.
    direction: int = 0
    missing_as: Literal["lowest", "highest"] | None = None

    @property
    def key_of(self) -> Callable[[Any], Level]:
        assert self.level_type is not None
        if self.reading.case == "ignore" and self.level_type in {"text", "printed"}:
            return values.folded_level if self.level_type == "text" else values.folded_printed_level
        return LEVEL_KEYS[self.level_type]

    def with_reading(self, reading: Reading) -> Self:
        """Without the other spellings of levels that it does not list."""
        listed = set(self.levels)
        spellings = tuple(pair for pair in reading.spellings if pair[1] in listed)
        return replace(self, reading=replace(reading, spellings=spellings))

    @property
    def missing_codes(self) -> frozenset[str]:
        """As `values.is_among` takes them."""
        return frozenset(text.strip().lower() for text in self.reading.missing)


PLAIN_NUMBER = ColumnType()


@dataclass(frozen=True)
class Columns:
    count: int
    names: list[str] | None = None
    # Frames may label columns with numbers, which scikit-learn does not take for names.
    other_labels: list[str] | None = None
    types: Mapping[int, ColumnType] = field(default_factory=dict)  # all but the plain numbers
    # By column, the thresholds that a training row would cross if it were rounded to float32.
    # Rounding the threshold too mends the first kind, as when 0.3 meets "at most 0.3". Nothing
    # mends the second, where a column is also listed if it has values beyond float32's range.
    thresholds_to_round: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    fine_thresholds: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    zero_one: tuple[int, ...] = ()  # the numbers that a split uses, and that held only 0 and 1
    target_readings: Mapping[str, Reading] = field(default_factory=dict)  # by the target's name

    @cached_property
    def labels(self) -> list[str] | None:
        """The names, or else the other labels, unless those merely count the columns."""
        return self.names or (None if counts_columns(self.other_labels) else self.other_labels)

    @cached_property
    def directions(self) -> dict[int, int]:
        """By column, of those that have one."""
        return {place: own.direction for place, own in sorted(self.types.items()) if own.direction}

    def without_directions(self) -> Self:
        """Missing values still rank where they did."""
        types = {place: replace(own, direction=0) for place, own in self.types.items()}
        return replace(self, types=types)

    def place_of(self, key: str | int, option: str) -> int:
        """A text is a column's label, and a number its place. Errors name the option."""
        place = self._places.get(key, -1) if isinstance(key, str) else key
        if not 0 <= place < self.count:
            raise ValueError(f"{option} has {reprlib.repr(key)}, but X has no such column")
        return place

    @cached_property
    def _places(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.names or self.other_labels or ())}

    def type_of(self, column: int) -> ColumnType:
        return self.types.get(column, PLAIN_NUMBER)

    def target_reading(self, name: str) -> Reading:
        return self.target_readings.get(name, Reading())

    def name_of(self, column: int) -> str:
        labels = self.labels
        return labels[column] if labels else f"x{column}"


def counts_columns(labels: list[str] | None) -> bool:
    """Whether they are 0, 1, 2 and so on, which pandas gives to columns that have no labels."""
    return all(label == str(place) for place, label in enumerate(labels or ()))
