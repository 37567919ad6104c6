"""One seeded table of plain Python values, as each library would hold it."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

GRADES = ["poor", "fair", "good", "fine", "superb", "ace"]
BINS = pd.IntervalIndex.from_breaks([0, 10, 20, 50])
DAYS = [dt.date(2024, 1, day) for day in (1, 2, 3, 9)]
MOMENTS = [dt.datetime(2024, 3, 31, hour, tzinfo=dt.UTC) for hour in (0, 1, 2, 23)]
OSLO = "Europe/Oslo"

# name: (its values, and its type in pandas, polars and Arrow)
COLUMNS = {
    "real": ([-2.5, 0.1, 0.3, 0.30000001, 1e-300, 1e300], "float64", pl.Float64, pa.float64()),
    "epoch": ([1_700_000_000 + step for step in (0, 1, 5, 70)], "Int64", pl.Int64, pa.int64()),
    "wide": ([-(2**62), 7, 2**60 + 1, 2**61 + 1], "Int64", pl.Int128, pa.int64()),
    "flag": ([False, True], "boolean", pl.Boolean, pa.bool_()),
    "text": (["01", "1", "1.0", "NA", "é", "it's", " a"], object, pl.String, pa.large_string()),
    "level": (["n", "e", "s"], "category", pl.Categorical, pa.dictionary(pa.int8(), pa.string())),
    "grade": (GRADES, pd.CategoricalDtype(GRADES, True), pl.Enum(GRADES), None),
    "bin": (list(BINS), pd.CategoricalDtype(BINS, True), pl.Enum(list(map(str, BINS))), None),
    "day": ([*DAYS, dt.date(9999, 12, 31)], "datetime64[s]", pl.Date, pa.date32()),
    "time": (MOMENTS, "datetime64[ns, UTC]", pl.Datetime("us", OSLO), pa.timestamp("s", OSLO)),
    "code": ([-1, 20, 2**24 + 1, 2**24, 2**53 - 1], "Int64", pl.Int64, pa.int64()),
    "day code": (DAYS, object, pl.Date, pa.date32()),
    "time code": (
        MOMENTS,
        "datetime64[ns, UTC]",
        pl.Datetime("ns", OSLO),
        pa.timestamp("ms", OSLO),
    ),
}


def random_cells(random, names, n_rows):
    """By column, with None for a missing value."""
    cells = {}
    for name in names:
        values = [*COLUMNS[name][0], *[None] * random.integers(2)]
        cells[name] = [values[place] for place in random.integers(len(values), size=n_rows)]
    return cells


def as_pandas(cells):
    return pd.DataFrame({name: pd.Series(cells[name], dtype=COLUMNS[name][1]) for name in cells})


def _as_text_if_bin(cell):
    return str(cell) if isinstance(cell, pd.Interval) else cell


def as_polars(cells):
    return pl.DataFrame(
        [
            pl.Series(name, list(map(_as_text_if_bin, cells[name])), COLUMNS[name][2])
            for name in cells
        ]
    )


def as_arrow(cells):
    """In two chunks."""

    def array(name, part):
        values, *_, arrow_type = COLUMNS[name]
        if arrow_type is not None:
            return pa.array(part, arrow_type)
        places = pa.array(
            [None if cell is None else values.index(cell) for cell in part], pa.int8()
        )
        return pa.DictionaryArray.from_arrays(places, list(map(str, values)), ordered=True)

    return pa.table(
        {
            name: pa.chunked_array([array(name, column[:3]), array(name, column[3:])])
            for name, column in cells.items()
        }
    )


def as_pandas_on_arrow(cells):
    return as_arrow(cells).to_pandas(types_mapper=pd.ArrowDtype)


def as_rows(cells):
    """With the moments in another zone."""

    def moved(cell):
        return cell.astimezone(ZoneInfo("Asia/Tokyo")) if isinstance(cell, dt.datetime) else cell

    return [list(map(moved, row)) for row in zip(*cells.values(), strict=True)]


def as_masked_array(cells):
    """Each masked cell hides a value of its column."""
    rows = np.array(as_rows(cells), dtype=object)
    mask = pd.isna(rows)
    hidden = np.array([COLUMNS[name][0][0] for name in cells], dtype=object)
    return np.ma.array(np.where(mask, hidden, rows), mask=mask)


FRAMES = [as_pandas, as_polars, as_arrow, as_pandas_on_arrow]
