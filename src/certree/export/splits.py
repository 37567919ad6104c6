"""A node's split in the terms of the user's column."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from certree.model.columns import Columns, ColumnType, Level
from certree.model.tree import Tree

Test = Literal["missing", "at_most", "is_false", "before", "in", "not_in"]
_THRESHOLD_TESTS: dict[str, Test] = {"boolean": "is_false", "date": "before"}


@dataclass(frozen=True)
class Split:
    """`test` says which present values go left. If it is "missing", only missing values do."""

    column: int
    name: str
    type: ColumnType
    test: Test
    missing_left: bool
    threshold: float = -math.inf
    levels: tuple[Level, ...] = ()
    is_zero_one: bool = False  # whether the column held only 0 and 1, so that the threshold is 0

    def __hash__(self) -> int:
        return hash((self.column, self.threshold))  # Hashing all of a column's levels is slow.

    @property
    def spellings(self) -> list[Level]:
        """Every way to write the levels, for formats that compare values as they are stored. A day
        may have 00:00:00, a bin's ends may have ".0", and text is as the training file had it."""
        others = [text for text, level in self.type.reading.spellings if level in self.levels]
        spellings = [*self.levels, *others]
        for text in map(str, self.levels):
            if self.type.level_type in {"date", "instant", "interval"}:
                spellings.append(key := str(self.type.key_of(text)))
                if self.type.level_type == "interval":
                    spellings.append(re.sub(r"(?<=[(\[ ])(-?[0-9]+)(?=[,\])])", r"\1.0", key))
                elif " " not in key:
                    spellings.append(f"{key} 00:00:00")
        return list(dict.fromkeys(spellings))

    @property
    def microseconds(self) -> int:
        """The first time that goes right."""
        return math.ceil(math.nextafter(self.threshold, math.inf))

    @property
    def time(self) -> str:
        """The first time that goes right, in the shortest form that ISO 8601 and SQL share."""
        return _time_text(self.microseconds, self.type.is_utc)


def _time_text(microseconds: int, is_utc: bool) -> str:
    text = str(np.datetime64(microseconds, "us")).replace("T", " ").removesuffix(".000000")
    return f"{text}+00:00" if is_utc else text.removesuffix(" 00:00:00")


def coded_values(column: ColumnType) -> list[float] | list[str]:
    """The numbers or dates that stand for a missing value."""
    codes = list(column.reading.missing_values)
    if column.kind == "date":
        return [_time_text(int(one), column.is_utc) for one in codes]
    return codes


def split_of(tree: Tree, node: int, columns: Columns) -> Split:
    column, threshold = int(tree.feature[node]), float(tree.threshold[node])
    own, missing_left = columns.type_of(column), bool(tree.missing_left[node])
    levels = tuple(own.levels[level] for level in tree.named_levels(node))
    test: Test
    if own.kind == "ordered":
        # Unknown levels must go with the missing values, so the other side's levels are listed.
        n_left = int(max(threshold, -1)) + 1
        test = "not_in" if missing_left else "in"
        levels = own.levels[n_left:] if missing_left else own.levels[:n_left]
    elif threshold == -math.inf:
        test = "in" if levels else "missing"
    else:
        test = _THRESHOLD_TESTS.get(own.kind, "at_most")
    name, is_zero_one = columns.name_of(column), column in columns.zero_one
    return Split(column, name, own, test, missing_left, threshold, levels, is_zero_one)
