"""Writing files so that a failure leaves what was there before."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: str | os.PathLike[str], data: str | bytes) -> None:
    content = data.encode("utf-8") if isinstance(data, str) else data
    with atomic_writer(path) as file:
        file.write(content)


@contextmanager
def atomic_writer(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device must be written to, not replaced.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".certree-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):  # but a loop of links is an error
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
