"""From the bytes of a workbook to the rows of its sheets."""

import datetime
import io

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from certree.cli.reading.header import Row
from certree.cli.reading.wording import folded, listed

_VISIBLE = SheetVisibleEnum.Visible


def read_workbook(source: str, content: bytes, asked: str | None) -> dict[str, list[Row]]:
    """The sheet asked for, or else every visible one that has cells."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if (folded(sheet.name) == folded(asked) if asked else sheet.visible == _VISIBLE)
        ]
        sheets = [book.get_sheet_by_name(name) for name in names]
    except (CalamineError, OSError) as error:
        raise ValueError(f"{source} is damaged, locked or not a workbook: {error}") from None
    if asked and not names:
        choice = listed([repr(name) for name in book.sheet_names])
        raise ValueError(f"{source} has no sheet named {asked!r}; --sheet takes one of {choice}")
    return {
        sheet.name: [
            (number, [_cell(cell) for cell in cells])
            for number, cells in enumerate(sheet.to_python(), sheet.start[0] + 1)
        ]
        for sheet in sheets
        if sheet.start is not None
    }


def _cell(value: object) -> str | float:
    """Numbers stay as they are, so no decimal mark applies to them. Error cells come as ""."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return str(value).strip()
