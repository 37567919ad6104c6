"""A search's state in a file, from which a later fit of the same problem goes on."""

import hashlib
import json
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from certree.errors import CheckpointError
from certree.files import write_atomically

FORMAT_VERSION = 2
MAX_FILE_BYTES = 2**30
_FORMAT = "certree checkpoint"
# A save comes this long after the last, or later where it would take over a fiftieth of the time.
_LEAST_SECONDS, _REST_PER_SAVE = 1.0, 50


@dataclass(frozen=True)
class Identity:
    """What a file must agree with, if its bounds are to hold for this fit."""

    data: str  # a digest
    parameters: Mapping[str, Any]  # as JSON gives them back
    if_absent: Mapping[str, Any]  # what a file means by leaving a parameter out


# From a version-1 file's digest and state to today's state, or to None if it is for other data.
Migration = Callable[[str, dict[str, Any]], dict[str, Any] | None]


class Checkpoint:
    """The first line names the problem and sums the second, which is the state."""

    def __init__(
        self, path: str | os.PathLike[str], identity: Identity, from_version_1: Migration
    ) -> None:
        self._path, self._identity, self._from_version_1 = Path(path), identity, from_version_1
        try:
            self.saved = self._read()
        except FileNotFoundError:
            self.saved = {}
        self.failure: OSError | None = None  # of the last save

    @contextmanager
    def saving(self, state: Callable[[], Mapping[str, Any]]) -> Iterator[None]:
        """At the start, at intervals and at the end. Only the first must succeed."""
        self._write(state())
        has_ended = threading.Event()

        def save() -> float:
            started = time.perf_counter()
            try:
                self._write(state())
                self.failure = None
            except OSError as error:
                self.failure = error
            return time.perf_counter() - started

        def keep_saving() -> None:
            seconds = 0.0
            while not has_ended.wait(max(_LEAST_SECONDS, _REST_PER_SAVE * seconds)):
                seconds = save()

        saver = threading.Thread(target=keep_saving, name="certree")
        saver.start()
        try:
            yield
        finally:
            has_ended.set()
            saver.join()
        save()

    def _write(self, state: Mapping[str, Any]) -> None:
        body = json.dumps(state, separators=(",", ":"))
        # A parameter is left out where that means the same, so earlier releases can read the file.
        parameters = {
            name: value
            for name, value in self._identity.parameters.items()
            if (name, value) not in self._identity.if_absent.items()
        }
        heading = {
            "format": _FORMAT,
            "version": FORMAT_VERSION,
            "data": self._identity.data,
            "parameters": parameters,
        }
        heading["sha256"] = _sum_of(heading, body)
        write_atomically(self._path, f"{json.dumps(heading)}\n{body}\n")

    def _read(self) -> dict[str, Any]:
        if self._path.stat().st_size > MAX_FILE_BYTES or not self._path.is_file():
            raise self._refusal(f"is not a file of up to {MAX_FILE_BYTES:,} bytes")
        try:
            first_line, _, body = self._path.read_text(encoding="utf-8-sig").partition("\n")
            heading = json.loads(first_line)
            if heading["format"] != _FORMAT:
                raise KeyError("format")
            is_newer = heading["version"] > FORMAT_VERSION
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self._refusal("is damaged, or is not a certree checkpoint") from None
        if is_newer:
            raise self._refusal("is from a newer release of certree")
        if heading.pop("sha256", None) != _sum_of(heading, body.strip()):
            raise self._refusal("is damaged")
        self._check_parameters(heading["parameters"])
        state: dict[str, Any] | None = None
        if heading["version"] == 1:
            state = self._from_version_1(heading["data"], json.loads(body))
        elif heading["data"] == self._identity.data:
            state = json.loads(body)
        if state is None:
            raise self._refusal("was made for other data, weights, costs or rules")
        return state

    def _check_parameters(self, saved: Mapping[str, Any]) -> None:
        identity = self._identity
        theirs = {**identity.if_absent, **saved}
        for name, own in identity.parameters.items():
            if name not in theirs:
                raise self._refusal(f"was made without {name}")
            if theirs[name] != own:
                raise self._refusal(f"was made with {name}={theirs[name]!r}, not {own!r}")
        if unknown := saved.keys() - identity.parameters.keys():
            raise self._refusal(f"is from a newer release of certree, which has {min(unknown)!r}")

    def _refusal(self, cause: str) -> CheckpointError:
        return CheckpointError(f"the checkpoint {self._path} {cause}; it is left as it is")


def is_made_without(path: str | os.PathLike[str], parameter: str) -> bool:
    """False too if there is no such checkpoint. It is for `Checkpoint` to say what is wrong."""
    if not Path(path).is_file():
        return False
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return parameter not in json.loads(file.readline(MAX_FILE_BYTES))["parameters"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def _sum_of(heading: Mapping[str, Any], body: str) -> str:
    return hashlib.sha256((json.dumps(heading, sort_keys=True) + body).encode()).hexdigest()
