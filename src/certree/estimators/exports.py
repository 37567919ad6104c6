"""The forms in which a fitted model can be read or deployed. Each imports its format late."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from sklearn.base import BaseEstimator

from certree.estimators.inputs import new_features
from certree.model.fit_record import FitRecord
from certree.model.predictor import Predictor

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from onnx import ModelProto


class ModelExports(BaseEstimator):
    def to_html(self, *, title: str | None = None, max_depth: int | None = None) -> str:
        """One self-contained page: the result, the tree and its rules in words, and its errors.

        `max_depth` limits the picture, as in `to_svg`.
        """
        from certree.export.page import to_html

        return to_html(self._predictor(), self._record(), title, max_depth)

    def to_python(self) -> str:
        """The source of a function `predict(row)` that needs only the standard library.

        A row is a mapping by column name, or a sequence of all the columns in order.
        """
        from certree.export.python import to_python

        return to_python(self._predictor_to_run())

    def to_sklearn(self) -> Any:
        """The same model as a fitted scikit-learn tree or forest, for `plot_tree` and SHAP.

        If the table has text, categories, dates, or numbers that float32 would put on the wrong
        side of a split, it is the last step of a `Pipeline`.

        Raises `ValueError` for a leaf whose cheapest class is not its most probable one.
        """
        from certree.export.scikit_learn import to_sklearn

        predictor = self._predictor_to_run().without_private_levels()  # as it may be pickled
        return to_sklearn(predictor, partial(new_features, type(self), predictor.columns))

    def to_onnx(self) -> "ModelProto":
        """The model as an ONNX graph. Needs the extra "certree[onnx]".

        Its input is one float64 matrix or, if the table has text, categories or dates, one tensor
        for each column.
        """
        from certree.export.onnx import to_onnx

        return to_onnx(self._predictor_to_run())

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

        return notebook_view(self._predictor(), self._record())

    def _predictor(self) -> Predictor:
        raise NotImplementedError

    def _predictor_to_run(self) -> Predictor:
        """For the formats that must give the answers of `predict`."""
        return self._predictor()

    def _record(self) -> FitRecord:
        raise NotImplementedError


class TreeExports(ModelExports):
    def to_text(self) -> str:
        """The tree as indented rules, with exact thresholds and training row counts."""
        from certree.export.text import to_text

        return to_text(self._predictor())

    def to_sql(self) -> str:
        """A SQL `CASE` expression for each target, with the same answers as `predict`."""
        from certree.export.sql import to_sql

        return to_sql(self._predictor())

    def to_svg(self, *, max_depth: int | None = None) -> str:
        """A picture of the tree, down to `max_depth` or else as far as 128 branches reach."""
        from certree.export.pictures.layout import tree_picture
        from certree.export.pictures.svg import to_svg

        return to_svg(tree_picture(self._predictor(), max_depth))

    def to_dot(self, *, max_depth: int | None = None) -> str:
        """The tree in Graphviz's DOT language. `max_depth` is as in `to_svg`."""
        from certree.export.pictures.dot import to_dot

        return to_dot(self._predictor(), max_depth)

    def plot(self, ax: "Axes | None" = None, *, max_depth: int | None = None) -> "Axes":
        """Draws what `to_svg` does with matplotlib. Needs the extra "certree[plot]".

        Without `ax`, it makes a figure of the size that the tree needs. Returns the axes.
        """
        from certree.export.pictures.layout import tree_picture
        from certree.export.pictures.plot import plot

        return plot(tree_picture(self._predictor(), max_depth), ax)
