"""`certree fit`."""

import json
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from certree import OptimalTreeClassifier
from certree.cli.cells import read_features, read_labels
from certree.cli.output import describe, note
from certree.cli.sheet import folded, read_sheet


def read_training_set(
    data: Path, target: str, drop: list[str], separator: str | None, decimal: str | None
) -> tuple[pd.DataFrame, Any]:
    if target in drop:
        raise ValueError(f"{target!r} is both the target and dropped")
    sheet = read_sheet(data, [target, *drop], separator)
    names = [name for name in sheet.names if name not in {"", target, *drop}]
    if not names:
        raise ValueError(f"{data} has no column to predict {target!r} from")
    labels = read_labels(sheet, target)
    features = pd.DataFrame(read_features(sheet, names, decimal), columns=names, copy=False)
    for index, name in enumerate(sheet.names):
        if not name and (sheet.cells[:, index] != "").any():
            note(f"column {index + 1} has no name, so it is left out")
    _note_lookalike_labels(labels)
    return features, labels


def _note_lookalike_labels(labels: Any) -> None:
    """They may be typing slips, or classes of their own as in letter recognition."""
    first_spelling: dict[str, str] = {}
    for label in map(str, pd.unique(labels)):
        first = first_spelling.setdefault("".join(folded(label).split()).rstrip("."), label)
        if first != label:
            note(f"the labels {first!r} and {label!r} look alike, but count as two classes")


def fit_and_report(
    features: pd.DataFrame, labels: Any, parameters: dict[str, Any], out: Path | None, as_json: bool
) -> None:
    model = OptimalTreeClassifier(**parameters)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the report says the same
            model.fit(features, labels)
    except KeyboardInterrupt:
        if hasattr(model, "result_"):
            _report(model, len(labels), out, as_json)
        raise
    _report(model, len(labels), out, as_json)


def _report(model: OptimalTreeClassifier, rows: int, out: Path | None, as_json: bool) -> None:
    # A failure to save must not cost the printed tree, nor a closed pipe the saved one.
    try:
        if out is not None:
            model.save(out)
    finally:
        fields = ("objective", "lower_bound", "gap", "status", "seconds")
        summary = {name: getattr(model.result_, name) for name in fields} | {"rows": rows}
        print(json.dumps(summary) if as_json else describe(model))
