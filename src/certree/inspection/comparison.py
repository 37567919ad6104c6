"""The three inspections of one model, together."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from certree.export.comparison import Compared, to_text
from certree.inspection.resampling import Stability


@dataclass(frozen=True)
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    models : list of estimators
        As from `alternatives`.
    trees : DataFrame
        For each of them: its `objective`, `lower_bound` and `status`, its `cost` over the best, its
        `columns`, and the share of the rows on which it `differs` from the best.
    prices : DataFrame
        As from `column_prices`.
    within : float
        A tree is good if its objective is at most this share above the best.
    needed : list of str
        The columns that every good tree is proven to need.
    stability : Stability
        As from `stability`.
    interrupted : bool
        Whether Ctrl-C ended the searches.
    """

    models: list[Any]
    trees: pd.DataFrame
    prices: pd.DataFrame
    within: float
    needed: list[str]
    stability: Stability
    interrupted: bool

    def to_text(self) -> str:
        """The figures as tables, and then each tree."""
        return to_text(self._compared())

    def to_html(self, *, title: str | None = None) -> str:
        """One self-contained page, with the trees side by side."""
        from certree.export.page.comparison import to_html

        return to_html(self._compared(), title)

    def _compared(self) -> Compared:
        fits = [(model._fitted(), model._record) for model in self.models]
        stability = self.stability.columns, self.stability.rows, self.stability.resamples
        return Compared(fits, self.trees, self.prices, self.within, self.needed, *stability)
