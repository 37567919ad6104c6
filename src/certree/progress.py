"""Shows a search's progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from certree.result import Progress, relative_gap


def _describe(progress: Progress) -> Text:
    seconds, objective, lower_bound = progress
    gap = relative_gap(objective, lower_bound)
    return Text(f"{seconds:6.1f} s  best {objective:.6f}  bound {lower_bound:.6f}  gap {gap:.2%}")


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """One live line on a terminal or in a notebook; in a log, a line for each change."""
    console = Console(stderr=True)
    if console.is_interactive or console.is_jupyter:
        with Live(
            console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        ) as live:
            yield lambda progress: live.update(_describe(progress), refresh=True)
        return

    logged: tuple[float, ...] = ()

    def log(progress: Progress) -> None:
        nonlocal logged
        if progress[1:] != logged:
            logged = progress[1:]
            console.print(_describe(progress))

    yield log
