"""A formula of a row's columns and its leaf's values as a SQL expression."""

from collections.abc import Callable, Sequence

from certree.constraints.formulas import Amount, fold
from certree.export.sql_dialects import Standard
from certree.model.columns import Columns

_INFIX = {"==": "=", "!=": "<>"} | {s: s.upper() for s in ("+", "-", "*", "<", "<=", "and", "or")}


def as_sql(amount: Amount, columns: Columns, engine: Standard, leaf: Sequence[float] = ()) -> str:
    def column(place: int) -> str:
        own, text = columns.type_of(place), engine.name(columns.name_of(place))
        if own.kind == "boolean":
            is_true = f"{engine.boolean_column(text)} = {engine.truth(True)}"
            text = f"CASE WHEN {is_true} THEN 1 WHEN NOT ({is_true}) THEN 0 END"
        text = engine.number_column(text)
        for code in own.reading.missing_values:
            text = f"NULLIF({text}, {engine.double(code)})"
        return text

    def call(name: str) -> Callable[..., str]:
        return lambda *arguments: f"{name}({', '.join(arguments)})"

    meanings: dict[str, Callable[..., str]] = {
        **{sign: f"({{}} {word} {{}})".format for sign, word in _INFIX.items()},
        **{name: call(name.upper()) for name in ("abs", "floor", "ceil")},
        "max": call(engine.greatest),
        "min": call(engine.least),
        "**": call("POWER"),
        "number": lambda number: engine.double(float(number)),
        "column": column,
        "leaf": lambda target: engine.double(leaf[target]),
        "negative": "(- {})".format,  # Two dashes together would start a comment.
        "/": "({} / NULLIF({}, 0))".format,
        "where": "CASE WHEN {} THEN {} ELSE {} END".format,
    }
    return str(fold(amount, meanings))
