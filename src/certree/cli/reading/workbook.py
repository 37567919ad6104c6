"""From a workbook to the grid of the sheet that holds the table."""

import datetime
import io
import pickle
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from typing import Any

import pandas as pd

from certree.cli.reading import workbook_cells
from certree.cli.reading.column import Grid
from certree.cli.reading.content import expansion_limit
from certree.cli.reading.header import find_columns, find_header, top_rows
from certree.cli.reading.options import ReadOptions
from certree.export.wording import listed

# The text that calamine returns for a duration of a day or more in an OpenDocument file.
_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")


def read_workbook(source: str, content: bytes, options: ReadOptions, wanted: list[str]) -> Grid:
    if not (sheets := _sheets(source, content, options.sheet)):
        raise ValueError(f"{source} is empty")

    def grid_of(name: str) -> Grid:
        (first, rows), place = sheets[name], f"{source}, sheet {name!r}"
        header = find_header(place, top_rows(enumerate(rows, first)), wanted, options.has_header)
        find_columns(place, header.names, wanted)
        start = max(first, header.first_data_row)
        cells = [list(map(_cell, row)) for row in rows[start - first :]]
        frame = pd.DataFrame(cells, columns=range(len(rows[0])), dtype=object)
        return Grid(place, header, frame, lambda row: start + row)

    if len(sheets) == 1:
        return grid_of(*sheets)
    fitting = {}
    for name in sheets:
        with suppress(ValueError):
            fitting[name] = grid_of(name)
    if len(fitting) != 1:
        held = f"{len(fitting) or 'no'} sheets that hold {listed(map(repr, wanted)) or 'a table'}"
        choice = listed(map(repr, fitting or sheets))
        raise ValueError(f"{source} has {held}; choose from {choice} with --sheet")
    [(name, grid)] = fitting.items()
    grid.notes.append(f"read the sheet {name!r}, the only one with these columns")
    return grid


def _sheets(source: str, content: bytes, asked: str | None) -> dict[str, tuple[int, list[Any]]]:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        limit = expansion_limit(len(content))
        if sum(part.file_size for part in archive.infolist()) > limit:
            raise ValueError(f"{source} expands past the limit of {limit // 2**20:,} MB")
    command = [sys.executable, "-P", workbook_cells.__file__, asked or ""]
    done = subprocess.run(command, input=content, capture_output=True)
    answer = workbook_cells.TOO_LARGE if done.returncode else pickle.loads(done.stdout)
    if isinstance(answer, str):
        raise ValueError(f"{source} {answer}")
    return dict(answer)


def _cell(value: Any) -> Any:
    """Returns None for an empty cell or an error, seconds for a duration, and text for a time."""
    if isinstance(value, str):
        if match := _DURATION.fullmatch(value):
            return 3600 * float(match[1]) + 60 * float(match[2]) + float(match[3])
        return value.strip() or None
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return str(value) if isinstance(value, datetime.time) else value
