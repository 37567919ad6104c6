"""The package's own exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager


class ModelFileError(ValueError):
    """A file is damaged, is not a certree model, or comes from a newer release."""


class CheckpointError(ValueError):
    """A checkpoint is damaged, is for another problem, or comes from a newer release."""


class SolverError(RuntimeError):
    """A solver failed, or its answer broke the rules. No prediction is made from it."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f'{purpose} needs the extra "certree[{extra}]" ({error})') from None
