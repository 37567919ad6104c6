"""What a fitted model of one tree offers. Each export imports its format late."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from certree.estimators.missing_branches import mostly_missing
from certree.estimators.table_model import Output, TableModel
from certree.model.fit_record import FitRecord
from certree.model.result import SearchResult
from certree.model.trials import Trial
from certree.problems.coordinator import Outcome
from certree.problems.ruled_set import Data
from certree.table.float32 import noting_fine_thresholds
from certree.table.whole_numbers import with_whole_thresholds

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def finishing_touches(data: Data, trees: Sequence[Any]) -> dict[str, Any]:
    """The fields that every predictor of one tree has."""
    columns, trees = with_whole_thresholds(data.columns, trees, data.values, data.weights)
    columns = noting_fine_thresholds(columns, trees, data.values)
    missing = mostly_missing(columns, trees[0], data.values, data.weights)
    return {"trees": trees, "columns": columns, "mostly_missing": missing}


class SingleTree(TableModel[Output]):
    def apply(self, X: Any) -> NDArray[np.int64]:
        """The number of each row's leaf, which is its line in `to_text()`, counted from 0."""
        values = self._values_of(X)
        return self._predictor.tree.apply(values)

    def explain(self, X: Any) -> list[list[str]]:
        """For each row, the conditions on its path, from the root down. Those on one column are
        merged, as in "25 < age <= 40"."""
        from certree.export.explanations import explain

        return explain(self._fitted(), self._values_of(X))

    def reasons(self, X: Any, n: int = 3) -> list[list[str]]:
        """For each row, up to `n` of the conditions of `explain`: those that raised its value, or
        its probability of the positive class, with the largest rise first.

        Raises `ValueError` unless the model has two classes or one target.
        """
        from certree.export.explanations import reasons

        return reasons(self._fitted(), self._values_of(X), n)

    @property
    def complexity_cost_(self) -> float:
        """The price of a split in the objective: the number given, found for "auto", or tuned."""
        check_is_fitted(self)
        return float(self._record_to_show().settings.get("complexity_cost", 0))

    @property
    def single_leaf_loss_(self) -> float:
        """The training loss with no split, against which the tree's own can be judged."""
        from certree.export.output_views import view_of

        return view_of(self._fitted()).single_leaf_loss(self._record)

    def to_text(self) -> str:
        """The tree as indented rules, with exact thresholds and training row counts."""
        from certree.export.text import to_text

        return to_text(self._fitted())

    def to_sql(self, output: str = "prediction", dialect: str = "standard") -> str:
        """Nested SQL `CASE` expressions, to be put in a `SELECT`.

        `output` is "prediction", "leaf" or "proba", for the answers of `predict`, `apply` or
        `predict_proba`. Of two classes, "proba" gives the positive one's. Several targets or
        classes get a named expression each. `dialect` is "standard", "postgresql", "sqlite",
        "duckdb" or "mysql", which is also for MariaDB.
        """
        from certree.export.sql import to_sql

        return to_sql(self._fitted(), output, dialect)

    def to_svg(self, *, max_depth: int | None = None) -> str:
        """A picture of the tree, down to `max_depth` or else as far as 128 branches reach."""
        from certree.export.pictures.layout import tree_picture
        from certree.export.pictures.svg import to_svg

        return to_svg(tree_picture(self._fitted(), max_depth))

    def to_dot(self, *, max_depth: int | None = None) -> str:
        """The tree in Graphviz's DOT language. `max_depth` is as in `to_svg`."""
        from certree.export.pictures.dot import to_dot

        return to_dot(self._fitted(), max_depth)

    def plot(self, ax: "Axes | None" = None, *, max_depth: int | None = None) -> "Axes":
        """Draws what `to_svg` does with matplotlib. Needs the extra "certree[plot]".

        Without `ax`, it makes a figure of the size that the tree needs. Returns the axes.
        """
        from certree.export.pictures.layout import tree_picture
        from certree.export.pictures.plot import plot

        return plot(tree_picture(self._fitted(), max_depth), ax)

    def _set_found(
        self,
        data: Data,
        resolved: Mapping[str, float],
        outcome: Outcome[Any],
        trials: Sequence[Trial] = (),
    ) -> Self:
        predictor = self._predictor_of(data, [outcome.tree])
        result = self._result_of(data, outcome, predictor)
        self._set_fitted(predictor, FitRecord(resolved=resolved, result=result, trials=trials))
        # A fit that resumed a checkpoint has that file's splits, which may not be those asked for.
        used = {**self._record.parameters, "category_splits": data.category_splits}
        self._record = replace(self._record, parameters=used)
        return self

    def _result_of(self, data: Any, outcome: Outcome[Any], predictor: Output) -> SearchResult:
        return outcome.result

    def _check_loaded(self, predictor: Output, record: FitRecord) -> None:
        if len(predictor.trees) != 1:
            raise ValueError("it must hold one tree")
        super()._check_loaded(predictor, record)
