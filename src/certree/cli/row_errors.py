"""Errors about a row, in terms of the file that it came from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from certree.errors import RowError

# From a row's position among those that were read, to its file and its number there.
Locate = Callable[[int], str]


@contextmanager
def located(locate: Locate, rows: Any = None) -> Iterator[None]:
    """`rows` has the positions of the rows that the model is given, unless it is given all."""
    try:
        yield
    except RowError as error:
        place = locate(error.row if rows is None else int(rows[error.row]))
        raise ValueError(f"{place}: {error.complaint}") from None
