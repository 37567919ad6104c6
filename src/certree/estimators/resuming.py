"""Ties a checkpoint to a fit's problem, and makes SIGTERM as gentle as Ctrl-C."""

import hashlib
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from certree.checkpoint import Checkpoint
from certree.estimators.regression_inputs import RuledSet
from certree.table.training_set import TrainingSet

# A search under a gap drops what one under a smaller gap would need.
_PARAMETERS = "max_depth", "complexity_cost", "max_leaf_nodes", "min_samples_leaf", "max_gap"
_ROWS_AT_ONCE = 2**16


def checkpoint_for(data: TrainingSet | RuledSet, settings: Mapping[str, Any]) -> Checkpoint | None:
    if (path := settings.get("checkpoint")) is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"checkpoint must be a path or None; got {type(path).__name__}")
    parameters = {name: settings[name] for name in _PARAMETERS}
    arrays: list[Any]
    if isinstance(data, RuledSet):
        parameters |= {"task": "regression", "constraints": list(data.rules.texts)}
        arrays, names = [data.targets], data.rules.names if data.rules.texts else None
    else:
        parameters |= {"task": "classification"}
        arrays, names = [data.labels, data.costs], None
    kinds = [data.columns.type_of(one).kind == "category" for one in range(data.columns.count)]
    digest = hashlib.sha256(repr((kinds, names and list(names))).encode())
    for array in (data.values, data.weights, *arrays):
        digest.update(repr(getattr(array, "shape", None)).encode())
        for start in range(0, 0 if array is None else len(array), _ROWS_AT_ONCE):
            block = np.asarray(array)[start : start + _ROWS_AT_ONCE] + 0.0
            # One NaN and one byte order, whatever made the table.
            digest.update(np.where(np.isnan(block), np.inf, block).astype("<f8").tobytes())
    return Checkpoint(path, digest.hexdigest(), parameters)


@contextmanager
def termination_deferred(checkpoint: object) -> Iterator[None]:
    """With a checkpoint, SIGTERM first acts as Ctrl-C, and then as it otherwise would have."""
    before = signal.getsignal(signal.SIGTERM)
    is_main = threading.current_thread() is threading.main_thread()
    if checkpoint is None or not is_main or before in {None, signal.SIG_IGN}:
        yield
        return
    has_come = False

    def interrupt(*_: object) -> None:
        nonlocal has_come
        has_come = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
        if has_come:
            signal.raise_signal(signal.SIGTERM)
