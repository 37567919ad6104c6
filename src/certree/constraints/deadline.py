"""How a time limit and Ctrl-C reach the solvers, however deep in a projection they are."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from certree.errors import SolverError

# How long a stage of a fit may go on once it is due to end, so that a short one can finish.
GRACE_SECONDS = 0.5
# Work that takes less than this is never cut short, however late it is.
_LEAST_SECONDS = 0.02
_POLL_SECONDS = 0.01
# With more variables and rows than this, one solve may take long enough to delay a stop.
MOST_QUICK_SIZE = 200

Answer = TypeVar("Answer")


class Stopped(SolverError):
    """A deadline passed before the solver had an answer."""


class Deadline:
    """The end of one stage of a fit. It passes `GRACE_SECONDS` after it is first seen to be due."""

    def __init__(self, at: float = math.inf, is_interrupted: Callable[[], bool] = bool) -> None:
        """`at` is a reading of `time.perf_counter`."""
        self._at, self._is_interrupted = at, is_interrupted
        self.passes_at = max(at, time.perf_counter()) + GRACE_SECONDS

    def renewed(self) -> "Deadline":
        """Returns the same deadline for the next stage, with a new grace period."""
        return Deadline(self._at, self._is_interrupted)

    @property
    def has_passed(self) -> bool:
        now = time.perf_counter()
        if self._is_interrupted():
            self.passes_at = min(self.passes_at, now + GRACE_SECONDS)
        return now >= self.passes_at

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """Within this block, and on this thread alone, `check_deadline` looks at this one."""
        token = _CURRENT.set((self, time.perf_counter() + _LEAST_SECONDS))
        try:
            yield
        finally:
            _CURRENT.reset(token)


_CURRENT: ContextVar[tuple[Deadline, float] | None] = ContextVar("deadline", default=None)


def is_late() -> bool:
    if (current := _CURRENT.get()) is None:
        return False
    deadline, earliest = current
    return deadline.has_passed and time.perf_counter() >= earliest


def seconds_left() -> float:
    """Returns a time limit for a solver's own clock, with some grace left to use its answer."""
    current = _CURRENT.get()
    passes_at = math.inf if current is None else current[0].passes_at
    return max(passes_at - GRACE_SECONDS / 2 - time.perf_counter(), 0)


def check_deadline() -> None:
    if is_late():
        raise Stopped("the time limit ended a solver before it had an answer")


def interruptibly(solve: Callable[[], Answer], size: int) -> Answer:
    """Runs native code, in the background if `size`, its variables plus rows, is large."""
    check_deadline()
    return in_background(solve) if size > MOST_QUICK_SIZE else solve()


def in_background(solve: Callable[[], Answer], cancel: Callable[[], object] = bool) -> Answer:
    """Runs native code on a thread of its own, so that this one can heed its deadline and Ctrl-C.

    A solver that is still running then is told to `cancel`, and is left to end by itself.
    """
    answer: Future[Answer] = Future()
    # A bare lock to wait on: Ctrl-C inside a future's own waiting can leave the future locked.
    running = threading.Lock()

    def run() -> None:
        try:
            answer.set_result(solve())
        except BaseException as error:
            answer.set_exception(error)
        running.release()

    running.acquire()
    threading.Thread(target=run, name="solver", daemon=True).start()
    try:
        while not running.acquire(timeout=_POLL_SECONDS):
            check_deadline()
    except BaseException:
        cancel()
        raise
    return answer.result()
