"""One cell as a number: its digits, its sign, and its currency or other unit."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

_PLAIN_FORMS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full width
    | dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-")
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | {"\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
_CURRENCY = re.compile(
    r"[A-Z]{0,3}[$£¥￥¢฿\u20a0-\u20c0]|(?<![^\W\d])(?:"
    r"AED|ARS|AUD|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KES|"
    r"KRW|MXN|MYR|NGN|NOK|NZD|PHP|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR|"
    r"kr\.?|Rs\.?|Fr\.|zł|Kč)(?![^\W\d])"
)
_SIGN_OF_CODE = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
# Without a space, only well-known units count: 1O and 12B are no measurements.
_MEASURE = re.compile(r" ?(°[CF]?|[kcm]m|[km]?g|ml|lbs?|oz|ft|min|ms|[KMGT]B|m²)| ([^\W\d]\S*)")
_PARTS = re.compile(
    r"([^0-9]*?)((?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ]*[0-9.,])?)"
    r"(?:[eE]([+-]?[0-9]{1,9}))?([^0-9]*)"
)
_SIGNS = {"0": "", "+0": "", "-0": "-", "0-": "-", "(0)": "-"}
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)


def _digits_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}([{grouping}' ][0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if grouping == "," else ""
    return re.compile(rf"([0-9]+|{thousands}{lakhs})([{mark}][0-9]*)?|[{mark}][0-9]+")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


class Amount(NamedTuple):
    with_point: float  # NaN if the digits do not fit that decimal mark
    with_comma: float
    unit: str = ""

    @property
    def is_measure(self) -> bool:
        return self.unit not in {"", "%"} and not is_money(self.unit)

    def value(self, mark: str) -> float:
        return self.with_point if mark == "." else self.with_comma


@lru_cache(maxsize=256)
def is_money(unit: str) -> bool:
    return _CURRENCY.fullmatch(unit) is not None


def is_number(text: str) -> bool:
    """Whether the text is a finite number under either decimal mark, and has no unit of measure."""
    amount = parse_amount(text)
    return amount is not None and not amount.is_measure and not math.isinf(amount.with_point)


def parse_amount(text: str) -> Amount | None:
    if not text.isascii():
        text = text.translate(_PLAIN_FORMS)
    parts = _PARTS.fullmatch(text)
    if parts is None:
        if _INFINITY.fullmatch(text):
            return Amount(math.inf, math.inf)
        # The accounting format of spreadsheets writes zero as a dash beside the currency.
        is_zero = text.count("-") == 1 and _CURRENCY.fullmatch(text.strip("- "))
        return parse_amount(text.replace("-", "0")) if is_zero else None
    before, digits, exponent, after = parts.groups()
    if (surroundings := _surroundings(before, after)) is None:
        return None
    sign, unit = surroundings
    # Moving the exponent gives the very number that a spreadsheet stores for a percentage.
    power = int(exponent or 0) - (2 if unit == "%" else 0)
    with_point, with_comma = (
        float(f"{sign}{digits.translate(_TO_PLAIN[mark])}e{power}")
        if _DIGITS[mark].fullmatch(digits)
        else math.nan
        for mark in ".,"
    )
    if math.isnan(with_point) and math.isnan(with_comma):
        return None
    return Amount(with_point, with_comma, unit)


@lru_cache(maxsize=256)
def _surroundings(before: str, after: str) -> tuple[str, str] | None:
    """Returns the sign and the unit that the text around the digits spells, or None."""
    shape = f"{before}0{after}"
    unit = ""
    if currencies := _CURRENCY.findall(shape):
        unit = max(currencies, key=len)  # the code, in $5 CAD
        shape, unit = _CURRENCY.sub("", shape), _SIGN_OF_CODE.get(unit, unit)
    elif shape.count("%") == 1:
        shape, unit = shape.replace("%", ""), "%"
    elif measure := _MEASURE.fullmatch(after):
        shape, unit = f"{before}0", measure[1] or measure[2]
        unit = unit.removesuffix("s") if len(unit) > 2 else unit  # 1 year, 2 years
    sign = _SIGNS.get(shape.replace(" ", ""))
    return None if sign is None else (sign, unit)
