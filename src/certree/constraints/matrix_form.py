"""From the arguments of `scipy.optimize.milp` to rules as text."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint
from scipy.sparse import csr_array

_INTEGER, _SEMI = 1, 2  # flags in `integrality`


def rules_of_matrices(
    constraints: Any, bounds: Any, integrality: Any, most_variables: int
) -> tuple[list[str], int | None]:
    """Returns the rules, and the number of variables or None if no argument determines it."""
    try:
        blocks = _linear_constraints(constraints)
        if not isinstance(bounds, Bounds):
            bounds = Bounds(*((0, np.inf) if bounds is None else bounds))
        parts = (bounds.lb, bounds.ub, 0 if integrality is None else integrality)
        widths = {block.A.shape[1] for block in blocks}
        widths |= {np.size(part) for part in parts} - {1}
        width = max(widths, default=None)
        if len(widths) > 1:
            raise ValueError(f"they disagree about the number of columns: {sorted(widths)}")
        if width and width > most_variables:
            raise ValueError(f"they have over {most_variables:,} columns")
        lower, upper, kinds = (np.broadcast_to(np.asarray(p, float), width or 1) for p in parts)
        if not np.isin(kinds, range(4)).all():
            raise ValueError("integrality must hold 0, 1, 2 or 3")
        names = [f"y[{place}]" for place in range(width)] if width else ["all"]
        rules = [rule for block in blocks for rule in _rows(block)]
        for entry in zip(names, lower.tolist(), upper.tolist(), kinds.astype(int), strict=True):
            rules += _variable(*entry)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"from_scipy takes the arguments of scipy.optimize.milp: {error}"
        ) from None
    return rules, width


def _linear_constraints(given: Any) -> list[LinearConstraint]:
    if given is None or isinstance(given, LinearConstraint):
        return [] if given is None else [given]
    if len(given) == 3 and not any(isinstance(one, LinearConstraint) for one in given):
        try:
            return [LinearConstraint(*given)]
        except (TypeError, ValueError):
            pass  # then it is three constraints, not the three parts of one
    return [one if isinstance(one, LinearConstraint) else LinearConstraint(*one) for one in given]


def _rows(block: LinearConstraint) -> Iterator[str]:
    matrix = csr_array(block.A, dtype=float)
    if not np.isfinite(matrix.data).all():
        raise ValueError("a matrix holds NaN or infinity")
    for row, (low, high) in enumerate(zip(block.lb.tolist(), block.ub.tolist(), strict=True)):
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        pairs = zip(matrix.data[entries].tolist(), matrix.indices[entries], strict=True)
        terms = [f"{_number(value)}*y[{place}]".removeprefix("1*") for value, place in pairs]
        yield from _between(low, f"sum({', '.join(terms)})" if terms else "0*y[0]", high)


def _variable(name: str, low: float, high: float, kind: int) -> Iterator[str]:
    for rule in _between(low, name, high):
        if kind & _SEMI and name == "all":
            raise ValueError("semi-continuous variables need an integrality for each column")
        yield f"{name} == 0 or {rule}" if kind & _SEMI else rule
    if kind & _INTEGER:
        yield f"integer({name})"


def _between(low: float, expression: str, high: float) -> Iterator[str]:
    if not (low < math.inf and high > -math.inf):
        raise ValueError(f"no value lies from {low} to {high}")
    if low == high:
        yield f"{expression} == {_number(low)}"
    elif math.isfinite(high):
        start = f"{_number(low)} <= " if math.isfinite(low) else ""
        yield f"{start}{expression} <= {_number(high)}"
    elif math.isfinite(low):
        yield f"{expression} >= {_number(low)}"


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
