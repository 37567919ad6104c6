"""`certree fit`."""

import json
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from certree import OptimalTreeClassifier, OptimalTreeClassifierCV
from certree.cli.held_out import score_beside_cart, scores_table, split_rows
from certree.cli.output import note
from certree.cli.reading import TrainingTable
from certree.cli.report import Model, describe


@dataclass(frozen=True)
class Plan:
    parameters: dict[str, Any]
    tune: bool
    test_size: float | None
    seed: int
    out: Path | None
    as_json: bool


def fit_and_report(table: TrainingTable, plan: Plan) -> None:
    model = (OptimalTreeClassifierCV if plan.tune else OptimalTreeClassifier)(**plan.parameters)
    train, test = np.arange(len(table.labels)), None
    if plan.test_size is not None:
        train, test = split_rows(table, plan.test_size, plan.seed)
    if plan.tune:
        # Files are often sorted, and the folds take rows in order.
        train = np.random.default_rng(plan.seed).permutation(train)

    # Someone who watches can act on the notes at once; for a script, a refusal stays one line.
    early, late = (table.notes, []) if model.verbose else ([], table.notes)
    _tell(early)
    held_out, held_out_text = {}, ""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            warnings.filterwarnings("ignore", "The time limit of")  # the report says the same
            weights = None if table.weights is None else table.weights[train]
            model.fit(table.features.iloc[train], table.labels[train], weights)
            _save(model, plan.out)
            if test is not None:
                scores = score_beside_cart(model, table, train, test)
                by_tree = {name: asdict(own) for name, own in scores.items()}
                held_out = {"held_out": {"rows": len(test)} | by_tree}
                held_out_text = "\n\n" + scores_table(scores, len(train), len(test))
    except KeyboardInterrupt:
        _save(model, plan.out)
        raise
    finally:
        # Whatever fails after the search must not cost the printed tree.
        if hasattr(model, "result_"):
            _tell(late + list(dict.fromkeys(f"warning: {one.message}" for one in caught)))
            summary = _summary(model, len(train)) | held_out
            print(json.dumps(summary) if plan.as_json else describe(model) + held_out_text)


def _tell(notes: list[str]) -> None:
    for line in notes:
        note(line)


def _save(model: Model, out: Path | None) -> None:
    if out is not None and hasattr(model, "result_"):
        model.save(out)


def _summary(model: Model, rows: int) -> dict[str, Any]:
    fields = ("objective", "lower_bound", "gap", "status", "seconds")
    summary = {name: getattr(model.result_, name) for name in fields} | {"rows": rows}
    if isinstance(model, OptimalTreeClassifierCV):
        summary["best_params"] = model.best_params_
    return summary
