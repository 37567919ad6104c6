"""Seeded rules that name columns, as text, and as the plain data that each row makes of them."""

import numpy as np
import pandas as pd
from rule_sets import rule_set

INF = np.inf
# How the columns enter: as a factor of the limits, as shifts of the targets, as the targets'
# prices, or as a test that switches the last condition off and as the size of any cap.
WAYS = "scale", "shift", "price", "test"


def random_rows(random, n_rows, size):
    columns = {
        "x": random.normal(size=n_rows),
        "size": random.choice([0.5, 1, 1, 2, 3], n_rows),
        "flag": random.integers(-1, 2, n_rows),
        "most": random.integers(0, size + 1, n_rows),
    }
    columns |= {f"shift{t}": random.integers(-2, 3, n_rows) for t in range(size)}
    columns |= {f"price{t}": random.choice([-1, 0, 0.5, 1, 1, 1, 2], n_rows) for t in range(size)}
    return pd.DataFrame(columns)


def row_rule_set(kind, way, random):
    """The number of targets, the rules, and a function from a row to its conditions."""
    size, conditions = rule_set(kind, random)
    rules = [_text(one, way) for one in conditions]
    if way == "test":
        rules[-1] = f"flag > 0 or ({rules[-1]})"

    def in_row(row):
        own = conditions[:-1] if way == "test" and row["flag"] > 0 else conditions
        return [_in_row(one, way, row) for one in own]

    return size, rules, in_row


def _text(condition, way):
    match condition:
        case "row", coefficients, low, high:
            form = {"shift": "(y[{0}] - shift{0})", "price": "price{0}*y[{0}]"}.get(way, "y[{0}]")
            total = " + ".join(f"{c}*{form.format(t)}" for t, c in enumerate(coefficients) if c)
            times = "*size" if way == "scale" else ""
            if low == high:
                return f"{total} == {low}{times}"
            ends = [f"{total} >= {low}{times}"] if low > -INF else []
            ends += [f"{total} <= {high}{times}"] if high < INF else []
            return " and ".join(ends or ["y[0] == y[0]"])
        case "whole", places:
            return f"integer({', '.join(f'y[{t}]' for t in places)})"
        case "cap", places, most:
            limit = "most" if way == "test" else most
            return f"count_nonzero({', '.join(f'y[{t}]' for t in places)}) <= {limit}"
        case "or", alternatives:
            return " or ".join(
                " and ".join(f"({_text(c, way)})" for c in one) for one in alternatives
            )


def _in_row(condition, way, row):
    match condition:
        case "row", coefficients, low, high:
            own = np.array([row.get(f"{way}{t}", 1) for t in range(len(coefficients))])
            if way == "scale":
                return "row", coefficients, low * row["size"], high * row["size"]
            if way == "shift":
                return "row", coefficients, low + coefficients @ own, high + coefficients @ own
            return "row", coefficients * own, low, high
        case "cap", places, _ if way == "test":
            return "cap", places, row["most"]
        case "or", alternatives:
            return "or", [[_in_row(c, way, row) for c in one] for one in alternatives]
    return condition
