"""`certree fit`."""

import json
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from certree import OptimalPolicyTree
from certree.cli.cost_flags import parse_class_weight, parse_positive_class
from certree.cli.evaluate import summary_of
from certree.cli.flags import parameters_of, read_options
from certree.cli.held_out import Rows, evaluate_held_out, mean_loss, score_held_out, split_rows
from certree.cli.learners import choose_learner, choose_task, new_model
from certree.cli.outcomes import as_given, question_of, with_outcomes
from certree.cli.output import check_destination, note
from certree.cli.report import (
    Classifier,
    Constrained,
    Model,
    Regressor,
    RuleBound,
    Tuned,
    describe,
    settings_used,
)
from certree.cli.requirement_flags import (
    by_feature,
    check_requirement_flags,
    has_gap,
    named_columns,
)
from certree.cli.row_errors import located
from certree.cli.training_table import TrainingTable, read_training_table
from certree.constraints.rules import naming_rules
from certree.constraints.syntax import names_in
from certree.errors import despite_ctrl_c
from certree.export.requirement_wording import price_of
from certree.export.wording import inert
from certree.losses import VALUE_LOSSES
from certree.model.disclosure import LEAST_ROWS_TO_DISCLOSE

_ABOUT_THE_WHOLE_TREE = (
    "monotonic_cst",
    "missing_as",
    "requirements",
    "requirement_confidence",
    "maximize",
    "root_split",
    "exposure",
    "budget",
)


def fit_file(flags: SimpleNamespace) -> None:
    """`flags` has the arguments of `main.fit`."""
    inputs, checkpoint = [flags.data, *(flags.rules or ())], flags.checkpoint
    check_destination(flags.out, *inputs)
    check_destination(checkpoint, *inputs, flag="--checkpoint")
    if checkpoint and flags.out and checkpoint.resolve() == flags.out.resolve():
        raise ValueError("--checkpoint and --out must be two files")
    question, parameters = question_of(flags), parameters_of(flags)
    learner = choose_learner(flags.learner, parameters)
    check_requirement_flags(flags, learner)
    if flags.n_jobs == 1 and learner == "greedy":
        parameters["n_jobs"] = None
    if checkpoint and (flags.tune or learner != "optimal"):
        raise ValueError("--checkpoint applies only to --learner optimal, without --tune")
    if question.task and flags.task != "auto":
        raise ValueError(f"--task {flags.task} gives no {question.task} tree")
    task = question.task or choose_task(flags.task, learner, parameters, len(question.targets))
    model = new_model(learner, task, flags.tune, parameters, flags.random_state)
    loss = VALUE_LOSSES.get("hazard" if flags.event else flags.loss or flags.criterion)
    rules = parameters["constraints"] or ()
    with naming_rules(rules):
        table = read_training_table(
            flags.data,
            read_options(flags),
            targets=question.targets,
            task="regression" if question.task else task,
            refuses_negative=bool(loss and loss.refuses_negative),
            weight=flags.sample_weight,
            drop=flags.drop or (),
            use=flags.use or (),
            skips_missing_target=flags.skip_missing_target,
            categorical=[*(flags.categorical_features or ()), *filter(None, [question.beside])],
            ordered=flags.ordered or (),
            sensitive=flags.sensitive or (),
            named=named_columns(parameters),
            in_rules=set().union(*map(names_in, rules)),
        )
    if task is None and table.labels.ndim > 1:
        model = new_model(learner, "regression", flags.tune, parameters, flags.random_state)
    train, test = np.arange(len(table.labels)), None
    if flags.test_size is not None:
        train, test = split_rows(table, flags.test_size, flags.random_state)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        parts = [train] if test is None else [train, test]
        table = with_outcomes(table, question, parts, flags.random_state)
    table.notes.extend(f"warning: {one.message}" for one in caught[:1])
    model.set_params(categorical_features=table.categorical or "from_dtype")
    model.set_params(**by_feature(parameters, table.spellings))
    if flags.class_weight:
        model.set_params(class_weight=parse_class_weight(flags.class_weight, table.labels.tolist()))
    if flags.pos_label is not None:
        model.set_params(pos_label=parse_positive_class(flags.pos_label, table.labels.tolist()))
    _fit_and_report(model, table, train, test, flags)


def _fit_and_report(
    model: Model, table: TrainingTable, train: Rows, test: Rows | None, flags: SimpleNamespace
) -> None:
    if isinstance(model, Tuned):
        # The rows are shuffled, since files are often sorted and the folds take rows in order.
        train = np.random.default_rng(flags.random_state).permutation(train)

    # Someone watching gets the notes before the fit, and can act on them. A script gets them after
    # it, so that an error is the only line that a refused fit prints.
    early, late = (table.notes, []) if model.verbose else ([], table.notes)
    note(*early)
    held_out: dict[str, Any] = {}
    held_out_text, by_group = "", None
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            warnings.filterwarnings("ignore", "The time limit of")  # the report says the same
            weights = None if table.weights is None else table.weights[train]
            y = as_given(model, table.labels[train], table.targets)
            is_whole = flags.test_size is None and not isinstance(model, Tuned)
            features = table.features if is_whole else table.features.iloc[train]
            with _saving_to(flags.checkpoint) as more:
                if has_gap(flags.requirements):
                    more["sensitive_features"] = table.groups_of(train)
                with located(table.locate, train):
                    model.fit(features, y, weights, **more)
            if test is not None and isinstance(model, Regressor):
                with located(table.locate, test):  # A row with no prediction leaves no file.
                    model.predict(table.features.iloc[test])
            _save(model, flags.out)
            late = [*late, *_about_one_answer(model, features)]
            if test is not None:
                held_out, held_out_text = score_held_out(model, table, train, test)
                found = evaluate_held_out(model, table, test)
                held_out["held_out"] |= {"evaluation": summary_of(found)}
                # The model keeps no groups, so only this report can show them.
                by_group = None if table.groups is None else found
                if found.rows >= LEAST_ROWS_TO_DISCLOSE:
                    _save(model.keep_evaluation(found), flags.out)
                else:
                    late.append("so few held-out rows are not validated, nor kept with the model")
    except (KeyboardInterrupt, SystemExit):
        despite_ctrl_c(lambda: _save(model, flags.out))
        raise
    finally:
        # The tree is printed even if something fails after the search.
        if _is_fitted(model):
            note(*late, *dict.fromkeys(f"warning: {one.message}" for one in caught))

            def report() -> str:
                if flags.as_json:
                    left_out = {"left_out": table.left_out} if table.left_out else {}
                    return json.dumps(_summary(model, table, train) | left_out | held_out)
                parts = inert("; ".join(table.left_out))
                left_out_text = f"\n\nLeft out: {parts}." if parts else ""
                return describe(model, by_group) + left_out_text + held_out_text

            print(despite_ctrl_c(report))


def _about_one_answer(model: Model, features: pd.DataFrame) -> list[str]:
    """With a rare class, a good probability tree may have no leaf in which it is the majority."""
    if not isinstance(model, Classifier) or model.pos_label_ is None or model.get_n_leaves() == 1:
        return []
    first, *others = pd.unique(model.predict(features)).tolist()
    if others or model.cost_matrix is not None:
        return []
    return [
        f"every leaf predicts {first!r}, so only their rates differ. To predict the other class "
        f"from a rate below one half, give --loss {model.loss_} with a --cost-matrix"
    ]


@contextmanager
def _saving_to(checkpoint: Path | None) -> Iterator[dict[str, Any]]:
    """Yields the further arguments of `fit`. SIGTERM raises `SystemExit`, so the work is saved."""
    if checkpoint is None:
        yield {}
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield {"checkpoint": checkpoint}
    finally:
        signal.signal(signal.SIGTERM, before)


def _is_fitted(model: Model) -> bool:
    return hasattr(model, "n_features_in_")


def _save(model: Model, out: Path | None) -> None:
    if out is not None and _is_fitted(model):
        model.save(out)


def _summary(model: Model, table: TrainingTable, train: Rows) -> dict[str, Any]:
    given = model.get_params()
    asked = {name: given[name] for name in _ABOUT_THE_WHOLE_TREE if given.get(name) is not None}
    if isinstance(model, Constrained):
        return {
            "objective": mean_loss(model, table, train, model.predict(table.features.iloc[train])),
            "lower_bound": None,
            "gap": None,
            "status": "greedy",
            "rows": len(train),
            "rows_breaking": model.rows_breaking_,
        } | ({"settings": asked} if asked else {})
    fields = ("objective", "lower_bound", "gap", "status", "seconds")
    result = model.result_
    summary = {name: getattr(result, name) for name in fields} | {"rows": len(train)}
    summary |= {
        "single_leaf_loss": model.single_leaf_loss_,
        "settings": settings_used(model) | asked,
    }
    if result.requirement_values:
        summary["requirement_values"] = dict(result.requirement_values)
    if (price := price_of(result)) is not None:
        free = {
            "free_objective": result.free_objective,
            "free_lower_bound": result.free_lower_bound,
        }
        summary |= free | {"price": price}
    if result.leaf_objective is not None:
        summary |= {name: getattr(result, name) for name in ("leaf_objective", "leaf_lower_bound")}
        summary["uncounted_rules"] = model.uncounted_rules_
    if model.splits_covered_ != "all":
        summary["splits_covered"] = model.splits_covered_
    if "iterations" in result.statistics:
        summary["iterations"] = result.statistics["iterations"]
    if isinstance(model, RuleBound) and model.constraints:
        summary["rows_breaking"] = model.rows_breaking_
    if isinstance(model, OptimalPolicyTree):
        summary |= {"mean_reward": model.training_reward_, "action_shares": model.action_shares_}
    if isinstance(model, Tuned):
        summary["best_params"] = model.best_params_
    return summary
