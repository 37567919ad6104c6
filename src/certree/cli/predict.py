"""`certree predict`."""

from pathlib import Path

import pandas as pd

from certree import OptimalTreeClassifier
from certree.cli.cells import is_number, read_features
from certree.cli.output import predictions_csv
from certree.cli.sheet import read_sheet
from certree.files import write_atomically


def predict_file(
    model: OptimalTreeClassifier,
    data: Path,
    out: Path | None,
    separator: str | None,
    decimal: str | None,
) -> None:
    if hasattr(model, "feature_names_in_"):
        names = model.feature_names_in_.tolist()
        values = read_features(read_sheet(data, names, separator), names, decimal)
        labels = model.predict(pd.DataFrame(values, columns=names, copy=False))
    else:
        sheet = read_sheet(data, [], separator)
        names = [name for name in sheet.names if name]
        if len(names) != model.n_features_in_ or all(map(is_number, names)):
            raise ValueError(
                f"the model was fitted without column names, so {data} must have a header of "
                f"exactly {model.n_features_in_} names, with the columns in the order of training"
            )
        labels = model.predict(read_features(sheet, names, decimal))

    text = predictions_csv(labels.tolist())
    if out is None:
        print(text, end="")
    else:
        write_atomically(out, text)
