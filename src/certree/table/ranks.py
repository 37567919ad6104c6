"""From feature values to the columns of ranks that searches work on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.model.columns import Columns, ColumnType
from certree.model.tree import FEW_LEVELS
from certree.table.level_orders import NO_POOL, LevelOrder
from certree.table.parallel import by_column

Cut = tuple[int, int]  # a rank column and a rank
Orders = Mapping[int, Sequence[LevelOrder]]  # by column

_SAMPLE_ROWS = 256
_FEW_ROWS = 2048  # are sorted sooner than sampled
# Short columns are ranked in blocks of about this many cells, which share the cost of each call.
_BLOCK_CELLS = 2**15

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
    pool_rank: NDArray[np.int32]  # in an order of levels, the rank of those that are pooled

    def goes_left(self, rows: NDArray[np.integer], cut: Cut) -> NDArray[np.bool_]:
        column, rank = cut
        ranks = self.ranks[column].take(rows)
        return np.asarray(ranks == rank if self.by_level[column] else ranks <= rank)

    def only(self, is_kept: NDArray[np.bool_]) -> "RankedTable":
        """A search needs a column, so if none is kept, it gets one that has no cut."""
        places = np.flatnonzero(is_kept) if is_kept.any() else [0]
        ranks, *others = (part[places] for part in vars(self).values())
        return RankedTable(ranks if is_kept.any() else np.zeros_like(ranks), *others)

    def with_tests(self, source: int, goes_left: NDArray[np.bool_]) -> "RankedTable":
        """Puts a column with one cut, for each line, after the source's other rank columns."""
        at = np.full(len(goes_left), self.source.searchsorted(source, "right"))
        added: Iterator[Any] = zip(
            vars(self).values(), (~goes_left, source, 0, NO_POOL), strict=True
        )
        return RankedTable(*(np.insert(part, at, new, axis=0) for part, new in added))


def rank_table(
    values: NDArray[np.float64], columns: Columns, orders: Orders, n_threads: int = 1
) -> RankedTable:
    n_rows, n_columns = values.shape
    width = 1 + _BLOCK_CELLS // n_rows

    def ranked(first: int) -> RankedTable:
        lines = np.ascontiguousarray(values.T[first : first + width])
        return _rank_block(lines, first, columns, orders)

    blocks = list(by_column(ranked, range(0, n_columns, width), n_rows, n_threads))
    sources = np.concatenate([block.source for block in blocks])
    by_level = np.concatenate([block.by_level for block in blocks])
    pool_rank = np.concatenate([block.pool_rank for block in blocks])
    # Each block is let go once copied, so the table is never held twice.
    ranks, end = np.empty((len(sources), n_rows), dtype=np.uint32), len(sources)
    while blocks:
        lines = blocks.pop().ranks
        ranks[end - len(lines) : end] = lines
        end -= len(lines)
    return RankedTable(ranks, sources, by_level, pool_rank)


def _rank_block(
    lines: NDArray[np.float64], first: int, columns: Columns, orders: Orders
) -> RankedTable:
    """`lines` has a line for each of the table's columns from `first` on."""
    # A column of one or two values, of whatever kind, is ranked by a comparison with its lowest.
    # One with a missing value has NaN for its extremes, so all its values count as between them.
    is_higher = lines != lines.min(axis=1, keepdims=True)
    has_between = (is_higher & (lines != lines.max(axis=1, keepdims=True))).any(axis=1)
    others, counts = {}, np.ones(len(lines), dtype=np.intp)
    for place in has_between.nonzero()[0].tolist():
        own = columns.type_of(first + place)
        others[place] = [(*made, NO_POOL) for made in _rank_columns(lines[place], own)]
        others[place] += [(line, False, pool) for line, pool in orders.get(first + place, ())]
        counts[place] = len(others[place])

    places = np.arange(len(lines), dtype=np.int32).repeat(counts)
    ranks, by_level = is_higher[places].astype(np.uint32), np.zeros(len(places), dtype=np.uint8)
    pool_rank = np.full(len(places), NO_POOL, dtype=np.int32)
    starts = (counts.cumsum() - counts).tolist()
    for place, made in others.items():
        for at, rank_column in enumerate(made, starts[place]):
            ranks[at], by_level[at], pool_rank[at] = rank_column
    return RankedTable(ranks, places + first, by_level, pool_rank)


def _rank_columns(
    column: NDArray[np.float64], own: ColumnType
) -> Iterator[tuple[NDArray[np.uint32], bool]]:
    ranks = _ranks(column)
    highest_row = ranks.argmax()
    n_distinct = int(ranks[highest_row]) + 1
    if own.kind != "category":
        has_missing = np.isnan(column[highest_row])
        if not has_missing or own.missing_as != "lowest":
            yield ranks, False
        if has_missing and (own.missing_as == "lowest" if own.missing_as else n_distinct > 2):
            yield (ranks + 1) % n_distinct, False  # with missing values lowest, not highest
    elif n_distinct > FEW_LEVELS:
        yield ranks, True
    else:
        for order in _LEVEL_ORDERS[n_distinct]:
            yield np.argsort(list(order)).astype(np.uint32)[ranks], False


def _ranks(column: NDArray[np.float64]) -> NDArray[np.uint32]:
    """Returns each row's rank. The missing values share the highest."""
    # Sorting is many times slower where values repeat, and hashing where they do not.
    sample = column[:: 1 + len(column) // _SAMPLE_ROWS]
    if len(column) >= _FEW_ROWS and len(np.unique(sample)) <= 0.9 * len(sample):
        return pd.factorize(column, sort=True, use_na_sentinel=False)[0].astype(np.uint32)
    # This is `np.unique` without the copies that add half to its time.
    order = column.argsort()
    ordered, ranks = column[order], np.zeros(len(column), dtype=np.uint32)
    rises = (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1])
    ranks[order[1:]] = rises.cumsum(dtype=np.uint32)
    return ranks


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
    sizes = [highest + 1 for highest in ranks.max(axis=1).tolist()]
    groups, n_groups, start = np.zeros(n_rows, dtype=np.int64), 1, 0
    while start < len(sizes) and n_groups < n_rows:
        # A row's key has its group, and then its ranks in as many more columns as fit, as digits.
        end, span = start, 1
        while end < len(sizes) and n_groups * span * sizes[end] < 2**63:
            if sizes[end] == n_rows and np.bincount(ranks[end]).all():
                return np.arange(n_rows, dtype=np.int64)
            end, span = end + 1, span * sizes[end]
        place_values = span // np.cumprod(sizes[start:end], dtype=np.int64)
        groups *= span
        groups += np.einsum("c,cr->r", place_values, ranks[start:end])
        distinct, groups = np.unique(groups, return_inverse=True)
        n_groups, start = len(distinct), end
    return groups
