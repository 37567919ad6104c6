"""The outcome of `evaluate`."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from certree.export.explanations import leaf_rules
from certree.export.validation.leaf_table import figure_noun, training_figures
from certree.export.validation.text import to_text
from certree.model.fit_record import FitRecord
from certree.model.observed_requirements import failed
from certree.model.predictor import Classes, Policy, Predictor
from certree.model.requirements import parse_requirements
from certree.model.validation import Validation


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How a model did on some rows. A figure that they leave undefined is NaN; see `notes`."""

    _predictor: Predictor
    _record: FitRecord
    _figures: Validation

    @property
    def rows(self) -> int:
        """The number of rows, without those of weight zero."""
        return self._figures.rows

    @property
    def metrics(self) -> dict[str, float]:
        """Each metric by name, as scikit-learn defines it, and `population_stability`."""
        return {name: one.value for name, one in self._figures.metrics.items()}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each metric that has one."""
        metrics = self._figures.metrics.items()
        return {name: (one.low, one.high) for name, one in metrics if not math.isnan(one.low)}

    @property
    def baseline(self) -> dict[str, float]:
        """The metrics of a single leaf that is fitted to the training rows."""
        return dict(self._figures.baseline)

    @property
    def requirement_values(self) -> dict[str, float]:
        """By the text of each of the model's requirements, its measure on these rows. A gap needs
        `sensitive_features`."""
        return dict(self._figures.requirement_values)

    @property
    def failed_requirements(self) -> list[str]:
        """The requirements that these rows do not meet. One whose value is NaN is not listed."""
        values = self._figures.requirement_values
        return [one.text for one in failed(parse_requirements(values), values)]

    @property
    def notes(self) -> list[str]:
        """Why a metric is blank, and what else a reader must know."""
        return list(self._figures.notes)

    @property
    def leaves(self) -> pd.DataFrame:
        """A row for each leaf, with its training and observed rate or mean. A forest has none."""
        return self._leaves.copy()

    @cached_property
    def _leaves(self) -> pd.DataFrame:
        predictor, figures = self._predictor, self._figures
        leaves = predictor.tree.leaves[: len(figures.leaf_rows)]
        columns: dict[str, Any] = {
            "leaf": leaves,
            "rule": leaf_rules(predictor, leaves.tolist()),
            "training_rows": predictor.tree.node_rows[leaves],
            "rows": figures.leaf_rows,
        }
        noun = figure_noun(predictor)
        if isinstance(predictor, Classes | Policy):
            columns["prediction"] = predictor.node_outputs[leaves, 0]
        if isinstance(predictor, Classes):
            columns["probability"] = predictor.rated_probabilities[leaves]
        table = np.full((len(leaves), len(predictor.targets), 4), np.nan)
        table[:, :, 0] = training_figures(predictor, self._record)[leaves]
        table[figures.observed_leaves, :, 1:] = figures.leaf_figures
        for place, target in enumerate(predictor.targets):
            suffix = f"_{target}" if len(predictor.targets) > 1 else ""
            for part, name in enumerate([f"training_{noun}", f"observed_{noun}", "low", "high"]):
                columns[name + suffix] = table[:, place, part]
        return pd.DataFrame(columns)

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each group of `sensitive_features`, with its metrics and their intervals."""
        names = self._figures.baseline
        lines = [
            [group.name, group.rows, *(part for name in names for part in group.metrics[name])]
            for group in self._figures.groups
        ]
        headings = [name + suffix for name in names for suffix in ("", "_low", "_high")]
        return pd.DataFrame(lines, columns=["group", "rows", *headings])

    def to_text(self) -> str:
        """The findings in words, and tables of the requirements, metrics, leaves and groups."""
        return to_text(self._predictor, self._record, self._figures)

    def to_html(self, *, title: str | None = None, max_depth: int | None = None) -> str:
        """The model's page, with this validation and its charts."""
        from certree.export.page import to_html

        return to_html(self._predictor, self._record, self._figures, title, max_depth)

    def __repr__(self) -> str:
        metrics = "".join(f", {name}={value:.4g}" for name, value in self.metrics.items())
        return f"Evaluation(rows={self.rows}{metrics})"
