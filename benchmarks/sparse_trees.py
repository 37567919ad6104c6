"""Trees of any depth under a penalty, beside imodels' FastSmallTreeClassifier, one thread each.

imodels charges the penalty for each leaf and certree for each split. The table counts leaves for
both, so certree's objective and bound are its own plus one penalty.
"""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import DataSet, Table, chosen_sets, median_seconds, quiet_fit, read_set, run

from certree import OptimalTreeClassifier

# Each set's folder and penalty.
PROBLEMS = {
    "vote": ("binary", 0.01),
    "primary-tumor": ("binary", 0.01),
    "hypothyroid": ("binary", 0.005),
    "anneal": ("binary", 0.02),
    "compas": ("risk", 0.005),
    "contraceptive": ("classification", 0.01),
    "banknote": ("classification", 0.01),
    "raisin-train": ("classification", 0.01),
}
FORMATS = {"objective": ".5f", "bound": ".5f", "status": "", "s": ".3g"}


class Found(NamedTuple):
    objective: float
    bound: float
    status: str
    seconds: float


def read_problem(data: Path, name: str, folder: str) -> DataSet:
    if name != "compas":
        return read_set(data, name, folder)
    table = pd.read_csv(data / folder / "compas.csv.gz").drop(columns=["race", "c_charge_desc"])
    labels = table.pop("two_year_recid").to_numpy()
    # The peer takes only numbers. Each column of text has two levels, so this changes no split.
    return np.ascontiguousarray(pd.get_dummies(table, drop_first=True), dtype=np.float64), labels


def timed(make_model: Callable[[], Any], data_set: DataSet) -> tuple[Any, float]:
    """The first fitted model, and the time by `median_seconds`."""
    models = []
    seconds = median_seconds(lambda: models.append(quiet_fit(make_model(), data_set)))
    return models[0], seconds


def own_fit(data_set: DataSet, penalty: float, limit: float) -> Found:
    make_model = partial(OptimalTreeClassifier, None, complexity_cost=penalty, time_limit=limit)
    model, seconds = timed(make_model, data_set)
    result = model.result_
    return Found(result.objective + penalty, result.lower_bound + penalty, result.status, seconds)


def peer_fit(data_set: DataSet, penalty: float, limit: float) -> Found:
    from imodels import FastSmallTreeClassifier

    make_model = partial(FastSmallTreeClassifier, regularization=penalty)
    # numba compiles each function at its first call, so a brief fit of the table goes first.
    quiet_fit(make_model(time_limit=1), data_set)
    model, seconds = timed(partial(make_model, time_limit=limit), data_set)
    status = "optimal" if model.optimal_ else f"{model.stop_reason_}_limit"
    return Found(model.objective_, model.lowerbound_, status, seconds)


def main(data: Path, *names: str, time_limit: float = 60, skip_peer: bool = False) -> None:
    fits = {"certree": own_fit} | ({} if skip_peer else {"imodels": peer_fit})
    columns = {f"{who}, {what}": form for who in fits for what, form in FORMATS.items()}
    table = Table("Set", {"Penalty": "g"} | columns)
    for name in chosen_sets(PROBLEMS, names):
        folder, penalty = PROBLEMS[name]
        data_set = read_problem(data, name, folder)
        found = [fit(data_set, penalty, time_limit) for fit in fits.values()]
        table.add(name, penalty, *(cell for one in found for cell in one))
        # A proof's bound is its objective, so this also requires two proofs to agree.
        best, bound = min(one.objective for one in found), max(one.bound for one in found)
        if best < bound and not math.isclose(best, bound, rel_tol=1e-9):
            raise SystemExit(f"{name}: a tree's objective {best} is below the bound {bound}")


if __name__ == "__main__":
    run(main, "imodels", "numba")
