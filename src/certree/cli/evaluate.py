"""`certree evaluate`."""

import json
import math
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from certree import Evaluation, OptimalPolicyTree, OptimalSurvivalTree, load
from certree.cli.flags import read_options
from certree.cli.labelled_rows import LabelledRows, read_labelled_rows
from certree.cli.outcomes import Question, events_of, question_of, rewards_of
from certree.cli.output import check_destination, note
from certree.cli.report import Model, rules_of
from certree.cli.row_errors import located
from certree.constraints.rules import naming_rules
from certree.files import write_atomically

_PAGES = {".html", ".htm"}


def evaluate_file(flags: SimpleNamespace) -> None:
    """`flags` has the arguments of `main.evaluate`."""
    out: Path | None = flags.out
    check_page_destination(out, flags.model, flags.data)
    model, options = load(flags.model), read_options(flags)
    question = _question_for(model, flags)
    with naming_rules(rules_of(model)):
        rows = read_labelled_rows(
            flags.data,
            replace(options, blank_rows=options.blank_rows or "skip"),
            model,
            targets=question.targets,
            weight=flags.sample_weight,
            sensitive=[*(flags.sensitive or []), *filter(None, [question.beside])],
            skips_missing_target=flags.skip_missing_target,
            needs_all_features=bool(flags.treatment),
        )
    if question.beside:
        rows = _with_outcomes(rows, question)
    with located(rows.locate):
        found = model.evaluate(rows.features, rows.y, rows.weights, sensitive_features=rows.groups)
    note(*rows.notes)
    if out is not None:
        write_atomically(out, found.to_html().encode())
    print(json.dumps(summary_of(found), default=str) if flags.as_json else found.to_text())


def _question_for(model: Model, flags: SimpleNamespace) -> Question:
    """By default the targets are named as they were in the fit."""
    task, targets, beside = question_of(flags, needs_target=False)
    if isinstance(model, OptimalSurvivalTree) and task != "policy" and len(targets) < 2:
        time, event = model.target_names_
        return Question("survival", targets or [time], beside or event)
    if isinstance(model, OptimalPolicyTree) and task == "policy":
        return Question(task, targets if beside else targets_of(model, targets), beside)
    if task or isinstance(model, OptimalPolicyTree | OptimalSurvivalTree):
        raise ValueError(
            "a policy needs --reward, or --treatment with a --target, and only a survival tree "
            f"takes --event; this model is {type(model).__name__}"
        )
    return Question(None, targets_of(model, targets), None)


def _with_outcomes(rows: LabelledRows, question: Question) -> LabelledRows:
    """The treatment or the event was read as the last of the groups."""
    assert rows.groups is not None
    column, groups = rows.groups.iloc[:, -1].rename(question.beside), rows.groups.iloc[:, :-1]
    y: Any
    if question.task == "survival":
        y = pd.DataFrame({"time": rows.y[:, 0], "event": events_of(column, rows.locate)})
    else:
        y = rewards_of(rows.features, column, rows.y[:, 0], [slice(None)], 0, rows.locate)
    return replace(rows, y=y, groups=groups if groups.shape[1] else None)


def check_page_destination(out: Path | None, *inputs: Path) -> None:
    check_destination(out, *inputs)
    if out is not None and out.suffix.lower() not in _PAGES:
        raise ValueError(f"--out {out} must end in .html; text and --json go to the screen")


def targets_of(model: Model, given: list[str] | None) -> list[str]:
    if not (names := given or model.target_names_):
        raise ValueError("the model was fitted without its target's name, so give --target")
    if len(names) != (count := getattr(model, "n_outputs_", len(model.target_names_ or "y"))):
        raise ValueError(f"--target must be given once for each of the model's targets, {count}")
    # The model's own names say which is which, in whatever order they are given.
    return own if (own := model.target_names_) and set(own) == set(names) else names


def summary_of(found: Evaluation) -> dict[str, Any]:
    """In the form that JSON can hold, with None for a blank."""
    required = {
        "requirement_values": _with_nulls(found.requirement_values),
        "failed_requirements": found.failed_requirements,
    }
    return {
        "rows": found.rows,
        "metrics": _with_nulls(found.metrics),
        "intervals": found.intervals,
        "baseline": _with_nulls(found.baseline),
        "leaves": records_of(found.leaves),
        "groups": records_of(found.groups),
        "notes": found.notes,
    } | (required if found.requirement_values else {})


def records_of(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return list(map(_with_nulls, frame.to_dict("records")))


def _with_nulls(entries: dict[Any, Any]) -> dict[str, Any]:
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in entries.items()
    }
