"""A file's rows for a new fit under a saved model's settings.

A saved model lacks the levels that it does not use, so the file is read as for `fit`, with the
flags that the model's columns imply.
"""

import csv
import io
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.cli.flags import read_options
from certree.cli.named_columns import NamedFeature
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.ordered import parse_order
from certree.cli.report import Classifier, Model
from certree.cli.training_table import TrainingTable, read_training_table
from certree.export.wording import listed
from certree.model.columns import READINGS, Columns, ColumnType
from certree.model.values import folded


def read_for_refit(model: Model, targets: list[str], flags: SimpleNamespace) -> TrainingTable:
    """The features are the model's, in its order."""
    trained = model.columns_
    names = trained.names or []
    types = {name: trained.type_of(place) for place, name in enumerate(names)}
    ordered = list(flags.ordered or ())
    given = {parse_order(text).name for text in ordered}
    ordered += [
        _as_flag(name, own.levels)
        for name, own in types.items()
        if own.kind == "ordered"
        and own.level_type == "text"
        and own.levels[1:]
        and name not in given
    ]
    table = read_training_table(
        flags.data,
        _options_like(trained, read_options(flags)),
        targets=targets,
        task="classification" if isinstance(model, Classifier) else "regression",
        skips_missing_target=flags.skip_missing_target,
        weight=flags.sample_weight,
        use=names,
        uses_no_others=bool(names),
        categorical=[
            name
            for name, own in types.items()
            if own.kind == "category" and own.level_type == "text"
        ],
        ordered=ordered,
        sensitive=flags.sensitive or (),
        named=[
            NamedFeature(name, "the model") for name, own in types.items() if own.kind == "ordered"
        ],
    )
    features = _as_in_training(table, types) if names else table.features
    model.apply(features if names else features.to_numpy())  # refuses a column of another type
    labels = _as_classes(table, model) if isinstance(model, Classifier) else table.labels
    return replace(table, features=features, labels=labels)


def _as_in_training(table: TrainingTable, types: dict[str, ColumnType]) -> pd.DataFrame:
    """The features in the model's order, under its spellings of their names."""
    names = list(types)
    features = table.features[[table.spellings[name] for name in names]].set_axis(names, axis=1)
    readings = table.features.attrs[READINGS]
    features.attrs[READINGS] = {
        name: readings[name] for name in readings.keys() - table.features.keys()
    }
    features.attrs[READINGS] |= {name: readings[table.spellings[name]] for name in names}
    for name, own in types.items():
        was, unit = own.reading.unit, features.attrs[READINGS][name].unit
        if was and unit and unit != was:
            raise ValueError(f"{name!r} is in {unit}, but the column was in {was} in training")
    return features


def _as_classes(table: TrainingTable, model: Classifier) -> NDArray[Any]:
    """The model's parameters name its own classes, whose type a text file does not keep."""
    texts = [str(one).removesuffix(".0") for one in model.classes_.tolist()]
    places = {spell(text): at for spell in (folded, str) for at, text in enumerate(texts)}
    codes, labels = pd.factorize(table.labels)
    found = []
    for label in (str(one).removesuffix(".0") for one in labels):
        if (place := places.get(label, places.get(folded(label)))) is None:
            raise ValueError(
                f"{table.targets[0]!r} has the label {label[:40]!r}, which the model never saw; "
                f"its classes are {listed(map(repr, texts))}"
            )
        found.append(place)
    return np.asarray(model.classes_[found][codes])


def _options_like(trained: Columns, given: ReadOptions) -> ReadOptions:
    readings = {trained.name_of(place): own.reading for place, own in trained.types.items()}

    def shared(field: str) -> object:
        ways = {getattr(one, field) for one in readings.values()} - {None}
        return getattr(given, field) or (ways.pop() if len(ways) == 1 else None)

    def with_case(case: str) -> list[str]:
        named = [*given.keep_case, *given.ignore_case]
        return [name for name, one in readings.items() if one.case == case and name not in named]

    choices: dict[str, object] = {
        "missing": [*given.missing, *(code for one in readings.values() for code in one.missing)],
        "keep_case": [*given.keep_case, *with_case("keep")],
        "ignore_case": [*given.ignore_case, *with_case("ignore")],
        "decimal": shared("decimal"),
        "date_order": shared("date_order"),
    }
    return replace(given, **choices)  # type: ignore[arg-type]


def _as_flag(name: str, levels: tuple[object, ...]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="").writerow([name, *levels])
    quoted_name = len(name) + name.count('"') + 2
    return f"{line.getvalue()[:quoted_name]}={line.getvalue()[quoted_name + 1 :]}"
