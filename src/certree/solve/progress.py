"""Shows a fit's progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from certree.model.result import Progress, relative_gap


@contextmanager
def status_line() -> Iterator[Callable[[str, object], None]]:
    """One live line on a terminal or in a notebook. A log gets a line whenever the second
    argument changes."""
    console = Console(stderr=True)
    if console.is_interactive or console.is_jupyter:
        with Live(
            console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        ) as live:
            yield lambda line, _: live.update(Text(line), refresh=True)
        return

    logged: object = None

    def log(line: str, news: object) -> None:
        nonlocal logged
        if news != logged:
            logged = news
            console.print(Text(line))

    yield log


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    with status_line() as show:
        yield lambda progress: show(_describe(progress), progress[1:])


def _describe(progress: Progress) -> str:
    seconds, objective, lower_bound = progress
    gap = relative_gap(objective, lower_bound)
    return f"{seconds:6.1f} s  best {objective:.6f}  bound {lower_bound:.6f}  gap {gap:.2%}"
