"""`certree export`."""

import io
import math
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from certree.errors import needs_extra
from certree.files import write_atomically

_BY_SUFFIX = {
    ".sql": "sql",
    ".py": "python",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
    ".png": "png",
    ".pdf": "pdf",
    ".html": "html",
    ".htm": "html",
    ".onnx": "onnx",
}
_IMAGES = ("png", "pdf")
# For each parameter of an export, its flag and the formats that take it.
_TAKEN_BY = {
    "max_depth": ("--depth", ("svg", *_IMAGES, "dot", "html")),
    "title": ("--title", ("html",)),
    "output": ("--output", ("sql",)),
    "dialect": ("--dialect", ("sql",)),
}
_DPI, _LEAST_DPI, _MOST_PIXELS = 200, 72, 80_000_000


def choose_format(asked: str | None, out: Path | None, parameters: Collection[str]) -> str:
    suggested = _BY_SUFFIX.get(out.suffix.lower()) if out else None
    if not (chosen := asked or suggested):
        raise ValueError(f"give --format, or an --out that ends in {', '.join(_BY_SUFFIX)}")
    if suggested not in {None, chosen}:
        raise ValueError(f"--format is {chosen}, but --out {out} is named as {suggested}")
    for flag, formats in map(_TAKEN_BY.__getitem__, parameters):
        if chosen not in formats:
            raise ValueError(f"{flag} applies only to --format {', '.join(formats)}")
    if chosen in {"onnx", *_IMAGES} and out is None and sys.stdout.isatty():
        raise ValueError(f"{chosen.upper()} is not text; give --out FILE")
    return chosen


def export_model(model: Any, chosen: str, out: Path | None, given: Mapping[str, object]) -> None:
    if not hasattr(model, "plot" if chosen in _IMAGES else f"to_{chosen}"):
        raise ValueError(f"--format {chosen} is for one tree; a forest has python, onnx and html")
    if chosen in _IMAGES:
        content = _image(model, chosen, given)
    elif chosen == "onnx":
        content = model.to_onnx().SerializeToString()
    else:
        # Text is written as bytes, so that no system changes a line break inside a quoted label.
        content = f"{getattr(model, f'to_{chosen}')(**given).rstrip()}\n".encode()
    if out is None:
        sys.stdout.buffer.write(content)
    else:
        write_atomically(out, content)


def _image(model: Any, chosen: str, given: Mapping[str, object]) -> bytes:
    with needs_extra("plot", f"--format {chosen}"):
        from matplotlib import pyplot

    pyplot.switch_backend("agg")  # which needs no screen
    figure, content = model.plot(**given).figure, io.BytesIO()
    try:
        dpi = min(_DPI, math.sqrt(_MOST_PIXELS / figure.get_size_inches().prod()))
        if chosen == "png" and dpi < _LEAST_DPI:
            raise ValueError("the tree is too large for a PNG; give a lower --depth, or use PDF")
        # TrueType keeps a PDF's text searchable. Without a date, one model always gives one file.
        with pyplot.rc_context({"pdf.fonttype": 42}):
            figure.savefig(content, format=chosen, dpi=dpi, metadata={"CreationDate": None})
    finally:
        pyplot.close(figure)
    return content.getvalue()
