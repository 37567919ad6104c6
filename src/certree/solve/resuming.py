"""Ties a checkpoint to a fit's problem, and makes SIGTERM as gentle as Ctrl-C."""

import copy
import hashlib
import inspect
import json
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from certree.checkpoint import Checkpoint, Identity, is_made_without
from certree.problems.ruled_set import Data, RuledSet
from certree.solve.old_checkpoints import from_version_1
from certree.solve.options import Settings, values_if_absent

# The fields of a training set that no search reads, as its labels are places among the classes,
# and its loss, which a checkpoint compares among the parameters.
_UNREAD_FIELDS = {"classes", "target_name", "other_labels", "outcome_names", "loss"}
# Only searches that take no checkpoint read these.
_UNREAD_FIELDS |= {"positive", "budgeted"}
# These decide only how the levels are ranked and named, and the ranks are compared.
_UNREAD_FIELDS |= {"ranks", "category_splits", "weight_by_class", "columns.pool_rank"}
# This follows from the weights.
_UNREAD_FIELDS |= {"loss_scale"}
_CELLS_AT_ONCE = 2**20


def as_checkpointed(data: Data, settings: Settings) -> Data:
    """A search that was saved without grouped splits goes on without them, as its bounds do not
    hold for them. All the files from before there were such splits are of that kind."""
    path = settings.checkpoint
    if path is not None and is_made_without(path, "category_splits") and _has_groups(data):
        return replace(data, category_splits="single")
    return data


def _has_groups(data: Data) -> bool:
    return bool(data.without_weightless_rows().level_orders())


def checkpoint_for(data: Data, settings: Settings) -> Checkpoint | None:
    if settings.checkpoint is None:
        return None
    digest, parameters = _digest_of(data, settings.n_threads), _parameters_of(data, settings)
    identity = Identity(digest, parameters, values_if_absent(settings.own))
    return Checkpoint(settings.checkpoint, identity, partial(from_version_1, data))


def _parameters_of(data: Data, settings: Settings) -> dict[str, Any]:
    # The digest covers the task and the rules too. They stand here so that a refusal can name them.
    parameters: dict[str, Any] = {"task": data.loss.task}
    if isinstance(data, RuledSet):
        parameters["constraints"] = data.rules.texts
    for name, option in settings.own.items():
        if option.scope == "problem":
            parameters[name] = option.form.to_saved(getattr(settings, name))
    # Where no column gets an order of its levels, "grouped" and "single" are one problem.
    parameters["category_splits"] = "grouped" if _has_groups(data) else "single"
    return dict(json.loads(json.dumps(parameters)))


def _digest_of(data: Data, n_threads: int) -> str:
    fields = _fields_of(data)
    # A search sees the columns' names and types only through the ranks that are made with them.
    fields["columns"] = data.ranked(n_threads)
    if isinstance(data, RuledSet):
        # To give no `n_variables` is to give the number of targets. Without rules, nothing reads
        # that or the targets' names.
        rules = copy.copy(data.rules)
        rules.n_variables = rules.n_targets + rules.n_helpers
        # Of X, they read only which columns have the names that they use.
        labels = [(at, data.columns.name_of(at), at == rules.exposure) for at in rules.row_columns]
        vars(rules)["features"] = labels or None
        fields["rules"] = rules if rules.texts else None
    digest = hashlib.sha256()
    for name, value in _plain_fields(fields):
        if not isinstance(value, np.ndarray):
            digest.update(json.dumps({name: value}).encode())
            continue
        digest.update(json.dumps({name: {"shape": value.shape}}).encode())
        step = max(1, _CELLS_AT_ONCE // max(1, value[:1].size))
        for start in range(0, len(value), step):
            # There is one zero, one NaN and one byte order, whatever made the table.
            block = value[start : start + step] + 0.0
            digest.update(np.where(np.isnan(block), np.nan, block).astype("<f8").tobytes())
    return digest.hexdigest()


def _fields_of(instance: object) -> dict[str, Any]:
    """The arguments that it was made from, and not what it has worked out from them since."""
    return {name: getattr(instance, name) for name in inspect.signature(type(instance)).parameters}


def _plain_fields(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every field, with objects taken apart into their own.

    A field that is None is left out, so a release can add one and still resume older files.
    """
    for name, value in sorted(fields.items()):
        if value is None or prefix + name in _UNREAD_FIELDS:
            continue
        if hasattr(value, "__dict__") and not isinstance(value, np.ndarray):
            yield from _plain_fields(_fields_of(value), f"{prefix}{name}.")
        else:
            yield prefix + name, value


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
