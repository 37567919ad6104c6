"""`certree predict`."""

from collections.abc import Sequence
from pathlib import Path

from certree.cli.output import labels_csv, note, values_csv
from certree.cli.reading import ReadOptions, Wanted, read_new_rows
from certree.cli.regression import Regressor
from certree.cli.report import Model
from certree.files import write_atomically


def predict_file(model: Model, data: Path, out: Path | None, options: ReadOptions) -> None:
    by_name = hasattr(model, "feature_names_in_")
    names = model.feature_names_in_ if by_name else range(model.n_features_in_)
    columns = list(map(_wanted, map(str, names), model.feature_types_, model.categories_))
    rows = read_new_rows(data, options, columns, by_name=by_name)
    predicted = model.predict(rows.features if by_name else rows.features.to_numpy())
    for line in rows.notes:
        note(line)

    if isinstance(model, Regressor):
        targets = model.target_names_ or [f"y{place}" for place in range(model.n_outputs_)]
        text = values_csv(targets, predicted.reshape(len(predicted), -1).tolist())
    else:
        text = labels_csv(predicted.tolist())
    if out is None:
        print(text, end="")
    else:
        write_atomically(out, text)


def _wanted(name: str, kind: str, levels: Sequence[object]) -> Wanted:
    """A model fitted in Python may have numbers or booleans for levels."""
    if kind == "date":
        return Wanted(name, "date")
    if kind == "boolean" or (levels and isinstance(levels[0], bool)):
        return Wanted(name, "boolean")
    if kind == "number" or (levels and not isinstance(levels[0], str)):
        return Wanted(name, "number")
    return Wanted(name, "text", list(map(str, levels)))
