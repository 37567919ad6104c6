"""The model file: versioned JSON that holds data only."""

import json
import os
from pathlib import Path

from pydantic import ValidationError

from certree.errors import ModelFileError
from certree.files import write_atomically
from certree.model_file.classifiers import SavedClassifier, classifier_of
from certree.model_file.migrations import migrated
from certree.model_file.regressors import SavedRegressor, regressor_of
from certree.model_file.schema import FORMAT_VERSION, ClassifierDocument, Header, RegressorDocument

__all__ = ["SavedClassifier", "SavedRegressor", "read_model", "write_model"]

MAX_FILE_BYTES = 256 * 2**20


def write_model(path: str | os.PathLike[str], model: SavedClassifier | SavedRegressor) -> None:
    text = json.dumps(model.to_document(), default=str, separators=(",", ":")) + "\n"
    try:
        _parse(text.encode())
    except ModelFileError as error:
        raise ValueError(f"this model cannot be saved, as its file {error}") from None
    write_atomically(path, text)


def read_model(path: str | os.PathLike[str]) -> SavedClassifier | SavedRegressor:
    with Path(path).open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    try:
        return _parse(content)
    except ModelFileError as error:
        raise ModelFileError(f"{os.fspath(path)} {error}") from None


def _parse(content: bytes) -> SavedClassifier | SavedRegressor:
    """Errors read on from the file's name."""
    if len(content) > MAX_FILE_BYTES:
        raise ModelFileError(f"is over the limit of {MAX_FILE_BYTES // 2**20} MB for a model")
    try:
        text = content.decode("utf-8-sig")
        header = Header.model_validate_json(text)
    except UnicodeDecodeError:
        raise ModelFileError("is damaged or is not a certree model: it is not UTF-8 text") from None
    except ValidationError as error:
        raise ModelFileError(f"is damaged or is not a certree model: {_first(error)}") from None
    if (version := header.version) > FORMAT_VERSION:
        raise ModelFileError(
            f"has format version {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade certree"
        )
    if version < FORMAT_VERSION:
        text = json.dumps(migrated(json.loads(text), version))
    try:
        if header.task == "regression":
            return regressor_of(RegressorDocument.model_validate_json(text))
        return classifier_of(ClassifierDocument.model_validate_json(text))
    except ValidationError as error:
        raise ModelFileError(f"is damaged: {_first(error)}") from None
    except ValueError as error:
        raise ModelFileError(f"is damaged: {error}") from None


def _first(error: ValidationError) -> str:
    first = error.errors(include_input=False)[0]
    place = ".".join(map(str, first["loc"]))
    complaint = first["msg"].removeprefix("Value error, ")
    return f"{place}: {complaint}" if place else complaint
