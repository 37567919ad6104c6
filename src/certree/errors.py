"""The package's own exceptions and warnings, and the handling of two of Python's."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")


class ModelFileError(ValueError):
    """A file is damaged, is not a certree model, or comes from a newer release."""


class CheckpointError(ValueError):
    """A checkpoint is damaged, is for another problem, or comes from a newer release."""


class SolverError(RuntimeError):
    """A solver failed, or its answer broke the rules. No prediction is made from it."""


class RowError(ValueError):
    """One row of X can have no prediction. `row` is its position, counting from 0."""

    def __init__(self, row: int, complaint: str) -> None:
        super().__init__(row, complaint)
        self.row, self.complaint = row, complaint

    def __str__(self) -> str:
        return f"in row {self.row} of X, counting from 0, {self.complaint}"


class CellError(ValueError):
    """A cell of a table cannot be used. `names` has the ways for a rule to name its column."""

    def __init__(self, message: str, names: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.names = names


class NoTreeError(ValueError):
    """A search ended without an allowed tree. With the status "optimal", there is none."""

    def __init__(self, message: str, status: str = "optimal") -> None:
        super().__init__(message)
        self.status = status


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """The warning points at the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("certree."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def despite_ctrl_c(step: Callable[[], Result], on_ctrl_c: Callable[[], object] = bool) -> Result:
    """Runs a step that keeps work from being lost, from its start again after each Ctrl-C."""
    was_interrupted = False
    while True:
        try:
            if was_interrupted:
                on_ctrl_c()
            return step()
        except KeyboardInterrupt:
            was_interrupted = True


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f'{purpose} needs the extra "certree[{extra}]" ({error})') from None
