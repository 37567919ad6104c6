"""`certree predict`."""

from pathlib import Path

from certree import OptimalTreeClassifier
from certree.cli.output import note, predictions_csv
from certree.cli.reading import ReadOptions, Wanted, read_new_rows
from certree.files import write_atomically


def predict_file(
    model: OptimalTreeClassifier, data: Path, out: Path | None, options: ReadOptions
) -> None:
    by_name = hasattr(model, "feature_names_in_")
    names = model.feature_names_in_ if by_name else range(model.n_features_in_)
    columns = [Wanted(str(name), "number") for name in names]
    rows = read_new_rows(data, options, columns, by_name=by_name)
    labels = model.predict(rows.features if by_name else rows.features.to_numpy())
    for line in rows.notes:
        note(line)

    text = predictions_csv(labels.tolist())
    if out is None:
        print(text, end="")
    else:
        write_atomically(out, text)
