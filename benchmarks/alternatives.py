"""Column prices beside separate fits, and five alternatives beside one fit, at depth 3."""

from pathlib import Path
from typing import Any

import pandas as pd
from harness import Table, measured, median_seconds, read_set, require_agreement, run
from requirements import TARGETS, read

from certree import OptimalTreeClassifier
from certree.inspection import alternatives, column_prices

SETS = ["hmeq", "compas", "fault-train", "htru-train", "page-train", "rice-train", "segment-train"]


def table_of(data: Path, name: str) -> tuple[pd.DataFrame, Any]:
    if name in TARGETS:
        return read(data, name)[:2]
    X, y = read_set(data, name)
    return pd.DataFrame(X).add_prefix("x"), y


def estimator(loss: str) -> OptimalTreeClassifier:
    return OptimalTreeClassifier(3, loss=loss, time_limit=None)


def separate_fits(X: pd.DataFrame, y: Any, loss: str) -> dict[str, float]:
    used = X.columns[estimator(loss).fit(X, y).used_features_]
    return {one: estimator(loss).fit(X.drop(columns=one), y).result_.objective for one in used}


def one_fit(data: Path, name: str, loss: str) -> float:
    X, y = table_of(data, name)
    return median_seconds(lambda: estimator(loss).fit(X, y))


def five_alternatives(data: Path, name: str, loss: str) -> float:
    return median_seconds(alternatives, estimator(loss), *table_of(data, name))


def prices_over_fits(data: Path, name: str, loss: str) -> tuple[int, float]:
    X, y = table_of(data, name)
    found: dict[str, Any] = {}
    apart = median_seconds(lambda: found.update(apart=separate_fits(X, y, loss)))
    together = median_seconds(lambda: found.update(together=column_prices(estimator(loss), X, y)))
    for column in found["apart"].keys() & found["together"].index:
        optima = found["apart"][column], found["together"].loc[column, "objective"]
        require_agreement(f"{name} without {column}", [round(one, 9) for one in optima])
    return len(found["together"]), together / apart


def main(data: Path, *names: str, loss: str = "misclassification") -> None:
    ratios = ["Prices / separate fits", "Alternatives / fit", "Their memory / fit's"]
    table = Table("Set", {"Fit, s": ".3g", "Columns": ""} | dict.fromkeys(ratios, ".2f"))
    for name in names or SETS:
        seconds, megabytes = measured(one_fit, data, name, loss)
        own_seconds, own_megabytes = measured(five_alternatives, data, name, loss)
        prices = measured(prices_over_fits, data, name, loss)[0]
        table.add(name, seconds, *prices, own_seconds / seconds, own_megabytes / megabytes)
    table.add_geometric_means(*ratios)


if __name__ == "__main__":
    run(main)
