"""How each database engine must be given a name, a constant or a column, under its default
settings, for a comparison to mean what it does in `predict`.

A method named for a kind of column takes its quoted name, and returns the expression to compare.
Times are ISO 8601 text as `Split.time` has it, which ends in +00:00 if the column had a zone.
"""

import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from certree.export.wording import refuse_unportable_text

_UTC = "+00:00"


class Standard:
    """Leaves every comparison to the column's own type and collation."""

    name_quote = '"'
    most_nested: float = 10  # CASE expressions, one inside the other
    stored_nan: Sequence[float] = ()  # NaN, if a column can hold it; it is above every number
    folds_text = False  # whether `text_column` can ignore case and surrounding spaces
    greatest, least = "GREATEST", "LEAST"

    def name(self, name: str) -> str:
        return _quoted(name, self.name_quote)

    def name_key(self, name: str) -> object:
        """The engine takes two names with the same key for one."""
        return name

    def constant(self, value: object) -> str:
        if isinstance(value, bool):
            return self.boolean(value)
        if isinstance(value, int):
            return str(value)
        return self.double(value) if isinstance(value, float) else self.text(str(value))

    def boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def double(self, value: float) -> str:
        # The exponent makes it a double, where plain digits would be a decimal.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"

    def text(self, text: str) -> str:
        return _quoted(text, "'")

    def time(self, text: str) -> str:
        return self.text(text)

    def truth(self, value: bool) -> str:
        """What `boolean_column` is compared with."""
        return self.boolean(value)

    def number_column(self, name: str) -> str:
        """For arithmetic, which on whole numbers or decimals would be rounded otherwise."""
        return f"CAST({name} AS DOUBLE PRECISION)"

    def boolean_column(self, name: str) -> str:
        return name

    def text_column(self, name: str, is_folded: bool) -> str:
        return name

    def time_column(self, name: str, is_utc: bool) -> str:
        return name


class _Engine(Standard):
    most_nested = math.inf
    folds_text = True

    def name_key(self, name: str) -> object:
        return name.encode().lower()  # which changes only the letters of ASCII

    def time(self, text: str) -> str:
        # An untyped constant would be cut to its day beside a column of dates.
        kind, zone = ("TIMESTAMPTZ", _UTC) if text.endswith(_UTC) else ("TIMESTAMP", "")
        return f"{kind} '{_full_time(text).removesuffix('.000000')}{zone}'"

    def truth(self, value: bool) -> str:
        return str(int(value))  # so that the column may hold booleans, or 0 and 1


class PostgreSQL(_Engine):
    stored_nan = (math.nan,)

    def name_key(self, name: str) -> object:
        return name.encode()[:63]

    def double(self, value: float) -> str:
        return "'NaN'::float8" if math.isnan(value) else f"{value!r}::float8"

    def text(self, text: str) -> str:
        # With the prefix, a backslash means the same under every setting.
        quoted = super().text(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

    def boolean_column(self, name: str) -> str:
        return f"{name}::integer"

    def text_column(self, name: str, is_folded: bool) -> str:
        # A database's default collation calls two texts equal only if their bytes are.
        return _folded(f'{name}::text COLLATE "default"', is_folded)


class DuckDB(_Engine):
    stored_nan = (math.nan,)

    def double(self, value: float) -> str:
        return "'NaN'::double" if math.isnan(value) else super().double(value)

    def text_column(self, name: str, is_folded: bool) -> str:
        return _folded(f'{name}::text COLLATE "binary"', is_folded)


class SQLite(_Engine):
    name_quote = "`"  # An unknown name in double quotes would be read as text.
    most_nested = 10  # Its parser's stack holds under 20, and the query around them needs some.
    greatest, least = "MAX", "MIN"

    def boolean(self, value: bool) -> str:
        return str(int(value))  # TRUE would mean a column of that name, if there is one.

    def double(self, value: float) -> str:
        # Its parser can miss the nearest double of a tiny number, unless it has spare digits.
        return f"{value:.18e}" if 0 < abs(value) < 1e-200 else super().double(value)

    def time(self, text: str) -> str:
        return f"'{_full_time(text)}'"

    def text_column(self, name: str, is_folded: bool) -> str:
        return f"{_folded(name, is_folded)} COLLATE BINARY"

    def time_column(self, name: str, is_utc: bool) -> str:
        """Rewrites ISO 8601 text as `_full_time` does. `datetime` applies the offset, but rounds to
        milliseconds, so the fraction of a second goes around it."""
        rest = f"substr({name}, 20)"
        seconds = f"datetime(substr({name}, 1, 19) || ltrim({rest}, '.0123456789'))"
        # A tenth of a nanosecond makes up for the rounding of the product, before it is cut off.
        return f"{seconds} || printf('.%06d', ('0' || {rest}) * 1e6 + 1e-4)"


class MySQL(_Engine):
    name_quote = "`"

    def name(self, name: str) -> str:
        if max(name, default="") > "\uffff":
            raise ValueError(f"MySQL cannot name a column {name!r}, with a character past U+FFFF")
        return super().name(name)

    def name_key(self, name: str) -> object:
        return name.lower()

    def text(self, text: str) -> str:
        # In hexadecimal, neither the SQL mode nor the client can change a backslash or a line end.
        quoted, is_plain = super().text(text), text.isprintable() and "\\" not in text
        return f"_utf8mb4{quoted}" if is_plain else f"_utf8mb4 X'{text.encode().hex()}'"

    def time(self, text: str) -> str:
        if not text.endswith(_UTC):
            return super().time(text)
        microseconds = int(np.datetime64(_full_time(text), "us").astype(np.int64))
        return f"{Decimal(microseconds).scaleb(-6):f}"

    def number_column(self, name: str) -> str:
        return f"CAST({name} AS DOUBLE)"

    def text_column(self, name: str, is_folded: bool) -> str:
        # The default collations ignore case, accents and trailing spaces.
        return f"CAST({_folded(f'CONVERT({name} USING utf8mb4)', is_folded)} AS BINARY)"

    def time_column(self, name: str, is_utc: bool) -> str:
        # MariaDB has no constant with an offset, and local time repeats an hour each autumn.
        return f"UNIX_TIMESTAMP({name})" if is_utc else name


DIALECTS = {
    "standard": Standard(),
    "postgresql": PostgreSQL(),
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
    "mysql": MySQL(),
}


def _quoted(text: str, quote: str) -> str:
    refuse_unportable_text("SQL", [text])
    return quote + text.replace(quote, quote * 2) + quote


def _folded(expression: str, is_folded: bool) -> str:
    return f"LOWER(TRIM({expression}))" if is_folded else expression


def _full_time(text: str) -> str:
    """With all six digits of the fraction, and without the zone."""
    return str(np.datetime64(text.removesuffix(_UTC), "us")).replace("T", " ")
