"""What the user can say about a file that the file leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    has_header: bool = True
    sheet: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    missing: Sequence[str] = ()
    keep_case: Sequence[str] = ()  # these two name columns
    ignore_case: Sequence[str] = ()
    total_row: Literal["keep", "skip"] | None = None
    blank_rows: Literal["keep", "skip"] | None = None  # training rows are never blank
