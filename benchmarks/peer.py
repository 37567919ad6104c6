"""pycontree in a process of its own, which can be stopped at any time."""

import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

from common import Table


def peer_fit(make_table: Callable[[], Table], depth: int, limit: float) -> tuple[float, int] | None:
    """Seconds and training errors, or None if it was stopped after `limit` seconds."""
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    peer = context.Process(target=_fit, args=(make_table, depth, outbox))
    peer.start()
    outbox.close()
    try:
        inbox.recv()
        return inbox.recv() if inbox.poll(limit) else None
    finally:
        peer.kill()
        peer.join()


def _fit(make_table: Callable[[], Table], depth: int, outbox: Connection) -> None:
    from pycontree import ConTree

    X, y = make_table()
    model = ConTree(max_depth=depth, time_limit=10**6)
    outbox.send("begun")
    started = time.perf_counter()
    model.fit(X, y)
    outbox.send((time.perf_counter() - started, int((model.predict(X) != y).sum())))
