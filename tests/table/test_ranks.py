"""Ranks and groups, which are made for many columns at once, against those of single columns."""

import numpy as np
import pandas as pd
import pytest

from certree import OptimalTreeClassifier
from certree.model.columns import Columns, ColumnType
from certree.table import ranks
from certree.table.ranks import group_identical_rows, rank_table

NAN = np.nan
# Each column, whether it is a category, and its columns of ranks.
COLUMNS = [
    ([7, 7, 7, 7, 7, 7], False, [[0, 0, 0, 0, 0, 0]]),
    ([5, -2, 5, 5, -2, 5], False, [[1, 0, 1, 1, 0, 1]]),
    ([3, NAN, 1, 3, 1, NAN], False, [[1, 2, 0, 1, 0, 2], [2, 0, 1, 2, 1, 0]]),
    ([0.0, -0.0, 1, 1, 0, 1], False, [[0, 0, 1, 1, 0, 1]]),
    ([2, 0, 1, 2, 0, 1], True, [[2, 0, 1, 2, 0, 1], [2, 1, 0, 2, 1, 0]]),
    ([NAN, 4, 4, NAN, 4, 4], False, [[1, 0, 0, 1, 0, 0]]),
    ([3, 0, 0, 3, 3, 0], True, [[1, 0, 0, 1, 1, 0]]),
    ([NAN] * 6, False, [[0, 0, 0, 0, 0, 0]]),
    ([5, 4, 3, 2, 1, 0], True, [[5, 4, 3, 2, 1, 0]]),
    ([-1, 0, 1e-300, 0, 0, -1], False, [[0, 1, 2, 1, 1, 0]]),
]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("cells", [0, 12, 1000])
def test_the_size_of_the_blocks_changes_no_rank(cells, order, monkeypatch):
    monkeypatch.setattr(ranks, "_BLOCK_CELLS", cells)
    lines, are_categories, expected = zip(*COLUMNS, strict=True)
    types = dict.fromkeys(np.flatnonzero(are_categories).tolist(), ColumnType("category"))
    ranked = rank_table(np.array(np.transpose(lines), order=order), Columns(10, types=types), {})
    assert ranked.ranks.tolist() == [line for own in expected for line in own]
    assert ranked.source.tolist() == [at for at, own in enumerate(expected) for _ in own]
    assert ranked.source[ranked.by_level == 1].tolist() == [8]


@pytest.mark.parametrize(
    ("n_columns", "n_values"), [(1, 3), (62, 2), (63, 2), (200, 2), (9, 2**32)]
)
def test_groups_count_the_distinct_rows_in_order(n_columns, n_values):
    rng = np.random.default_rng(0)
    rows = rng.integers(n_values, size=(20, n_columns), dtype=np.uint32).repeat(5, axis=0)
    rows[np.arange(0, 100, 3), rng.integers(n_columns, size=34)] = n_values - 1
    expected = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    np.testing.assert_array_equal(group_identical_rows(np.ascontiguousarray(rows.T)), expected)


def test_booleans_beside_numbers_keep_their_type():
    X = pd.DataFrame({"age": [1, 2, 1, 2], "owns": [True, True, False, False], "debt": 0.5})
    model = OptimalTreeClassifier(1).fit(X, X["owns"])
    assert model.feature_types_ == ["number", "boolean", "number"]
    assert model.predict(X).tolist() == X["owns"].tolist()
    assert model.fit(X.to_numpy(bool), X["owns"]).feature_types_ == ["boolean"] * 3
