"""What every fitted model offers. Each export imports its format late."""

import os
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from certree.cluster.address import address_of
from certree.estimators import parameters
from certree.estimators.directions import with_directions
from certree.estimators.evaluation import validate
from certree.estimators.evaluation.report import Evaluation
from certree.estimators.inputs import new_features
from certree.export.result_wording import splits_covered
from certree.model.columns import Columns, Level
from certree.model.disclosure import LEAST_ROWS_TO_DISCLOSE
from certree.model.fit_record import FitRecord
from certree.model.predictor import Predictor
from certree.model_file import write_model
from certree.solve.checks import AUTO, Check
from certree.solve.options import Option, Settings, count_of

if TYPE_CHECKING:
    from onnx import ModelProto

Output = TypeVar("Output", bound=Predictor)


class TableModel(BaseEstimator, Generic[Output]):
    """Its whole fitted state is a predictor and the record of its fit."""

    _record: FitRecord
    _saved_as: ClassVar[str]
    _has_result: ClassVar[bool] = True  # a greedy fit has none
    _own_options: ClassVar[Mapping[str, Check | Option]] = {}  # which replace those of the table

    @property
    def feature_types_(self) -> list[str]:
        """Each feature's "number", "boolean", "date", "ordered" or "category"."""
        columns = self.columns_
        return [columns.type_of(index).kind for index in range(columns.count)]

    @property
    def categories_(self) -> list[list[Level]]:
        """Each feature's levels, or after loading those that the file holds; none unless it is
        "ordered" or a "category"."""
        columns = self.columns_
        return [list(columns.type_of(index).levels) for index in range(columns.count)]

    @property
    def used_features_(self) -> list[int]:
        """The positions of the features that a split uses or a rule names, and of the exposure."""
        return self._fitted().used_columns

    @property
    def row_features_(self) -> list[int]:
        """Of those, the ones that every row must have, as they move predictions within a leaf."""
        return list(self._fitted().row_columns)

    @property
    def columns_(self) -> Columns:
        """All that the model knows of its columns, for the command. Its form may change."""
        return self._fitted().columns

    @property
    def splits_covered_(self) -> str:
        """In words, the splits that the search chose from, and so those that a proof is about."""
        return splits_covered(self.columns_, self._record.parameters) or "all"

    @property
    def category_splits_(self) -> str:
        """The `category_splits` of the fit. One that resumed an older checkpoint has "single"."""
        check_is_fitted(self)
        return str(self._record.parameters["category_splits"])

    @property
    def loss_(self) -> str:
        """The name of the loss that the fit made least."""
        return self._fitted().loss

    @property
    def min_samples_leaf_(self) -> int | None:
        """The fewest rows that a leaf was allowed. None only for a forest from an older file, if
        that was a share of the rows."""
        check_is_fitted(self)
        count = self._record.settings["min_samples_leaf"]
        return count if isinstance(count, int) else None

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the decrease in Gini impurity, or in a regression's loss."""
        return self._fitted().importances

    def get_depth(self) -> int:
        """The most splits between a root and a leaf."""
        return max(tree.depth for tree in self._fitted().trees)

    def get_n_leaves(self) -> int:
        """The number of leaves, in all the trees of a forest."""
        return sum(tree.n_leaves for tree in self._fitted().trees)

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None
    ) -> Evaluation:
        """Scores the model on rows whose targets are known, and leaves it as it is.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`. A label that the model never saw raises `ValueError`. Class weights and
            costs do not enter the metrics.
        sensitive_features : array-like or frame, or None
            Each row's group, for `Evaluation.groups`. Several columns make a group of each
            combination.
        """
        values, predictor, record = self._values_of(X), self._fitted(), self._record_to_show()
        figures = validate(predictor, record, values, y, sample_weight, sensitive_features)
        return Evaluation(predictor, record, figures)

    def keep_evaluation(self, evaluation: Evaluation) -> Self:
        """Makes an evaluation on held-out rows a part of the model's page and file, until the
        next fit. It keeps no groups, and no rate or mean of fewer than five rows."""
        if evaluation._predictor is not self._fitted():
            raise ValueError("the evaluation is of another model, or of an earlier fit")
        if evaluation.rows < LEAST_ROWS_TO_DISCLOSE:
            raise ValueError(
                f"a model keeps no figure of fewer than {LEAST_ROWS_TO_DISCLOSE} rows, as the "
                "rows could be read back from it"
            )
        figures = evaluation._figures.without_private_figures()
        self._record = replace(self._record, validation=figures)
        return self

    @property
    def evaluation_(self) -> Evaluation | None:
        """What `keep_evaluation`, or `certree fit --test-size`, kept."""
        predictor, record = self._fitted(), self._record_to_show()
        kept = record.validation
        return None if kept is None else Evaluation(predictor, record, kept)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model atomically, as JSON unless it is large. `certree.load` reads it back.

        The file lists no level of a column that the model does not use, and a level that fewer
        than five rows share only if a split names it or it is a part of an order.
        """
        write_model(path, *self._to_saved())

    def to_html(self, *, title: str | None = None, max_depth: int | None = None) -> str:
        """One self-contained page: the verdict, the tree, its rules, and any kept validation.

        `max_depth` limits the picture, as in `to_svg`.
        """
        from certree.export.page import to_html

        predictor, record = self._fitted(), self._record_to_show()
        return to_html(predictor, record, record.validation, title, max_depth)

    def to_python(self) -> str:
        """The source of a function `predict(row)` that needs only the standard library.

        A row is a mapping by column name, or a sequence of all the columns in order.
        """
        from certree.export.python import to_python

        return to_python(self._fitted())

    def to_sklearn(self) -> Any:
        """The same model as a fitted scikit-learn tree or forest, for `plot_tree` and SHAP.

        If the table has text, categories, dates, or numbers that float32 would put on the wrong
        side of a split, it is the last step of a `Pipeline`.
        """
        from certree.export.scikit_learn import to_sklearn

        predictor = self._fitted().without_private_levels()  # as it may be pickled
        return to_sklearn(predictor, partial(new_features, type(self), predictor.columns))

    def to_onnx(self) -> "ModelProto":
        """The model as an ONNX graph. Needs the extra "certree[onnx]".

        Its input is one float64 matrix or, if the table has text, categories or dates, one tensor
        for each column.
        """
        from certree.export.onnx import to_onnx

        return to_onnx(self._fitted())

    @property
    def _repr_html_(self) -> Callable[[], str]:
        # scikit-learn hides this attribute under `set_config(display="text")`.
        parameters: Callable[[], str] = super()._repr_html_
        return self._notebook_view if hasattr(self, "n_features_in_") else parameters

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        view = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self)} | view

    def _notebook_view(self) -> str:
        from certree.export.page import notebook_view

        return notebook_view(self._fitted(), self._record_to_show())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_clone__(self) -> Self:
        """A Dask client cannot be copied, so a clone shares it."""
        if address_of(scheduler := getattr(self, "scheduler", None)) is scheduler:
            return cast(Self, super().__sklearn_clone__())
        twin = clone(copy(self).set_params(scheduler=None))
        return cast(Self, twin.set_params(scheduler=scheduler))

    def __getstate__(self) -> dict[str, Any]:
        """Nor can it be pickled, so a pickle has its address."""
        state: dict[str, Any] = super().__getstate__()
        return state | {name: address_of(state[name]) for name in state.keys() & {"scheduler"}}

    def _fitted(self) -> Output:
        check_is_fitted(self)
        return self._predictor

    def _values_of(self, X: Any) -> NDArray[np.floating[Any]]:
        return new_features(type(self), self.columns_, X)

    def _record_to_show(self) -> FitRecord:
        """With the parameters that its result is about."""
        return self._record

    def _to_saved(self) -> tuple[Predictor, FitRecord]:
        predictor = self._fitted().without_private_levels()
        saved = parameters.to_saved(type(self), self._record.parameters)
        return predictor, replace(self._record, parameters=saved)

    def _check_loaded(self, predictor: Output, record: FitRecord) -> None:
        """Raises `ValueError` if no fit of this estimator could have left them."""
        if record.result is None and self._has_result:
            raise ValueError("it must hold a result")
        if (getattr(self, "complexity_cost", 0) == AUTO) != ("complexity_cost" in record.resolved):
            raise ValueError('it must resolve complexity_cost if, and only if, that is "auto"')

    def _set_fitted(self, predictor: Output, record: FitRecord) -> Self:
        """The record gets a copy of the parameters, so that a later `set_params` leaves it be."""
        settings = parameters.checked(self)
        columns = with_directions(predictor.columns, settings)
        self._predictor: Output = replace(predictor, columns=columns, loss=settings.loss)
        self._record = replace(
            record,
            estimator=self._saved_as,
            parameters=settings.parameters,
            resolved={**_leaf_rows(settings, predictor), **record.resolved},
        )
        if record.result is not None:
            self.result_ = record.result
        self.n_features_in_ = predictor.columns.count
        if predictor.columns.names is not None:
            self.feature_names_in_ = np.array(predictor.columns.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self


def _leaf_rows(settings: Settings, predictor: Predictor) -> dict[str, int]:
    """Counts a leaf minimum that is no count. A root has all the rows, unless they were drawn."""
    if isinstance(settings.min_samples_leaf, int) or settings.bootstrap:
        return {}
    n_rows = int(predictor.tree.node_rows[0])
    return {"min_samples_leaf": count_of(settings.min_samples_leaf, n_rows)}
