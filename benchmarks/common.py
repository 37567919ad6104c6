"""What the benchmarks share: data files, timing and the machine's description."""

import argparse
import multiprocessing
import platform
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.problems.objective_spec import chosen_kernel

Table = tuple[NDArray[np.float64], NDArray[np.intp]]
MOST_RUNS = 5
REGRESSION_TARGETS = {"qsar": 1, "fish": 1, "concrete-strength": 1, "enb2012": 2, "casp": 1}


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
    table = pd.read_csv(data / "classification" / f"{name}.csv.gz", float_precision="round_trip")
    labels = pd.factorize(table.pop(table.columns[-1]), sort=True)[0]
    return np.ascontiguousarray(table, dtype=np.float64), labels


def read_regression(data: Path, name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    cells = np.loadtxt(data / "regression" / f"{name}.csv.gz", delimiter=",", skiprows=1)
    features, targets = np.hsplit(cells, [-REGRESSION_TARGETS[name]])
    return np.ascontiguousarray(features), targets.squeeze().copy()


def median_seconds(work: Callable[[], object], budget: float = 5) -> float:
    """Wall time of up to `MOST_RUNS` runs, as many as start within the budget."""
    seconds: list[float] = []
    while len(seconds) < MOST_RUNS and sum(seconds) < budget:
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def timed_fit(make_model: Callable[[], Any], table: Table) -> tuple[float, int]:
    """Seconds, and training errors. Each fit is of a new model, made before the clock starts."""
    models = [make_model() for _ in range(MOST_RUNS)]
    unfitted = iter(models)
    seconds = median_seconds(lambda: next(unfitted).fit(*table))
    return seconds, int((models[0].predict(table[0]) != table[1]).sum())


def measured(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    """Its result and peak megabytes, in a fresh process. That inherits this one's peak, so call
    this before any large work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(work, *arguments).result()
        usage = pool.submit(resource.getrusage, resource.RUSAGE_SELF).result()
    return result, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def peak_megabytes_of(work: Callable[..., object], *arguments: object) -> float:
    return measured(work, *arguments)[1]


def print_machine(*packages: str) -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in ("certree", *packages))
    print(f"{versions}; {platform.machine()}, {chosen_kernel()} kernel\n")


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row(["---"] + ["---:"] * (len(titles) - 1))
