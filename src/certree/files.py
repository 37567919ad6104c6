"""Writing files so that a failure leaves what was there before."""

import os
import shutil
import uuid
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], data: str | bytes) -> None:
    content = data.encode("utf-8") if isinstance(data, str) else data
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device must be written to, not replaced.
        Path(path).write_bytes(content)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".certree-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
