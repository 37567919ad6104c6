"""`certree export`."""

import sys
from pathlib import Path
from typing import Any

from certree.files import write_atomically

_BY_SUFFIX = {
    ".sql": "sql",
    ".py": "python",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
    ".html": "html",
    ".htm": "html",
    ".onnx": "onnx",
}
_TAKEN_BY = {"--depth": ("svg", "dot", "html"), "--title": ("html",)}


def choose_format(asked: str | None, out: Path | None, flags: dict[str, object]) -> str:
    suggested = _BY_SUFFIX.get(out.suffix.lower()) if out else None
    if not (chosen := asked or suggested):
        raise ValueError(f"give --format, or an --out that ends in {', '.join(_BY_SUFFIX)}")
    if suggested not in {None, chosen}:
        raise ValueError(f"--format is {chosen}, but --out {out} is named as {suggested}")
    for flag, value in flags.items():
        if value is not None and chosen not in _TAKEN_BY[flag]:
            raise ValueError(f"{flag} applies only to --format {', '.join(_TAKEN_BY[flag])}")
    if chosen == "onnx" and out is None and sys.stdout.isatty():
        raise ValueError("ONNX is not text; give --out FILE")
    return chosen


def export_model(model: Any, chosen: str, out: Path | None, **options: object) -> None:
    if not hasattr(model, f"to_{chosen}"):
        raise ValueError(f"--format {chosen} is for one tree; a forest has python, onnx and html")
    given = {name: value for name, value in options.items() if value is not None}
    made = getattr(model, f"to_{chosen}")(**given)
    # Text is written as bytes, so that no system changes a line break inside a quoted label.
    content = made.SerializeToString() if chosen == "onnx" else f"{made.rstrip()}\n".encode()
    if out is None:
        sys.stdout.buffer.write(content)
    else:
        write_atomically(out, content)
