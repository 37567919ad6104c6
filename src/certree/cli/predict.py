"""`certree predict`. It holds one batch of rows at a time."""

import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from numbers import Number
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from certree import OptimalPolicyTree, OptimalSurvivalTree
from certree.cli.output import note, number_cell, text_cell
from certree.cli.reading.missing import spelling
from certree.cli.reading.new_rows import Batch, NewRows
from certree.cli.reading.options import ReadOptions
from certree.cli.report import Classifier, Model, Regressor, rules_of
from certree.cli.row_errors import located
from certree.constraints.rules import naming_rules
from certree.export.wording import counted
from certree.files import atomic_writer

# The model sees at most this many rows at once, and fewer if they would have more values.
_MOST_ROWS, _MOST_VALUES = 2**17, 2**23
_OWN_NAME = re.compile(
    r"prediction|action|risk|leaf|rule|reasons|proba_\w+"
)  # which need no quotes


def predict_file(
    model: Model,
    data: Path,
    out: Path | None,
    options: ReadOptions,
    added: Sequence[str] = (),
    kept: Sequence[str] = (),
) -> None:
    """`added` has any of "proba", "leaf", "rule" and "reasons". `kept` names columns of `data`."""
    for name in added:
        _refuse_if_lacking(model, name)
    rows = NewRows(data, options, model.columns_, model.used_features_, kept)
    names, renamings = _distinct_names(rows.kept_names, _output_names(model, added))
    header = ",".join(name if _OWN_NAME.fullmatch(name) else text_cell(name) for name in names)
    lines = chain.from_iterable(_lines(model, added, batch) for batch in rows)
    with naming_rules(rules_of(model)), _writer(out, bool(model.row_features_)) as file:
        first = next(lines)  # A fault in the first batch then leaves the screen empty.
        for line in chain([header, first], lines):
            file.write(f"{line}\n".encode(errors="backslashreplace"))
        file.flush()
    note(*rows.notes, *renamings)
    if "reasons" in added and isinstance(model, Classifier):
        raised = f"the probability of {model.pos_label_!r}"
        note(f"reasons are what raised {raised}; fit --positive-class picks the class")


@contextmanager
def _writer(out: Path | None, may_refuse_rows: bool) -> Iterator[IO[bytes]]:
    """If a row may have no prediction, the screen gets nothing until all have one."""
    if out is not None:
        with atomic_writer(out) as file:
            yield file
    elif may_refuse_rows:
        with TemporaryFile() as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    else:
        yield sys.stdout.buffer


def _refuse_if_lacking(model: Any, name: str) -> None:
    if isinstance(model, OptimalPolicyTree):
        if name in {"proba", "reasons"}:
            raise ValueError(f"--{name} does not apply to a policy; try --rule")
        return
    is_regressor = not isinstance(model, Classifier)
    if name == "proba" and is_regressor:
        raise ValueError("--proba is for classes, but this model predicts numbers")
    if not hasattr(model, "explain"):
        raise ValueError(f"--{name} is for one tree, but this model is a forest")
    count = getattr(model, "n_outputs_", 1) if is_regressor else len(model.classes_)
    if name == "reasons" and count != (1 if is_regressor else 2):
        has = counted(count, "target") if is_regressor else counted(count, "class", "classes")
        raise ValueError(
            f"--reasons needs two classes or one target, but this model has {has}; try --rule"
        )


def _output_names(model: Any, added: Sequence[str]) -> list[str]:
    names = [
        {OptimalPolicyTree: "action", OptimalSurvivalTree: "risk"}.get(type(model), "prediction")
    ]
    if isinstance(model, Regressor):
        names = model.target_names_ or [f"y{place}" for place in range(model.n_outputs_)]
    for name in added:
        names += [f"proba_{c}" for c in model.classes_.tolist()] if name == "proba" else [name]
    return names


def _distinct_names(kept: list[str], outputs: list[str]) -> tuple[list[str], list[str]]:
    """Returns the header, in which an output yields its name to an earlier column, and notes."""
    names, notes, wanted = dict.fromkeys(kept), [], {*kept, *outputs}
    for output in outputs:
        name = output
        while name in names or (name != output and name in wanted):
            name += "_"
        if name != output:
            notes.append(f"the model's {output!r} is written as {name!r}, as that name is taken")
        names[name] = None
    return list(names), notes


def _lines(model: Any, added: Sequence[str], batch: Batch) -> Iterator[str]:
    values, kept, locate = batch
    step = max(1, min(_MOST_ROWS, _MOST_VALUES // model.n_features_in_))
    for start in range(0, len(values), step):
        part = slice(start, start + step)
        table = whole_table(model, values.iloc[part])
        columns = [_kept_cells(cells.iloc[part]) for cells in kept]
        with located(locate, range(len(values))[part]):
            columns.append(_output_cells(model, added, table))
        yield from map(",".join, zip(*columns, strict=True))


def whole_table(model: Model, values: pd.DataFrame) -> pd.DataFrame:
    """The file need not have the columns that no split uses."""
    columns, unused = model.columns_, pd.arrays.SparseArray(np.full(len(values), np.nan))
    whole = {place: values.get(place, unused) for place in range(columns.count)}
    table = pd.DataFrame(whole, copy=False)
    return table.set_axis(columns.names or columns.other_labels or table.columns, axis=1)


def _output_cells(model: Any, added: Sequence[str], table: pd.DataFrame) -> list[str]:
    """Returns each row's cells as one text. They are written out for one row of each kind."""
    if not hasattr(model, "explain") or (model.row_features_ and not added):
        return _predictions(model, table)
    leaves = model.apply(table)
    kinds = _kinds_of_rows(model, table, leaves) if {"rule", "reasons"} & set(added) else leaves
    _, firsts, places = np.unique(kinds, return_index=True, return_inverse=True)
    examples = table.iloc[firsts]
    columns = [] if model.row_features_ else [_predictions(model, examples)]
    if "proba" in added:
        columns.append(_numbers(model.predict_proba(examples)))
    if "leaf" in added:
        columns.append(list(map(str, leaves[firsts].tolist())))
    for name, conditions_of in (("rule", model.explain), ("reasons", model.reasons)):
        if name in added:
            columns.append([text_cell("; ".join(texts)) for texts in conditions_of(examples)])
    by_kind = np.array(list(map(",".join, zip(*columns, strict=True))), dtype=object)
    if model.row_features_:  # Rows of one kind then differ in their predictions.
        return list(map(",".join, zip(_predictions(model, table), by_kind[places], strict=True)))
    return list(by_kind[places].tolist())


def _kinds_of_rows(model: Model, table: pd.DataFrame, leaves: Any) -> Any:
    """Numbers the rows alike whose conditions read alike: they share a leaf, and lack the same
    values. An ordered level that is new counts as missing, so those levels are kept apart."""
    keys = [pd.Series(leaves, table.index)]
    for place in model.used_features_:
        cells = table.iloc[:, place]
        keys.append(cells if model.columns_.type_of(place).kind == "ordered" else cells.isna())
    return keys[0].groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()


def _predictions(model: Model, table: pd.DataFrame) -> list[str]:
    predicted = model.predict(table)
    if isinstance(model, Regressor | OptimalSurvivalTree):
        return _numbers(predicted.reshape(len(predicted), -1))
    return [
        str(one) if isinstance(one, Number) else text_cell(str(one)) for one in predicted.tolist()
    ]


def _numbers(table: Any) -> list[str]:
    return [",".join(map(number_cell, row)) for row in table.tolist()]


def _kept_cells(cells: pd.Series) -> list[str]:
    is_arrow = isinstance(cells.dtype, pd.ArrowDtype)
    return list(map(_kept_cell, pa.array(cells).to_pylist() if is_arrow else cells.tolist()))


def _kept_cell(cell: object) -> str:
    """Text is as it was typed. Of a value that the file stores with its type, every digit stays."""
    if isinstance(cell, str):
        return text_cell(cell)
    return spelling(cell) if cell is None or isinstance(cell, Number) else text_cell(spelling(cell))
