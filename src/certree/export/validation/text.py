"""A validation as plain text."""

from certree.export.markup import Cell, Figure
from certree.export.validation.findings import findings
from certree.export.validation.leaf_table import leaf_lines, leaf_notes
from certree.export.validation.metric_table import ABOUT_GROUPS, Lines, group_lines, metric_lines
from certree.export.wording import inert
from certree.model.fit_record import FitRecord
from certree.model.predictor import Predictor
from certree.model.validation import Validation


def to_text(predictor: Predictor, record: FitRecord, figures: Validation) -> str:
    parts = [
        findings(predictor, record, figures),
        [*_aligned([line[:-1] for line in metric_lines(figures)]), *map(inert, figures.notes)],
    ]
    if leaves := leaf_lines(predictor, record, figures):
        parts.append([*_aligned(leaves), *leaf_notes(predictor, figures)])
    if groups := group_lines(figures):
        parts.append([*_aligned(groups), ABOUT_GROUPS])
    return "\n\n".join(map("\n".join, parts))


def _aligned(lines: Lines) -> list[str]:
    widths = [max(len(_text(cell)) for cell in column) for column in zip(*lines, strict=True)]

    def padded(cell: Cell, width: int) -> str:
        return _text(cell).rjust(width) if isinstance(cell, Figure) else _text(cell).ljust(width)

    return ["  ".join(map(padded, line, widths)).rstrip() for line in lines]


def _text(cell: Cell) -> str:
    if isinstance(cell, Figure):
        return f"* {cell.text}" if cell.is_marked else cell.text
    return str(cell)
