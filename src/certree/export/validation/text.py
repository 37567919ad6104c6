"""A validation as plain text."""

from collections.abc import Sequence

from certree.export.markup import Cell, Figure
from certree.export.requirement_wording import outcome_of, requirement_sentences
from certree.export.validation.findings import findings
from certree.export.validation.leaf_table import leaf_lines, leaf_notes
from certree.export.validation.metric_table import ABOUT_GROUPS, Lines, group_lines, metric_lines
from certree.export.validation.requirement_table import requirement_lines
from certree.export.wording import inert
from certree.model.fit_record import FitRecord
from certree.model.predictor import Predictor
from certree.model.validation import Validation


def to_text(predictor: Predictor, record: FitRecord, figures: Validation) -> str:
    settings, result = record.parameters, record.result
    sentences = requirement_sentences(predictor.columns, outcome_of(predictor), settings, result)
    parts = [
        findings(predictor, record, figures),
        requirements_text(requirement_lines(settings, result, figures), sentences),
        [*aligned([line[:-1] for line in metric_lines(figures)]), *map(inert, figures.notes)],
    ]
    if leaves := leaf_lines(predictor, record, figures):
        parts.append([*aligned(leaves), *leaf_notes(predictor, figures)])
    if groups := group_lines(figures):
        parts.append([*aligned(groups), ABOUT_GROUPS])
    return "\n\n".join(map("\n".join, filter(None, parts)))


def requirements_text(lines: Lines, sentences: Sequence[str]) -> list[str]:
    return [*aligned([line[:-1] for line in lines]), *sentences]


def aligned(lines: Lines) -> list[str]:
    widths = [max(len(_text(cell)) for cell in column) for column in zip(*lines, strict=True)]

    def padded(cell: Cell, width: int) -> str:
        return _text(cell).rjust(width) if isinstance(cell, Figure) else _text(cell).ljust(width)

    return ["  ".join(map(padded, line, widths)).rstrip() for line in lines]


def _text(cell: Cell) -> str:
    if isinstance(cell, Figure):
        return f"* {cell.text}" if cell.is_marked else cell.text
    return str(cell)
