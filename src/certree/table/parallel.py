"""Applies a function to a table's columns in parallel."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Given = TypeVar("_Given")
_Made = TypeVar("_Made")

# With fewer rows, starting threads takes longer than they save.
_ROWS_WORTH_THREADS = 20_000


def by_column(
    work: Callable[[_Given], _Made], columns: Iterable[_Given], n_rows: int, n_threads: int
) -> Iterator[_Made]:
    if n_threads == 1 or n_rows < _ROWS_WORTH_THREADS:
        yield from map(work, columns)
        return
    with ThreadPoolExecutor(n_threads, "certree") as pool:
        yield from pool.map(work, columns)
