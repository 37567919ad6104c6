"""What the benchmarks share: the command line, data, timing, peak memory and tables.

A script defines `main` and hands it to `run`. This module imports certree and its peers only
inside functions, so that a process's peak memory includes just the library that it measures.
"""

import argparse
import inspect
import multiprocessing
import platform
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

T = TypeVar("T")
DataSet = tuple[NDArray[np.float64], NDArray[np.intp]]
MOST_RUNS = 5
# How many of each regression set's last columns are targets.
REGRESSION_TARGETS = {"qsar": 1, "fish": 1, "concrete-strength": 1, "enb2012": 2, "casp": 1}
_HELP = {"data": "the folder that holds the data sets"}


def run(main: Callable[..., None], *packages: str) -> None:
    """Prints the versions of certree and `packages`, and calls `main` with the command line.

    The signature of `main` is the command line. A parameter with no default is a positional
    argument, and `*names` takes any further ones. A keyword-only parameter is a flag: a switch if
    it is a `bool`, and a flag with several values if it is a `Sequence`.
    """
    from certree.problems.objective_spec import chosen_kernel

    parser = argparse.ArgumentParser(description=sys.modules[main.__module__].__doc__)
    parameters = inspect.signature(main).parameters.values()
    for parameter in parameters:
        name, kind = parameter.name, parameter.annotation
        flag = "--" + name.replace("_", "-")
        if parameter.kind is parameter.VAR_POSITIONAL:
            parser.add_argument(name, type=kind, nargs="*")
        elif parameter.kind is not parameter.KEYWORD_ONLY:
            parser.add_argument(name, type=kind, nargs=1, help=_HELP.get(name))
        elif kind is bool:
            parser.add_argument(flag, action="store_true")
        elif get_args(kind):
            parser.add_argument(flag, type=get_args(kind)[0], nargs="+", default=parameter.default)
        else:
            parser.add_argument(flag, type=kind, default=parameter.default)
    flags = vars(parser.parse_args())
    names = [one.name for one in parameters if one.kind is not one.KEYWORD_ONLY]
    positional = [value for name in names for value in flags.pop(name)]

    versions = ", ".join(f"{name} {version(name)}" for name in ("certree", *packages))
    print(f"{versions}; {platform.machine()}, {chosen_kernel()} kernel")
    main(*positional, **flags)


def train_sets(data: Path) -> list[str]:
    files = sorted((data / "classification").glob("*-train.csv.gz"))
    if not files:
        raise SystemExit(f"{data / 'classification'} holds no *-train.csv.gz files")
    return [file.name.removesuffix(".csv.gz") for file in files]


def chosen_sets(known: Iterable[str], asked: Sequence[str]) -> list[str]:
    """The sets that the command line names, or else all that are known."""
    known = list(known)
    if unknown := [name for name in asked if name not in known]:
        raise SystemExit(f"{unknown[0]} is not one of the sets {', '.join(known)}")
    return list(asked) or known


def read_set(data: Path, name: str, folder: str = "classification") -> DataSet:
    table = pd.read_csv(data / folder / f"{name}.csv.gz", float_precision="round_trip")
    labels = pd.factorize(table.pop(table.columns[-1]), sort=True)[0]
    return np.ascontiguousarray(table, dtype=np.float64), labels


def read_regression(data: Path, name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    cells = np.loadtxt(data / "regression" / f"{name}.csv.gz", delimiter=",", skiprows=1)
    features, targets = np.hsplit(cells, [-REGRESSION_TARGETS[name]])
    return np.ascontiguousarray(features), targets.squeeze().copy()


def count_errors(model: Any, data_set: DataSet) -> int:
    X, y = data_set
    return int((model.predict(X) != y).sum())


def quiet_fit(model: T, data_set: DataSet, **more: Any) -> T:
    """Fits without the warning of a search that reaches its time limit."""
    with warnings.catch_warnings(action="ignore"):
        return model.fit(*data_set, **more)


def require_agreement(name: str, optima: Iterable[float]) -> None:
    """Ends the benchmark if runs that must find the same optimum do not."""
    if len(distinct := set(optima)) > 1:
        raise SystemExit(f"{name}: the optima differ: {sorted(distinct)}")


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def median_seconds(work: Callable[..., object], *arguments: object, budget: float = 5) -> float:
    """The median wall time of up to `MOST_RUNS` runs, as many as start within `budget` seconds."""
    seconds: list[float] = []
    while len(seconds) < MOST_RUNS and sum(seconds) < budget:
        seconds.append(seconds_of(work, *arguments))
    return median(seconds)


class Fit(NamedTuple):
    seconds: float
    errors: int


def timed_fit(make_model: Callable[[], Any], data_set: DataSet) -> Fit:
    """Times by `median_seconds`. Each fit is of a new model, made before the clock starts."""
    models = [make_model() for _ in range(MOST_RUNS)]
    unfitted = iter(models)
    seconds = median_seconds(lambda: next(unfitted).fit(*data_set))
    return Fit(seconds, count_errors(models[0], data_set))


class Proof(NamedTuple):
    seconds: float
    optimum: float


def timed_proof(data_set: DataSet, depth: int, sample_weight: Any = None, **options: Any) -> Proof:
    """Times one fit of the optimal classifier, with no time limit."""
    from certree import OptimalTreeClassifier

    model = OptimalTreeClassifier(depth, time_limit=None, **options)
    return Proof(seconds_of(model.fit, *data_set, sample_weight), model.result_.objective)


def take_turns(measure: Callable[[Any], T], ways: Iterable[Any], rounds: int) -> list[list[T]]:
    """Measures each way once in every round, and returns a list of results for each way.

    Taking turns spreads the machine's noise evenly over the ways.
    """
    results = [(way, []) for way in ways]
    for _ in range(rounds):
        for way, so_far in results:
            so_far.append(measure(way))
    return [so_far for _, so_far in results]


def ratios_by_round(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(numerators, denominators, strict=True)]


def beside_the_first(proofs_by_way: Sequence[Sequence[Proof]]) -> list[float]:
    """The first way's median seconds, then each other way's median as a multiple of that."""
    first, *others = (median(proof.seconds for proof in proofs) for proofs in proofs_by_way)
    return [first, *(seconds / first for seconds in others)]


def measured(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """Runs `work` in a fresh process, and returns its result and peak megabytes.

    The new process inherits the peak of this one, so call this before any large work.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(work, *arguments).result()
        usage = pool.submit(resource.getrusage, resource.RUSAGE_SELF).result()
    return result, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def peak_megabytes_of(work: Callable[..., object], *arguments: object) -> float:
    return measured(work, *arguments)[1]


def pycontree_fit(read: Callable[[], DataSet], depth: int, limit: float) -> Fit | None:
    """Times one fit in a process of its own, or returns None if it takes over `limit` seconds."""
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    peer = context.Process(target=_send_pycontree_fit, args=(read, depth, outbox))
    peer.start()
    outbox.close()
    try:
        inbox.recv()
        return inbox.recv() if inbox.poll(limit) else None
    finally:
        peer.kill()
        peer.join()


def _send_pycontree_fit(read: Callable[[], DataSet], depth: int, outbox: Connection) -> None:
    from pycontree import ConTree

    data_set, model = read(), ConTree(max_depth=depth, time_limit=10**6)
    outbox.send("begun")
    outbox.send(Fit(seconds_of(model.fit, *data_set), count_errors(model, data_set)))


class Table:
    """A Markdown table that prints each row as it comes.

    `columns` maps each title to the format of its numbers. Text in a cell is printed as it is.
    """

    def __init__(self, first_title: str, columns: Mapping[str, str] | Iterable[str]) -> None:
        self._formats = columns if isinstance(columns, Mapping) else dict.fromkeys(columns, "")
        self._rows: list[dict[str, Any]] = []
        print()
        self._print([first_title, *self._formats])
        self._print(["---"] + ["---:"] * len(self._formats))

    def add(self, name: object, *cells: object) -> None:
        row = dict(zip(self._formats, cells, strict=True))
        self._rows.append(row)
        texts = [
            cell if isinstance(cell, str) else format(cell, self._formats[title])
            for title, cell in row.items()
        ]
        self._print([str(name), *texts])

    def column(self, title: str) -> list[Any]:
        return [row[title] for row in self._rows]

    def add_geometric_means(self, *titles: str) -> None:
        """Adds a row with the mean of each of these columns, unless the table is empty."""
        if self._rows:
            means = {title: geometric_mean(self.column(title)) for title in titles}
            self.add("Geometric mean", *(means.get(title, "") for title in self._formats))

    @staticmethod
    def _print(texts: Iterable[str]) -> None:
        print("| " + " | ".join(texts) + " |", flush=True)
