"""The model file: versioned JSON that holds data only, with a large model's nodes in binary."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pydantic import ValidationError

from certree.errors import ModelFileError
from certree.files import atomic_writer
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Policy, Predictor, Survival, Values
from certree.model_file import archive, compact, json_text
from certree.model_file.checks import check_missing_counts
from certree.model_file.classifiers import classes_of, classifier_fields
from certree.model_file.decisions import policy_fields, policy_of, survival_fields, survival_of
from certree.model_file.migrations import migrated
from certree.model_file.parts import record_of, shared_fields
from certree.model_file.regressors import regressor_fields, values_of
from certree.model_file.requirements import check_requirements
from certree.model_file.schema import (
    FORMAT_VERSION,
    ClassifierDocument,
    Document,
    Header,
    PolicyDocument,
    RegressorDocument,
    SurvivalDocument,
)

MAX_JSON_BYTES = 2**30
# A model with more predicted values or class counts than this takes the compact form.
MAX_PLAIN_SIZE = 50_000
_NO_MODEL = "is damaged or is not a certree model"


class _Kind(NamedTuple):
    predictor: type
    document: type[Document]
    fields_of: Callable[..., dict[str, Any]]
    predictor_of: Callable[[Any, Sequence[Any]], Predictor]


_KINDS: dict[str, _Kind] = {
    "classification": _Kind(Classes, ClassifierDocument, classifier_fields, classes_of),
    "regression": _Kind(Values, RegressorDocument, regressor_fields, values_of),
    "policy": _Kind(Policy, PolicyDocument, policy_fields, policy_of),
    "survival": _Kind(Survival, SurvivalDocument, survival_fields, survival_of),
}


def task_of(predictor: Predictor) -> str:
    return next(task for task, kind in _KINDS.items() if kind.predictor is type(predictor))


def write_model(path: str | os.PathLike[str], predictor: Predictor, record: FitRecord) -> None:
    """The record's parameters must be in the form that JSON can hold."""
    trees: Sequence[Any] = predictor.trees
    is_large = sum(tree.n_figures for tree in trees) > MAX_PLAIN_SIZE
    is_compact = is_large and all(map(compact.is_in_reading_order, trees))
    content = json_text.encoded(to_document(predictor, record, with_nodes=not is_compact))
    # The checks of loading run first, so that no file is written that could not be read back.
    try:
        document = _document_of(content)
        with _failing_as("is damaged"):
            _predictor_of(document, trees if is_compact else [])
    except ModelFileError as error:
        raise ValueError(f"this model cannot be saved, as its file {error}") from None
    with atomic_writer(path) as file:
        if is_compact:
            archive.write_archive(file, content, map(compact.arrays_of, trees))
        else:
            file.write(content)


def to_document(predictor: Predictor, record: FitRecord, *, with_nodes: bool) -> dict[str, Any]:
    own = _KINDS[task_of(predictor)].fields_of(predictor, record, with_nodes=with_nodes)
    return shared_fields(predictor, record) | own


def read_model(path: str | os.PathLike[str]) -> tuple[Predictor, FitRecord]:
    try:
        with Path(path).open("rb") as file:
            content, arrays = _parts_of(file)
        document = _document_of(content)
        with _failing_as("is damaged"):
            trees = _compact_trees(document, arrays) if arrays else []
            return _predictor_of(document, trees), record_of(document)
    except ModelFileError as error:
        raise ModelFileError(f"{os.fspath(path)} {error}") from None


def _parts_of(file: BinaryIO) -> tuple[bytes, compact.Arrays]:
    """Returns the JSON and the arrays of the compact form. A plain file has no arrays."""
    start = file.read(len(archive.SIGNATURE))
    if start != archive.SIGNATURE:
        _check_length(os.fstat(file.fileno()).st_size)
        # A pipe has no size, so it is measured as it is read.
        content = bytearray(start)
        while chunk := file.read(2**20):
            content += chunk
            _check_length(len(content))
        return bytes(content), {}
    with _failing_as(_NO_MODEL):
        return archive.read_archive(file if file.seekable() else io.BytesIO(start + file.read()))


def _check_length(n_bytes: int) -> None:
    if n_bytes > MAX_JSON_BYTES:
        raise ModelFileError(f"is over the limit of {MAX_JSON_BYTES:,} bytes for a model's JSON")


def _document_of(content: bytes) -> Document:
    _check_length(len(content))
    with _failing_as(_NO_MODEL):
        document = json_text.decoded(content)
        header = Header.model_validate(document)
    if header.version > FORMAT_VERSION:
        raise ModelFileError(
            f"has format version {header.version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade certree"
        )
    document = migrated(document, header.version)
    with _failing_as("is damaged"):
        kind = _KINDS.get(str(header.task), _KINDS["classification"]).document
        check_requirements(checked := kind.model_validate(document))
        return checked


def _compact_trees(document: Document, arrays: compact.Arrays) -> Sequence[Any]:
    if isinstance(document, ClassifierDocument):
        by_tree = archive.arrays_by_tree(arrays, compact.CLASS_ARRAYS)
        return [compact.class_tree_of(own, len(document.classes.values)) for own in by_tree]
    by_tree = archive.arrays_by_tree(arrays, compact.VALUE_ARRAYS)
    n_targets = document.targets.count if isinstance(document, RegressorDocument) else 1
    return [compact.value_tree_of(own, n_targets) for own in by_tree]


def _predictor_of(document: Document, trees: Sequence[Any]) -> Predictor:
    predictor = _KINDS[document.task].predictor_of(document, trees)
    check_missing_counts(predictor.tree, counts := dict(document.mostly_missing))
    return replace(predictor, mostly_missing=counts)


@contextmanager
def _failing_as(problem: str) -> Iterator[None]:
    """Turns a failed check into an error whose message is to follow the file's name."""
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        complaint = first["msg"].removeprefix("Value error, ")
        raise ModelFileError(": ".join(filter(None, [problem, place, complaint]))) from None
    except ValueError as error:
        raise ModelFileError(f"{problem}: {error}") from None
