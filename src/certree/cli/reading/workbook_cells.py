"""Run as a program: from a workbook on standard input to its cells, pickled on standard output.

calamine lays out a sheet in full before it can be asked its extent, and ends the whole process if
that fails. So it runs in a process of its own, which imports nothing else.
"""

import io
import pickle
import resource
import sys
from contextlib import suppress
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

MAX_SHEET_CELLS = 50_000_000
TOO_LARGE = (
    f"has a sheet that spans too many cells for the memory or the limit of {MAX_SHEET_CELLS:,}; "
    "delete any far cell, or save it as CSV"
)
_MOST_MEMORY = 8 * 2**30


def _sheets(content: bytes, asked: str) -> dict[str, tuple[int, list[list[Any]]]] | str:
    """Returns each sheet's first row number and rows by its name, or else an error message."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
    if asked and not (names := [one for one in book.sheet_names if one.lower() == asked.lower()]):
        return f"has no sheet named {asked!r}; --sheet takes one of {book.sheet_names[:12]}"
    sheets = {}
    for sheet in map(book.get_sheet_by_name, names):
        if sheet.height * sheet.width > MAX_SHEET_CELLS:
            return TOO_LARGE
        try:
            if sheet.start is not None:
                sheets[sheet.name] = sheet.start[0] + 1, sheet.to_python()
        except MemoryError:
            return TOO_LARGE
        except BaseException:  # a panic in Rust is no Exception
            return f"has a date or a duration out of range in its sheet {sheet.name!r}"
    return sheets


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # where the limit is lower already
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    try:
        answer = _sheets(sys.stdin.buffer.read(), sys.argv[1])
    except (CalamineError, OSError) as error:
        answer = (
            TOO_LARGE if "limit" in str(error) else f"is damaged, locked or not a workbook: {error}"
        )
    pickle.dump(answer, sys.stdout.buffer)
