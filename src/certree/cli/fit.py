"""`certree fit`."""

import json
import warnings
from pathlib import Path
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from certree import OptimalTreeClassifier
from certree.cli.output import describe, note
from certree.cli.reading import TrainingTable


def fit_and_report(
    table: TrainingTable, parameters: dict[str, Any], out: Path | None, as_json: bool
) -> None:
    model = OptimalTreeClassifier(**parameters)
    # Someone who watches can act on the notes at once; for a script, a refusal stays one line.
    early, late = (table.notes, []) if parameters["verbose"] else ([], table.notes)
    _tell(early)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the report says the same
            model.fit(table.features, table.labels)
    except KeyboardInterrupt:
        if hasattr(model, "result_"):
            _tell(late)
            _report(model, len(table.labels), out, as_json)
        raise
    _tell(late)
    _report(model, len(table.labels), out, as_json)


def _tell(notes: list[str]) -> None:
    for line in notes:
        note(line)


def _report(model: OptimalTreeClassifier, rows: int, out: Path | None, as_json: bool) -> None:
    # A failure to save must not cost the printed tree, nor a closed pipe the saved one.
    try:
        if out is not None:
            model.save(out)
    finally:
        fields = ("objective", "lower_bound", "gap", "status", "seconds")
        summary = {name: getattr(model.result_, name) for name in fields} | {"rows": rows}
        print(json.dumps(summary) if as_json else describe(model))
