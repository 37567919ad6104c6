"""Time and memory of reading a CSV file as `certree fit` does, beside `pandas.read_csv`.

It writes its own seeded tables. Each reading runs in a fresh process, and its memory is what it
adds to the peak of the imports.
"""

import itertools
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Table, measured, peak_megabytes_of, run, seconds_of, take_turns

from certree.cli.reading.options import ReadOptions
from certree.cli.training_table import read_training_table

_PART_ROWS = 1_000_000


def table_of(kind: str, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((_PART_ROWS, 11)).round(4)).add_prefix("x")
    if kind == "mixed":
        table["x0"] = np.char.add(
            "C", np.arange(seed * _PART_ROWS, (seed + 1) * _PART_ROWS).astype(str)
        )
        for name, n_levels in {"x1": 4, "x2": 50, "x3": 2000}.items():
            table[name] = random.choice([f"level {one}" for one in range(n_levels)], _PART_ROWS)
        table["x4"] = pd.to_datetime(random.integers(10**9, 2 * 10**9, _PART_ROWS), unit="s")
        table["x5"] = random.integers(18, 99, _PART_ROWS)
        table[["x6", "x7"]] = table[["x6", "x7"]].mask(table[["x8", "x9"]].to_numpy() < 0.1)
    if kind == "money":
        table["x0"] = [f"${cents / 100:,.2f}" for cents in random.integers(10**7, size=_PART_ROWS)]
    return table.assign(y=random.choice(["no", "yes"], _PART_ROWS))


def write(path: Path, kind: str, millions: int) -> None:
    for part in range(millions):
        table_of(kind, part).to_csv(path, index=False, header=not part, mode="a")


def read(path: Path, reader: str) -> float:
    if reader == "pandas":
        return seconds_of(pd.read_csv, path)
    return seconds_of(lambda: read_training_table(path, ReadOptions(), targets=["y"]))


def stay_idle() -> None:
    """A process that runs this has only the memory of this script's imports."""


def main(
    *,
    millions: Sequence[int] = (1, 10),
    kinds: Sequence[str] = ("numbers", "mixed", "money"),
    rounds: int = 3,
) -> None:
    times = {"pandas, s": ".2f", "certree, s": ".2f", "Time, ratio": ".1f"}
    memory = {"pandas, MB": ".0f", "certree, MB": ".0f", "Memory, ratio": ".1f"}
    table = Table("Table", {"Rows": ""} | times | memory)
    idle = peak_megabytes_of(stay_idle)
    for kind, size in itertools.product(kinds, millions):
        with tempfile.TemporaryDirectory() as folder:
            measured(write, path := Path(folder, "table.csv"), kind, size)
            by_reader = take_turns(partial(measured, read, path), ("pandas", "certree"), rounds)
        (peer_seconds, peer_mb), (seconds, mb) = np.median(by_reader, axis=1) - [0, idle]
        timings = peer_seconds, seconds, seconds / peer_seconds
        table.add(kind, f"{size}e6", *timings, peer_mb, mb, mb / peer_mb)


if __name__ == "__main__":
    run(main, "pandas", "pyarrow")
