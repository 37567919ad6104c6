"""Times `predict` on a million rows beside scikit-learn, and the start of the command."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Table, median_seconds, run

from certree import ConstrainedTreeRegressor, DilemmaTreeClassifier, OptimalTreeClassifier

N_ROWS, N_TRAINING_ROWS, N_COLUMNS = 1_000_000, 5_000, 20


def tables() -> dict[str, object]:
    values = np.random.default_rng(0).normal(size=(N_ROWS, N_COLUMNS))
    frame = pd.DataFrame(values).add_prefix("x")
    mixed = frame.assign(**{name: (100 * frame[name]).astype(int) for name in frame.columns[::2]})
    return {
        "float64 array": values,
        "float32 array": values.astype(np.float32),
        "Frame of floats": frame,
        "Frame, half integers": mixed,
    }


def main() -> None:
    models = {
        "Classes, depth 2": OptimalTreeClassifier(2),
        "Classes, depth 8": DilemmaTreeClassifier(8, max_iterations=1),
        "Regression, depth 16": ConstrainedTreeRegressor(max_depth=16),
    }
    table = Table("Input", list(models))
    for name, rows in tables().items():
        training = rows[:N_TRAINING_ROWS]
        scores = (np.asarray(training) / np.asarray(training).std(axis=0)).sum(axis=1)
        cells = []
        for model in models.values():
            model.fit(
                training, scores if isinstance(model, ConstrainedTreeRegressor) else scores > 0
            )
            both = model, model.to_sklearn()
            ours, theirs = (median_seconds(one.predict, rows) for one in both)
            cells.append(f"{theirs / ours:.2f} ({1000 * ours:.0f} ms)")
        table.add(name, *cells)

    call = partial(subprocess.run, check=True, capture_output=True)
    ours = median_seconds(call, [Path(sys.executable).with_name("certree"), "--help"])
    theirs = median_seconds(call, [sys.executable, "-c", "import sklearn"], budget=20)
    print(f"\ncertree --help: {ours:.2f} s, {ours / theirs:.2f} of importing scikit-learn")


if __name__ == "__main__":
    run(main, "scikit-learn")
