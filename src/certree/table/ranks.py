"""From feature values to the columns of ranks that searches work on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.tree import FEW_LEVELS
from certree.table.parallel import by_column

_SAMPLE_ROWS = 256
_FEW_ROWS = 2048  # are sorted sooner than sampled

# By number of levels: orders whose prefixes together give every two-way split of the levels.
_LEVEL_ORDERS = {
    1: ["0"],
    2: ["01"],
    3: ["012", "102"],
    4: ["0123", "2013", "1203"],
    5: ["01324", "12430", "23041", "34102", "40213"],
}


@dataclass(frozen=True)
class RankedTable:
    """A column of the table has as many rank columns as its splits need.

    A rank is 0 for the lowest value, 1 for the next distinct one, and so on.
    """

    ranks: NDArray[np.uint32]  # by rank column and row
    source: NDArray[np.int32]  # the table's column
    by_level: NDArray[np.uint8]  # whether a cut takes one rank, not all ranks up to it


def rank_table(values: NDArray[np.float64], columns: Columns, n_threads: int = 1) -> RankedTable:
    def ranked(source: int) -> list[tuple[NDArray[np.uint32], bool]]:
        return list(_rank_columns(values[:, source], columns.type_of(source).kind == "category"))

    made = list(by_column(ranked, range(values.shape[1]), len(values), n_threads))
    sources = np.arange(len(made), dtype=np.int32).repeat(list(map(len, made)))
    by_level = np.array([flag for own in made for _, flag in own], dtype=np.uint8)
    # Each column is let go once copied, so the table is never held twice.
    ranks, place = np.empty((len(sources), len(values)), dtype=np.uint32), len(sources)
    while made:
        for line, _ in reversed(made.pop()):
            ranks[place := place - 1] = line
    return RankedTable(ranks, sources, by_level)


def _rank_columns(
    column: NDArray[np.float64], is_category: bool
) -> Iterator[tuple[NDArray[np.uint32], bool]]:
    ranks, distinct = _ranks(np.ascontiguousarray(column))
    if not is_category:
        yield ranks, False
        if len(distinct) > 2 and np.isnan(distinct[-1]):
            yield (ranks + 1) % len(distinct), False  # with missing values lowest, not highest
    elif len(distinct) > FEW_LEVELS:
        yield ranks, True
    else:
        for order in _LEVEL_ORDERS[len(distinct)]:
            yield np.argsort(list(order)).astype(np.uint32)[ranks], False


def _ranks(column: NDArray[np.float64]) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """Returns each row's rank, and the sorted distinct values with NaN last."""
    # Sorting is many times slower where values repeat, and hashing where they do not.
    sample = column[:: 1 + len(column) // _SAMPLE_ROWS]
    if len(column) < _FEW_ROWS or len(np.unique(sample)) > 0.9 * len(sample):
        distinct, ranks = np.unique(column, return_inverse=True)
    else:
        ranks, distinct = pd.factorize(column, sort=True, use_na_sentinel=False)
    return ranks.astype(np.uint32), distinct


def rows_by_rank(ranks: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Returns the rows of each column sorted by rank. Rows of equal rank keep their order."""
    order, rows = np.empty_like(ranks), np.arange(ranks.shape[1], dtype=np.uint64)
    for line, column in zip(order, ranks, strict=True):
        # The key is rank * 2^32 + row, which sorts faster than a stable argsort.
        line[:] = np.sort(column.astype(np.uint64) << 32 | rows)
    return order


def group_identical_rows(ranks: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Numbers the rows from 0 without gaps, so that only identical rows share a number."""
    n_rows = ranks.shape[1]
    key = np.zeros(n_rows, dtype=np.int64)
    key_range = 1
    for column in ranks:
        n_values = int(column.max()) + 1
        if n_values == n_rows and np.bincount(column).all():
            return np.arange(n_rows, dtype=np.int64)
        if key_range * n_values >= 2**63:
            distinct, key = np.unique(key, return_inverse=True)
            key_range = len(distinct)
            if key_range == n_rows:
                return key
        key = key * n_values + column
        key_range *= n_values
    return np.unique(key, return_inverse=True)[1]
