"""Seeded random tables, and rule sets as plain data to write as text or hand to an oracle.

A condition is ("row", coefficients, low, high), ("whole", places), ("cap", places, most) or
("or", alternatives), where an alternative is a list of conditions.
"""

import numpy as np
import pandas as pd

INF = np.inf


def bound(size, place, low, high):
    return "row", np.eye(size)[place], low, high


def _box(random, inside):
    """Around a point that the whole set is to contain."""
    gaps = random.choice([0, 1, 2.5, 6, INF], (len(inside), 2))
    return [bound(len(inside), t, x - gaps[t, 0], x + gaps[t, 1]) for t, x in enumerate(inside)]


def _row(random, inside, coefficients=None, equality=False):
    if coefficients is None:
        coefficients = random.choice([-2, -1, -0.5, 0, 1, 1, 3], len(inside))
        coefficients[random.integers(len(inside))] = 1
    below, above = (0, 0) if equality else random.choice([0, 0, 1.5, INF], 2)
    total = coefficients @ inside
    return "row", coefficients, total - below, total + above


def _sparse(random, inside):
    most = int(random.integers(1, len(inside)))
    inside[random.permutation(len(inside))[most:]] = 0
    return "cap", list(range(len(inside))), most


def _choice(random, inside):
    other = random.integers(0, 7, len(inside)).astype(float)
    alternatives = [
        [_row(random, point, np.eye(len(point))[random.integers(len(point))], equality=True)]
        if random.random() < 0.4
        else [_row(random, point, equality=random.random() < 0.3) for _ in range(2)]
        for point in (inside, other)
    ]
    return "or", alternatives[:: random.choice([1, -1])]


def rule_set(kind, random):
    """The number of targets, and conditions that some point obeys."""
    size = int(random.integers(2, 6))
    inside, every = random.integers(1, 7, size).astype(float), list(range(size))
    ones, whole = np.ones(size), [("whole", every)]
    maybe_whole = whole * random.integers(2)
    some_whole = [("whole", every[: random.integers(1, size + 1)])]
    match kind:
        case "box":
            parts = _box(random, inside) + some_whole * random.integers(2)
        case "capped box":
            parts = [_sparse(random, inside), *_box(random, inside), *maybe_whole]
        case "affine":
            parts = [_row(random, inside, equality=True) for _ in range(size - 1)]
            parts.append(("row", *(2 * part for part in parts[0][1:])))
        case "one row":
            parts = [*_box(random, inside), _row(random, inside)]
        case "whole sum":
            signs = random.choice([1.0, -1.0], size) if random.random() < 0.6 else ones
            parts = [*_box(random, inside), _row(random, inside, signs), *whole]
        case "capped sum":
            cap, top = _sparse(random, inside), random.choice([6, INF])
            box = [bound(size, t, 0, top) for t in every]
            parts = [cap, *box, _row(random, inside, ones, random.random() < 0.7), *maybe_whole]
        case "table":
            cap = _sparse(random, inside)
            box = [bound(size, t, 0, inside[t] + random.integers(4)) for t in every]
            parts = [("cap", every[1:], cap[2]), *box, _row(random, inside, ones, True), *whole]
        case "polytope":
            parts = _box(random, inside) + [_row(random, inside) for _ in range(size)]
        case "few choices":
            parts = [*_box(random, inside), _choice(random, inside), _choice(random, inside)]
        case "many choices":
            parts = [_choice(random, inside) for _ in range(5)]
        case "mixed integer":
            parts = [*_box(random, inside), _row(random, inside), _row(random, inside), *some_whole]
        case "nested":
            cap = _sparse(random, inside)
            inner = ("or", [[cap, _choice(random, inside)], [*some_whole, _row(random, inside)]])
            parts = [inner, _row(random, inside), ("cap", every, size - 1)]
        case "capped polytope":
            cap = _sparse(random, inside)
            parts = [cap, ("cap", every[1:], cap[2]), *_box(random, inside)]
            parts += [_row(random, inside), _row(random, inside)]
    return size, [part for part in parts if part[0] != "row" or np.isfinite(part[2:]).any()]


KINDS = (
    "box", "capped box", "affine", "one row", "whole sum", "capped sum", "table", "polytope",
    "few choices", "many choices", "mixed integer", "nested", "capped polytope",
)  # fmt: skip


def random_table(random, n_rows):
    numbers = random.normal(size=n_rows).round(random.integers(3))
    return pd.DataFrame(
        {
            "number": random.normal(size=n_rows),
            "gaps": np.where(random.random(n_rows) < 0.2, np.nan, numbers),
            "few": random.choice(["a", "b", "c", None], n_rows),
            "many": random.choice(list("abcdefg"), n_rows),
        }
    )


def random_targets(random, table, size, criterion):
    signal = np.outer(table["number"], random.normal(size=size) * 2)
    signal += np.outer(table["few"] == "a", random.normal(size=size) * 2)
    rows = random.normal(3 + signal + random.normal(size=size), 2)
    rows = rows.round() if random.random() < 0.4 else rows
    return rows.clip(0) if criterion == "poisson" else rows


def as_text(condition, scale=1.0):
    match condition:
        case "row", coefficients, low, high:
            total = " + ".join(f"{c}*y[{t}]" for t, c in enumerate(coefficients) if c)
            parts = [f"{total} >= {low * scale}"] * bool(low > -INF)
            parts += [f"{total} <= {high * scale}"] * bool(high < INF)
            return (
                f"{total} == {low * scale}"
                if low == high
                else " and ".join(parts or [f"{total} == {total}"])
            )
        case "whole", places:
            return f"integer({', '.join(f'y[{t}]' for t in places)})"
        case "cap", places, most:
            return f"count_nonzero({', '.join(f'y[{t}]' for t in places)}) <= {most}"
        case "or", alternatives:
            texts = [" and ".join(f"({as_text(c, scale)})" for c in one) for one in alternatives]
            return " or ".join(texts)


def obeys(conditions, point, slack=1e-9):
    """Only a row of several targets has any slack."""

    def holds(condition):
        match condition:
            case "row", coefficients, low, high:
                own = slack * (np.count_nonzero(coefficients) > 1)
                return low - own <= coefficients @ point <= high + own
            case "whole", places:
                return all(point[t] % 1 == 0 for t in places)
            case "cap", places, most:
                return sum(point[t] != 0 for t in places) <= most
            case "or", alternatives:
                return any(obeys(one, point, slack) for one in alternatives)

    return all(map(holds, conditions))
