"""Time and memory of reading a CSV file as `certree fit` does, beside `pandas.read_csv`.

It writes its own seeded tables. Each reading runs in a fresh process, and its memory is what it
adds to the peak of the imports.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import measured, print_header, print_machine, print_row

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


def read(reader: str, path: Path) -> float:
    started = time.perf_counter()
    if reader == "pandas":
        pd.read_csv(path)
    elif reader == "certree":
        read_training_table(path, ReadOptions(), targets=["y"])
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--kinds", nargs="+", default=["numbers", "mixed", "money"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    print_machine("pandas", "pyarrow")
    print_header(
        "Table", "Rows", "pandas, s", "certree, s", "Ratio", "pandas, MB", "certree, MB", "Ratio"
    )
    _, idle = measured(read, "neither", Path())
    for kind in arguments.kinds:
        for millions in arguments.millions:
            with tempfile.TemporaryDirectory() as folder:
                measured(write, path := Path(folder, "table.csv"), kind, millions)
                rounds = [
                    [measured(read, reader, path) for reader in ("pandas", "certree")]
                    for _ in range(arguments.rounds)
                ]
            cells = []
            for figure, base, digits in ((0, 0, 2), (1, idle, 0)):
                theirs, ours = (
                    statistics.median(one[reader][figure] for one in rounds) - base
                    for reader in (0, 1)
                )
                cells += [f"{theirs:.{digits}f}", f"{ours:.{digits}f}", f"{ours / theirs:.1f}"]
            print_row([kind, f"{millions}e6", *cells])


if __name__ == "__main__":
    main()
