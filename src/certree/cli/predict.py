"""`certree predict`."""

from pathlib import Path

from certree.cli.output import labels_csv, note, values_csv
from certree.cli.reading import ReadOptions, Wanted, read_new_rows
from certree.cli.regression import Regressor
from certree.cli.report import Model
from certree.columns import ColumnType
from certree.files import write_atomically


def predict_file(model: Model, data: Path, out: Path | None, options: ReadOptions) -> None:
    by_name = hasattr(model, "feature_names_in_")
    names = model.feature_names_in_ if by_name else range(model.n_features_in_)
    used = set(model.used_features_)
    columns = [
        _wanted(str(name), model.columns_.type_of(place), place in used)
        for place, name in enumerate(names)
    ]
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


def _wanted(name: str, column: ColumnType, is_used: bool) -> Wanted:
    """A model fitted in Python may have numbers, booleans or dates for levels."""
    kind = column.level_type or column.kind
    if kind in {"date", "instant"}:
        return Wanted(name, "date")
    if kind in {"number", "boolean"}:
        return Wanted(name, "boolean" if kind == "boolean" else "number")
    return Wanted(name, "text", list(map(str, column.levels)), is_used)
