"""What the commands print and write."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from certree import OptimalTreeClassifier
from certree.export.text import inert

_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")
_VERDICTS = {
    "optimal": "no tree of depth {depth} or less does better",
    "gap_reached": "within the gap asked for, but not proven optimal",
    "time_limit": "not proven optimal; raise --time-limit or lower --depth",
}


def note(message: str) -> None:
    print(f"certree: {inert(message)}", file=sys.stderr)


def describe(model: OptimalTreeClassifier) -> str:
    result = model.result_
    verdict = _VERDICTS.get(result.status, "not proven optimal").format(depth=model.max_depth)
    meaning = "share of rows misclassified"
    if model.complexity_cost:
        meaning += f" + {model.complexity_cost:g} per split"
    return "\n".join(
        [
            model.to_text(),
            "",
            f"status       {result.status} ({verdict})",
            f"objective    {result.objective:.6g} ({meaning})",
            f"lower bound  {result.lower_bound:.6g}",
            f"gap          {100 * result.gap:.3g}%",
            f"seconds      {result.seconds:.3g}",
        ]
    )


def predictions_csv(labels: Iterable[object]) -> str:
    text = io.StringIO()
    # With every text quoted, no choice of separator in a spreadsheet can start a cell inside one.
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
        [_never_a_formula(label)] for label in labels
    )
    return "prediction\n" + text.getvalue()


def _never_a_formula(label: object) -> object:
    if not isinstance(label, str) or _SIGNED_NUMBER.fullmatch(label):
        return label
    return f"'{label}" if label.lstrip().startswith(("=", "+", "-", "@")) else label


def check_destination(out: Path | None, *inputs: Path) -> None:
    """Finds out before the work, not after it, that its result could not be kept."""
    if out is None:
        return
    if out.is_dir():
        raise ValueError(f"--out {out} is a folder; name a file")
    if not out.parent.is_dir():
        raise ValueError(f"--out {out}: the folder {out.parent} does not exist")
    if not os.access(out if out.exists() else out.parent, os.W_OK):
        raise ValueError(f"--out {out}: no permission to write there")
    if out.is_file() and any(source.exists() and out.samefile(source) for source in inputs):
        raise ValueError(f"--out {out} would overwrite an input; name another file")
