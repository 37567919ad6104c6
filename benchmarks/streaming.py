"""Time and peak memory of `certree predict` as its file grows.

It writes the seeded mixed table of `reading.py`, and a model of depth 6 that is fitted to some of
its rows. Each prediction runs in a fresh process, and its peak includes the imports.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import Table, measured, run, seconds_of
from reading import table_of, write

import certree
from certree.cli.predict import predict_file
from certree.cli.reading.options import ReadOptions

_WAYS = {"prediction": ([], []), "every column": (["proba", "leaf", "rule", "reasons"], ["x0"])}


def fit(path: Path) -> None:
    rows = table_of("mixed", 0).head(20_000).drop(columns=["x0", "x3", "y"])
    ranks = rows.rank(pct=True).fillna(1)
    y = ranks[["x1", "x4", "x5", "x6", "x8", "x9"]].sum(axis=1) > 3
    certree.DilemmaTreeClassifier(6, max_iterations=0).fit(rows, y).save(path)


def predict(model: Path, data: Path, way: str) -> float:
    out = data.with_name("predictions.csv")
    return seconds_of(predict_file, certree.load(model), data, out, ReadOptions(), *_WAYS[way])


def main(*, millions: Sequence[int] = (1, 10)) -> None:
    table = Table("Output", {"Rows": "", "File, MB": ".0f", "Seconds": ".1f", "Peak, MB": ".0f"})
    for size in millions:
        with tempfile.TemporaryDirectory() as folder:
            measured(fit, model := Path(folder, "model.json"))
            measured(write, data := Path(folder, "table.csv"), "mixed", size)
            for way in _WAYS:
                figures = measured(predict, model, data, way)
                table.add(way, f"{size}e6", data.stat().st_size / 1e6, *figures)


if __name__ == "__main__":
    run(main, "pandas", "pyarrow")
