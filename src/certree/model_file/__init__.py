"""The model file: versioned JSON that holds data only, with a large model's nodes in binary."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from certree.errors import ModelFileError
from certree.files import atomic_writer
from certree.model_file import archive, compact, json_text
from certree.model_file.classifiers import SavedClassifier, classifier_of
from certree.model_file.migrations import migrated
from certree.model_file.regressors import SavedRegressor, regressor_of
from certree.model_file.schema import FORMAT_VERSION, ClassifierDocument, Header, RegressorDocument

__all__ = ["SavedClassifier", "SavedRegressor", "read_model", "write_model"]

MAX_JSON_BYTES = 2**30
# A model with more predicted values or class counts than this takes the compact form.
MAX_PLAIN_SIZE = 50_000
_NO_MODEL = "is damaged or is not a certree model"


def write_model(path: str | os.PathLike[str], model: SavedClassifier | SavedRegressor) -> None:
    is_compact = model.size > MAX_PLAIN_SIZE and all(map(compact.is_in_reading_order, model.trees))
    content = json_text.encoded(model.to_document(with_nodes=not is_compact))
    try:
        _check_loads(content, model, is_compact)
    except ModelFileError as error:
        raise ValueError(f"this model cannot be saved, as its file {error}") from None
    with atomic_writer(path) as file:
        if is_compact:
            archive.write_archive(file, content, map(compact.arrays_of, model.trees))
        else:
            file.write(content)


def _check_loads(content: bytes, model: SavedClassifier | SavedRegressor, is_compact: bool) -> None:
    document = _document_of(content)
    with _complaining("is damaged"):
        if isinstance(model, SavedClassifier):
            assert isinstance(document, ClassifierDocument)
            classifier_of(document, model.trees if is_compact else [])
        else:
            assert isinstance(document, RegressorDocument)
            regressor_of(document, model.trees if is_compact else [])


def read_model(path: str | os.PathLike[str]) -> SavedClassifier | SavedRegressor:
    try:
        with Path(path).open("rb") as file:
            content, arrays = _parts_of(file)
        return _model_of(_document_of(content), arrays)
    except ModelFileError as error:
        raise ModelFileError(f"{os.fspath(path)} {error}") from None


def _parts_of(file: BinaryIO) -> tuple[bytes, compact.Arrays]:
    """The JSON, and the arrays of the compact form."""
    start = file.read(len(archive.SIGNATURE))
    if start != archive.SIGNATURE:
        _check_length(os.fstat(file.fileno()).st_size)
        # A pipe has no size, so it is measured as it is read.
        content = bytearray(start)
        while chunk := file.read(2**20):
            content += chunk
            _check_length(len(content))
        return bytes(content), {}
    with _complaining(_NO_MODEL):
        return archive.read_archive(file if file.seekable() else io.BytesIO(start + file.read()))


def _check_length(n_bytes: int) -> None:
    if n_bytes > MAX_JSON_BYTES:
        raise ModelFileError(f"is over the limit of {MAX_JSON_BYTES:,} bytes for a model's JSON")


def _document_of(content: bytes) -> ClassifierDocument | RegressorDocument:
    _check_length(len(content))
    with _complaining(_NO_MODEL):
        document = json_text.decoded(content)
        header = Header.model_validate(document)
    if header.version > FORMAT_VERSION:
        raise ModelFileError(
            f"has format version {header.version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade certree"
        )
    document = migrated(document, header.version)
    with _complaining("is damaged"):
        kind = RegressorDocument if header.task == "regression" else ClassifierDocument
        return kind.model_validate(document)


def _model_of(
    document: ClassifierDocument | RegressorDocument, arrays: compact.Arrays
) -> SavedClassifier | SavedRegressor:
    with _complaining("is damaged"):
        if isinstance(document, ClassifierDocument):
            by_tree = archive.arrays_by_tree(arrays, compact.CLASS_ARRAYS) if arrays else ()
            count = len(document.classes.values)
            return classifier_of(document, [compact.class_tree_of(own, count) for own in by_tree])
        by_tree = archive.arrays_by_tree(arrays, compact.VALUE_ARRAYS) if arrays else ()
        count = document.targets.count
        return regressor_of(document, [compact.value_tree_of(own, count) for own in by_tree])


@contextmanager
def _complaining(verdict: str) -> Iterator[None]:
    """Turns a failed check into an error whose words read on from the file's name."""
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        complaint = first["msg"].removeprefix("Value error, ")
        raise ModelFileError(": ".join(filter(None, [verdict, place, complaint]))) from None
    except ValueError as error:
        raise ModelFileError(f"{verdict}: {error}") from None
