"""The user's rules."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from certree.constraints.bound_rules import BoundRules, Features
from certree.constraints.names import AnyColumns, AnyNames
from certree.constraints.parser import parse_rules, quoted
from certree.constraints.syntax import names_in
from certree.errors import CellError
from certree.losses import VALUE_LOSSES
from certree.model.columns import Columns
from certree.model.predictor import Values

MAX_RULES = 10_000
MAX_RULE_LENGTH = 10_000
MAX_VARIABLES = 2_000
# A row of a matrix may be longer, by this much for each column.
_TERM_LENGTH = 40


class Constraints:
    """Rules that every prediction must obey. They are parsed, never evaluated.

    Parameters
    ----------
    rules : str or list of str
        Such as "north + south == total", "0 <= share <= 1", "sum(all) == 15", "integer(all)",
        "count_nonzero(all) <= 4" or "writing == 0 or reading >= 50". A target goes by its name,
        in backticks if that is not an identifier, or as y[0], y[1], and so on. Any other name,
        or X[0], X[1], and so on, is a numeric column of X, as in "amount <= 0.8 * income".
    targets : list of str or None, default=None
        The targets' names, for data that has none.
    n_variables : int or None, default=None
        If more than the targets, the further y[...] are helpers that may take any value.

    Examples
    --------
    >>> Constraints(["sum(all) == 10", "all >= 0"]).violation([[3, 7], [-1, 14]])
    array([0., 3.])
    """

    def __init__(
        self,
        rules: str | Iterable[str] = (),
        *,
        targets: Iterable[str] | None = None,
        n_variables: int | None = None,
    ) -> None:
        if n_variables is not None and not (
            type(n_variables) is int and 1 <= n_variables <= MAX_VARIABLES
        ):
            raise ValueError(f"n_variables must be from 1 to {MAX_VARIABLES:,}, or None")
        self._rules = _texts("rule", rules, MAX_RULES)
        self._targets = None if targets is None else _texts("target", targets, MAX_VARIABLES)
        self._n_variables = n_variables
        if self._targets is not None and len(set(self._targets)) < max(1, len(self._targets)):
            raise ValueError("the targets must have a different name each")
        limit = MAX_RULE_LENGTH + _TERM_LENGTH * (n_variables or 0)
        for rule in self._rules:
            if len(rule) > limit:
                raise ValueError(
                    f"the rule {quoted(rule)} is too long: {len(rule):,} characters, over the "
                    f"limit of {limit:,}"
                )
        if self._targets is None:
            parse_rules(self._rules, AnyNames())
        else:
            count = len(self._targets)
            parse_rules(self._rules, AnyColumns(count, self._targets, _width(self, count) - count))

    @classmethod
    def from_scipy(cls, constraints: Any, bounds: Any = None, integrality: Any = None) -> Self:
        """From the arguments of `scipy.optimize.milp`. Columns past the targets are helpers.

        As there, every variable is 0 or more unless `bounds` says otherwise.
        """
        from certree.constraints.matrix_form import rules_of_matrices

        rules, width = rules_of_matrices(constraints, bounds, integrality, MAX_VARIABLES)
        return cls(rules, n_variables=width)

    @property
    def rules(self) -> tuple[str, ...]:
        return self._rules

    @property
    def targets(self) -> tuple[str, ...] | None:
        return self._targets

    @property
    def n_variables(self) -> int | None:
        return self._n_variables

    def violation(self, Y: Any, X: Any = None) -> NDArray[np.float64]:
        """Each row's largest violation of a rule, in that rule's own units; 0 if it obeys them.

        `X` has the columns that the rules name. It is not needed if `targets` is set and `Y` is a
        frame that has them too. A row whose rules fail whatever is predicted may get infinity.
        With helper variables, it is how far the nearest allowed point moves any one target.
        """
        if self._targets and nw.dependencies.is_into_dataframe(Y):
            frame = nw.from_native(Y, eager_only=True)
            if set(self._targets) <= set(frame.columns):
                X, Y = Y if X is None else X, frame.select(self._targets).to_native()
        values = np.asarray(Y, dtype=np.float64)
        if values.ndim not in {1, 2} or not np.isfinite(values).all():
            raise ValueError("Y must be a table of finite numbers, with a column for each target")
        values = values[:, np.newaxis] if values.ndim == 1 else values
        if X is None:
            return bind(self, values.shape[1], names_of(Y)).violation(values, {})
        is_frame = nw.dependencies.is_into_dataframe(X)
        table: Any = nw.from_native(X, eager_only=True) if is_frame else np.asarray(X)
        if len(table.shape) != 2 or len(table) != len(values):
            raise ValueError(f"X must be a table of {len(values):,} rows, as Y is")
        columns = Columns(
            table.shape[1], other_labels=[*map(str, table.columns)] if is_frame else None
        )
        rules = bind(self, values.shape[1], names_of(Y), Features(columns))
        known = {place: np.asarray(table[:, place], np.float64) for place in rules.row_columns}
        return rules.violation(values, rules.checked(known))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constraints) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self._rules)

    def __repr__(self) -> str:
        targets = f", targets={list(self._targets)}" if self._targets else ""
        width = f", n_variables={self._n_variables}" if self._n_variables else ""
        return f"Constraints({list(self._rules)}{targets}{width})"


def bind(
    constraints: Constraints,
    count: int,
    names: Sequence[str] | None,
    features: Features | None = None,
) -> BoundRules:
    """Matches the rules to `count` targets with these names, and raises if they do not fit."""
    expected = constraints.targets
    if expected and (len(expected) != count or list(names or expected) != list(expected)):
        given = reprlib.repr(names) if names else f"{count} columns"
        raise ValueError(f"the rules are for {reprlib.repr(list(expected))}, but y has {given}")
    _width(constraints, count)
    return BoundRules(
        constraints.rules, count, names or expected, constraints.n_variables, features
    )


def _width(constraints: Constraints, count: int) -> int:
    """The number of variables, if there are `count` targets."""
    if count > MAX_VARIABLES:
        raise ValueError(f"y has {count:,} columns, over the limit of {MAX_VARIABLES:,} targets")
    if count > (width := constraints.n_variables or count):
        raise ValueError(f"y has {count:,} columns, but the rules can cover only {width:,}")
    return width


def rules_of(predictor: Values) -> BoundRules:
    outputs = predictor.outputs
    constraints = Constraints(outputs.rules, n_variables=outputs.n_variables)
    keeps_signs = VALUE_LOSSES[predictor.loss].refuses_negative
    features = Features(predictor.columns, predictor.exposure, keeps_signs)
    return bind(constraints, outputs.count, outputs.names, features)


@contextmanager
def naming_rules(rules: Iterable[str]) -> Iterator[None]:
    """An error about a cell of X also names the first rule that needs its column."""
    try:
        yield
    except CellError as error:
        for rule in rules:
            if names_in(rule).intersection(error.names):
                message = f"{error}. The rule {quoted(rule)} needs a number there"
                raise ValueError(message) from None
        raise


def names_of(targets: Any) -> list[str] | None:
    """Returns the names of a frame's columns, or of a series, if all of them are text."""
    if isinstance(targets, np.ndarray):
        return None
    names: Sequence[object] = [None]
    if nw.dependencies.is_into_dataframe(targets):
        names = list(nw.from_native(targets, eager_only=True).columns)
    elif nw.dependencies.is_into_series(targets):
        names = [nw.from_native(targets, series_only=True).name or None]
    return list(map(str, names)) if all(isinstance(name, str) for name in names) else None


def _texts(noun: str, given: Any, most: int) -> tuple[str, ...]:
    texts = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if len(texts) > most:
        raise ValueError(f"there are {len(texts):,} {noun}s, over the limit of {most:,}")
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(f"a {noun} must be text; got {reprlib.repr(text)}")
    return tuple(map(str, texts))
