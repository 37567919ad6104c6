"""Notes, predictions, and where they go."""

import errno
import os
import re
import stat
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from certree.export.wording import inert
from certree.files import write_atomically

# A signed amount, or the dash of a missing one.
_HARMLESS = re.compile(r" *([+-][$€£]?[0-9.,]+([eE][+-]?[0-9]+)? ?[%$€£]?|-) *")


def note(*messages: str) -> None:
    for message in messages:
        print(f"certree: {inert(message)}", file=sys.stderr)


def text_cell(text: str) -> str:
    """Quotes a text, so that no choice of separator in a spreadsheet can start a cell inside it.
    An apostrophe before it keeps a spreadsheet from running it as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _HARMLESS.fullmatch(text)
    return ("\"'" if is_formula else '"') + text.replace('"', '""') + '"'


def number_cell(value: float) -> str:
    """Writes every digit, so that the file obeys the output rules as the predictions do."""
    return repr(value).removesuffix(".0")


def check_destination(out: Path | None, *inputs: Path, flag: str = "--out") -> None:
    """Refuses a path that cannot be written, or is an input, before any work is spent on it."""
    if out is None:
        return
    try:
        _try_writing(out)
    except IsADirectoryError:
        raise ValueError(f"{flag} {out} is a folder; name a file") from None
    except FileNotFoundError:
        folder = out.resolve().parent if out.parent.is_dir() else out.parent
        cause = "takes no new files" if folder.is_dir() else "does not exist"
        raise ValueError(f"{flag} {out}: the folder {folder} {cause}") from None
    except PermissionError:
        raise ValueError(f"{flag} {out}: no permission to write there") from None
    except OSError as error:
        raise ValueError(f"{flag} {out}: {error.strerror}") from None
    if out.is_file() and any(source.exists() and out.samefile(source) for source in inputs):
        raise ValueError(f"{flag} {out} would overwrite an input; name another file")


def _try_writing(path: Path) -> None:
    """Raises what `write_atomically` would, and leaves the path as it is."""
    try:
        mode = path.stat().st_mode  # Unlike `exists`, it reports a loop of links.
    except FileNotFoundError:
        path.touch()
        created = path.resolve()  # If the path is a link, the new file is where it leads.
        try:
            _try_replacing(created)
        finally:
            created.unlink()
        return
    if stat.S_ISDIR(mode):
        raise IsADirectoryError
    if not os.access(path, os.W_OK):
        raise PermissionError
    if stat.S_ISREG(mode):
        _try_replacing(path.resolve())
    elif not stat.S_ISFIFO(mode):  # Closing a pipe would tell its reader that all is written.
        os.close(os.open(path, os.O_WRONLY))


def _try_replacing(file: Path) -> None:
    trial = file.with_name(f".certree-{uuid.uuid4().hex}")
    write_atomically(trial, "trial")
    trial.unlink()
    if os.path.ismount(file):
        raise OSError(errno.EBUSY, "a mounted file cannot be replaced; mount its folder instead")
    # Replacing a file needs the right to remove it, which is lacking for another user's file in a
    # folder such as /tmp. `rmdir` never removes a file, but Linux checks that right first.
    with suppress(NotADirectoryError, FileNotFoundError):
        file.rmdir()
