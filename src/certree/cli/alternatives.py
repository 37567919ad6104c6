"""`certree alternatives`."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from certree import OptimalPolicyTree, OptimalSurvivalTree, inspection, load
from certree.cli.evaluate import check_page_destination, records_of, targets_of
from certree.cli.output import check_destination, note
from certree.cli.refit_table import read_for_refit
from certree.cli.report import Proven, Tuned, settings_of
from certree.cli.row_errors import located
from certree.errors import despite_ctrl_c
from certree.files import write_atomically

_SAME = 1 + 1e-6  # far above the rounding of an objective


def compare_file(flags: SimpleNamespace) -> None:
    """`flags` has the arguments of `main.alternatives`."""
    check_page_destination(flags.out, flags.model, flags.data)
    model = load(flags.model)
    if not isinstance(model, Proven | Tuned):
        raise ValueError(
            f"{flags.model} is a {type(model).__name__}; alternatives need an optimal tree"
        )
    if isinstance(model, OptimalPolicyTree | OptimalSurvivalTree):
        raise ValueError(f"for an {type(model).__name__}, use certree.inspection in Python")
    paths = _model_paths(flags)
    targets = targets_of(model, flags.target)
    table = read_for_refit(model, targets, flags)
    note(*table.notes)
    changed = {name: getattr(flags, name) for name in ("time_limit", "n_jobs")}
    estimator = settings_of(model).set_params(
        verbose=sys.stderr.isatty() if flags.verbose is None else flags.verbose,
        scheduler=None,  # A file must not decide where the user's rows are sent.
        **{name: value for name, value in changed.items() if value is not None},
    )
    y = pd.DataFrame(table.labels, columns=model.target_names_ or targets)
    with located(table.locate):
        found = inspection.compare(
            estimator,
            table.features if model.columns_.names else table.features.to_numpy(),
            y if y.shape[1] > 1 else y.iloc[:, 0],
            sample_weight=table.weights,
            sensitive_features=table.groups,
            n=flags.n,
            within=flags.within,
            n_resamples=flags.n_resamples,
            random_state=flags.random_state,
        )
    own, first = model.result_, found.models[0].result_
    if max(own.lower_bound, first.lower_bound) > min(own.objective, first.objective) * _SAME:
        note(
            f"tree 1 is the best on these {len(y):,} rows, but {flags.model} has the objective "
            f"{own.objective:.6g}, so it was fitted to other rows or with other --sample-weight"
        )

    def write() -> None:
        if flags.out is not None:
            write_atomically(flags.out, found.to_html().encode())
        for tree, path in zip(found.models, paths, strict=False):
            tree.save(path)

    despite_ctrl_c(write)
    print(json.dumps(_summary(found)) if flags.as_json else found.to_text())
    if found.interrupted:
        raise KeyboardInterrupt


def _model_paths(flags: SimpleNamespace) -> list[Path]:
    """An earlier run's files are not replaced, as some of them might outlast this one's."""
    if (folder := flags.save_to) is None:
        return []
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"--save-to {folder} is a file; name a folder")
    for path in folder.glob("tree-*.json"):
        raise ValueError(f"--save-to {folder} already has {path.name}; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    check_destination(folder / "tree-1.json", flag="--save-to")
    return [folder / f"tree-{number + 1}.json" for number in range(flags.n)]


def _summary(found: inspection.Comparison) -> dict[str, Any]:
    shifts = found.stability
    changes = pd.DataFrame({"share": shifts.rows})
    return {
        "trees": records_of(found.trees),
        "prices": records_of(found.prices.reset_index()),
        "within": found.within,
        "needed": found.needed,
        "stability": {
            "columns": records_of(shifts.columns.reset_index()),
            "rows": [line["share"] for line in records_of(changes)],
            "resamples": records_of(shifts.resamples),
        },
    }
