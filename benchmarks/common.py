"""What the benchmarks share: data files, timing and the machine's description."""

import argparse
import platform
import statistics
import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.exact.problem import chosen_kernel

Table = tuple[NDArray[np.float64], NDArray[np.intp]]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    return parser


def train_sets(data: Path) -> list[str]:
    files = sorted((data / "classification").glob("*-train.csv.gz"))
    if not files:
        raise SystemExit(f"{data / 'classification'} holds no *-train.csv.gz files")
    return [file.name.removesuffix(".csv.gz") for file in files]


def read_set(data: Path, name: str) -> Table:
    cells = np.loadtxt(data / "classification" / f"{name}.csv.gz", delimiter=",", skiprows=1)
    return np.ascontiguousarray(cells[:, :-1]), np.unique(cells[:, -1], return_inverse=True)[1]


def timed_fit(make_model: Callable[[], Any], table: Table) -> tuple[float, int]:
    """Median wall seconds of up to five fits, as many as start in 5 s, and training errors."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 5:
        model = make_model()
        started = time.perf_counter()
        model.fit(*table)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), int((model.predict(table[0]) != table[1]).sum())


def print_machine(*packages: str) -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in ("certree", *packages))
    print(f"{versions}; {platform.machine()}, {chosen_kernel()} kernel\n")


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row(["---"] + ["---:"] * (len(titles) - 1))
