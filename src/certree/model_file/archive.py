"""The compact form's container: a ZIP archive of a JSON document and raw arrays of numbers.

Nothing in it is compressed. Reading it therefore takes memory in proportion to its size, and
most of a large model is floating-point numbers, which hardly compress.
"""

import io
import zipfile
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from certree.model.tree import MAX_TREES
from certree.model_file.compact import Arrays

SIGNATURE = b"PK\x03\x04"
_DOCUMENT, _LENGTHS = "model.json", "lengths"
# The types go from narrow to wide, and each holds every value of those before it.
_TYPES = {name: np.dtype(name).newbyteorder("<") for name in ("int8", "int16", "int32", "float64")}


def write_archive(file: BinaryIO, document: bytes, trees: Iterable[Arrays]) -> None:
    """Each member of the archive holds the same array of all the trees, joined end to end."""
    parts: dict[str, list[NDArray[Any]]] = {_LENGTHS: []}
    for arrays in trees:
        lengths = np.array([len(array) for array in arrays.values()], dtype=np.float64)
        for name, array in {_LENGTHS: lengths, **arrays}.items():
            parts.setdefault(name, []).append(_narrowed(array))
    with zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so that one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for name, own in parts.items():
            dtype = max((part.dtype for part in own), key=lambda dtype: dtype.itemsize)
            entry = zipfile.ZipInfo(f"{name}.{dtype.name}")
            with archive.open(entry, "w", force_zip64=True) as member:
                for part in own:
                    member.write(part.astype(dtype, copy=False).tobytes())


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """Casts to the narrowest type that gives back the same bits, the sign of a zero included."""
    *integers, widest = _TYPES.values()
    for dtype in integers:
        with np.errstate(invalid="ignore"):
            narrow = array.astype(dtype)
        if narrow.astype(array.dtype).tobytes() == array.tobytes():
            return narrow
    return array.astype(widest, copy=False)


def read_archive(file: BinaryIO) -> tuple[bytes, dict[str, NDArray[Any]]]:
    """Returns the JSON document, and the arrays by name."""
    size = file.seek(0, io.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
                raise ValueError("it has compressed members")
            if sum(entry.compress_size for entry in entries) > size:
                raise ValueError("its members are larger than the whole")
            if any(not 0 <= entry.header_offset < size for entry in entries):
                raise ValueError("a member lies outside it")
            document, arrays = archive.read(_DOCUMENT), {}
            for entry in entries:
                if entry.filename != _DOCUMENT:
                    name, _, type_name = entry.filename.partition(".")
                    arrays[name] = np.frombuffer(archive.read(entry), _TYPES[type_name])
    except (zipfile.BadZipFile, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise ValueError(f"the archive cannot be read ({error})") from None
    return document, arrays


def arrays_by_tree(arrays: Arrays, names: Sequence[str]) -> Iterable[Arrays]:
    if arrays.keys() != {_LENGTHS, *names}:
        raise ValueError(f"its arrays must be {_LENGTHS}, {', '.join(names)}")
    lengths = arrays[_LENGTHS]
    n_trees, rest = divmod(len(lengths), len(names))
    if rest or not 1 <= n_trees <= MAX_TREES:
        raise ValueError(f"it must give the arrays' lengths for 1 to {MAX_TREES:,} trees")
    is_count = (lengths >= 0) & (lengths < 2.0**40) & (lengths == np.floor(lengths))
    ends = np.where(is_count, lengths, 0).astype(np.int64).reshape(n_trees, -1).cumsum(axis=0)
    if not is_count.all() or ends[-1].tolist() != [len(arrays[name]) for name in names]:
        raise ValueError("the lengths of its arrays do not add up")
    starts = [0] * len(names)
    for own in ends.tolist():
        spans = zip(names, starts, own, strict=True)
        yield {name: arrays[name][start:end] for name, start, end in spans}
        starts = own
