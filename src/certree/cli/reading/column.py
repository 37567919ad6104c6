"""One column's cells, their distinct spellings, and where they stand in the file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# Text without the spaces around it, numbers that the file stores as such, or objects of both kinds.
Cells = NDArray[Any]
_Parsed = TypeVar("_Parsed")


@dataclass
class Column:
    """`distinct`, `texts` and `counts` have an entry per distinct cell, in order of appearance."""

    name: str
    source: str
    row_numbers: NDArray[np.int64]  # as a spreadsheet shows them
    cells: Cells
    declared: pd.CategoricalDtype | None = None  # if the file itself calls it categorical
    _parsed: dict[object, list[Any]] = field(default_factory=dict)

    @cached_property
    def _factorized(self) -> tuple[NDArray[np.intp], list[str | float]]:
        cells = self.cells.astype(object) if self.cells.dtype.kind == "T" else self.cells
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        return codes, distinct.tolist()

    @property
    def distinct(self) -> list[str | float]:
        return self._factorized[1]

    @cached_property
    def texts(self) -> list[str]:
        return [spelling(cell) for cell in self.distinct]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self._factorized[0])

    def each(self, parse: Callable[[str], _Parsed]) -> list[_Parsed]:
        """Remembered, since finding the column's type and reading it need the same work."""
        if parse not in self._parsed:
            self._parsed[parse] = [parse(text) for text in self.texts]
        return self._parsed[parse]

    def by_row(self, by_distinct: ArrayLike) -> NDArray[Any]:
        return np.asarray(by_distinct)[self._factorized[0]]

    def refuse(self, faulty: Sequence[bool] | NDArray[np.bool_], complaint: str) -> None:
        """Raises at the first row whose distinct cell is faulty, if there is one."""
        if np.any(faulty):
            raise self.fault(int(self.by_row(faulty).argmax()), complaint)

    def fault(self, row: int, complaint: str) -> ValueError:
        place = f"{self.source}, row {self.row_numbers[row]}, column {self.name!r}"
        return ValueError(f"{place}: {spelling(self.cells.item(row))[:40]!r} {complaint}")


def spelling(cell: str | float) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    return repr(cell) if cell == cell else ""
