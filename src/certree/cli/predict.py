"""`certree predict`."""

from pathlib import Path

import numpy as np
import pandas as pd

from certree.cli.output import labels_csv, note, values_csv
from certree.cli.reading.new_rows import read_new_rows
from certree.cli.reading.options import ReadOptions
from certree.cli.report import Model, Regressor
from certree.files import write_atomically


def predict_file(model: Model, data: Path, out: Path | None, options: ReadOptions) -> None:
    columns = model.columns_
    rows, notes = read_new_rows(data, options, columns, model.used_features_)
    # The file need not have the columns that no split uses.
    unused = pd.arrays.SparseArray(np.full(len(rows), np.nan))
    whole = {place: rows.get(place, unused) for place in range(columns.count)}
    table = pd.DataFrame(whole, copy=False)
    table = table.set_axis(columns.names or columns.other_labels or table.columns, axis=1)
    predicted = model.predict(table)
    note(*notes)

    if isinstance(model, Regressor):
        targets = model.target_names_ or [f"y{place}" for place in range(model.n_outputs_)]
        text = values_csv(targets, predicted.reshape(len(predicted), -1).tolist())
    else:
        text = labels_csv(predicted.tolist())
    if out is None:
        print(text, end="")
    else:
        write_atomically(out, text)
