"""The rates that were required or maximized, for any model's predictions on the held-out rows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.cli.report import Classifier
from certree.export.validation.requirement_table import value_text
from certree.export.wording import inert
from certree.model.observed_requirements import confusion_of, observed_value
from certree.model.requirements import measure_of, parse_requirements


class Rates:
    def __init__(
        self,
        model: Classifier,
        labels: NDArray[np.intp],
        weights: NDArray[np.float64],
        groups: pd.DataFrame | None,
    ) -> None:
        """The rows' labels, like their predictions later, are places among the model's classes."""
        self._model, self._labels, self._weights = model, labels, weights
        self._maximized = getattr(model, "maximize", None)
        self._required = {
            one.text: one for one in parse_requirements(getattr(model, "requirements", None))
        }
        self._groups: NDArray[np.intp] = np.zeros(len(labels), dtype=np.intp)
        if groups is not None:
            grouped = groups.groupby(list(groups.columns), dropna=False, observed=True)
            self._groups = np.asarray(grouped.ngroup(), dtype=np.intp)

    def scores(self, predicted: NDArray[np.intp]) -> dict[str, Any]:
        """Under `maximize` this has the `loss`, which is then no mean over the rows."""
        if not (self._required or self._maximized):
            return {}
        positive = self._model.classes_.tolist().index(self._model.pos_label_)
        is_positive, is_flagged = self._labels == positive, predicted == positive
        confusion = confusion_of(self._groups, is_positive, is_flagged, self._weights)
        scores: dict[str, Any] = {}
        if self._maximized:
            scores["loss"] = 1 - measure_of(self._maximized, confusion)
        if values := {text: observed_value(one, confusion) for text, one in self._required.items()}:
            scores["requirement_values"] = {
                text: None if math.isnan(value) else value for text, value in values.items()
            }
        return scores

    def headings(self) -> list[str]:
        return list(map(inert, self._required))

    def cells(self, scores: Mapping[str, Any]) -> list[str]:
        cells = []
        for text, one in self._required.items():
            value = scores["requirement_values"][text]
            mark = "" if value is None or one.is_met_by(value) else "FAILS "
            cells.append(mark + value_text(one, math.nan if value is None else value))
        return cells
