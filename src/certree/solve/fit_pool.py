"""Runs whole fits side by side, which keeps threads busier than sharing each short fit would."""

import itertools
import math
import threading
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from certree import _core
from certree.errors import despite_ctrl_c
from certree.solve.options import Settings

Result = TypeVar("Result")

# Each fit has its coordinator and its table in this process, and gets its share of the workers.
_FITS_ON_A_CLUSTER = 8


class FitPool:
    """Each fit is to run under `settings`, and to end early once `ctrl_c` is given."""

    def __init__(self, settings: Settings, n_fits: int, ctrl_c: _core.StopSignal) -> None:
        n_threads, self._ctrl_c = settings.n_threads, ctrl_c
        room = _FITS_ON_A_CLUSTER if settings.scheduler else n_threads
        # The published methods mostly hold the GIL.
        self._width = width = max(1, min(n_fits, room)) if settings.method == "interval" else 1
        self.settings = replace(
            settings,
            n_jobs=max(1, n_threads // width),
            cache_size=settings.cache_size / width,
            verbose=settings.verbose and width == 1,
        )

    def share_of_time(self, n_left: int) -> float:
        """Of the time that is left, for the first of this many fits."""
        return 1 / math.ceil(max(n_left, 1) / self._width)

    def run(self, fits: Iterable[Callable[[], Result]]) -> Generator[Result, None, None]:
        """Yields their results in order. A fit is taken from `fits` only when it can start, by one
        thread at a time. To close the generator early ends the running fits, as Ctrl-C does."""
        if self._width == 1:
            yield from (fit() for fit in fits)
            return
        waiting, taking, places = iter(fits), threading.Lock(), itertools.count()
        # By place, a result or an error. Ctrl-C could leave a future locked, but not this queue.
        endings: dict[int, tuple[Any, BaseException | None]] = {}
        news: SimpleQueue[None] = SimpleQueue()
        is_closed = False

        def work() -> None:
            while not is_closed:
                try:
                    with taking:
                        place = next(places)
                        fit = next(waiting)
                    endings[place] = fit(), None
                except BaseException as error:
                    endings[place] = None, error
                    return
                finally:
                    news.put(None)

        def wait_for(place: int) -> None:
            while place not in endings:
                news.get()

        threads = [threading.Thread(target=work, name="certree") for _ in range(self._width)]
        try:
            for thread in threads:
                thread.start()
            for place in itertools.count():
                despite_ctrl_c(partial(wait_for, place), self._ctrl_c.stop)
                result, error = endings.pop(place)
                if isinstance(error, StopIteration):
                    return
                if error:
                    raise error
                yield result
        except BaseException:
            is_closed = True
            self._ctrl_c.stop()
            raise
        finally:
            for thread in filter(threading.Thread.is_alive, threads):
                despite_ctrl_c(thread.join)
