"""Columns of dates. The patterns say what is meant as a date; pandas and dateutil read it."""

import datetime
import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from dateutil import parser

from certree.cli.reading.column import Column
from certree.cli.reading.missing import missing_values
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.readings import Readings, fitting, proven

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR, _GAP = r"\d\d?(?:st|nd|rd|th)?", r"(?:\d{4}|\d\d)", r"[-/.,\s]{1,2}"
_DATE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s)?
    (?P<day> (?P<open> \d\d? (?P<gap>[-/.]) \s? \d\d? (?P=gap) \s? {_YEAR} )
        | \d{{4}} [-/.] \d\d? [-/.] \d\d? | \d{{4}} - (?:0[1-9]|1[0-2])
        | (?: {_DAY} {_GAP} {_MONTH} | {_MONTH} {_GAP} {_DAY} ) {_GAP} {_YEAR}
        | \d\d? {_MONTH} \d{{4}} | \d{{4}} {_GAP} {_MONTH} {_GAP} {_DAY} | {_MONTH} {_GAP} \d{{4}} )
    (?: (?:T|,?\s+|\sat\s) (?P<time> \d\d? (?::\d\d|\s?[ap]m) .* ) )?""",
    re.IGNORECASE | re.VERBOSE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?")
# Other zone names are left out: they stand for different offsets in different countries.
_TIME = re.compile(
    r"([\d:.,]+(?:\s?[ap]\.?m\.?)?)\s?(z|utc|gmt)?\s?([+-]\d\d?(?::?\d\d)?)?", re.IGNORECASE
)
_NEW_YEAR = datetime.datetime(2000, 1, 1)


class _FixedCentury(parser.parserinfo):
    """dateutil's own choice of century moves with today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


_PARSER = parser.parser(_FixedCentury())


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def read_dates(column: Column, options: ReadOptions, advice: str) -> Readings:
    filled = ~missing_values(column, options.missing)
    column.refuse(filled & ~np.array(column.each(looks_like_date)), f"is not a date; {advice}")

    iso = [_ISO.fullmatch(text) for text in column.texts]
    has_zone = np.array([bool(match and match[1]) for match in iso]) & filled
    known = pd.to_datetime(
        [match[0] if match else "" for match in iso], format="ISO8601", errors="coerce", utc=True
    )
    moments = np.where(filled, known.tz_localize(None).as_unit("us"), np.datetime64("NaT", "us"))
    others = {
        index: match
        for index in np.flatnonzero(filled & np.isnat(moments))
        if (match := _DATE.fullmatch(column.texts[index]))
    }

    by_order = {order: moments.copy() for order in _orders(list(others.values()), options)}
    read_day, read_time = cache(_day), cache(_time)
    for index, match in others.items():
        if (time := read_time(match["time"])) is None:
            continue
        since_midnight, has_zone[index] = time
        for order, values in by_order.items():
            # Only digits leave the order open, unless the user says that the year comes first.
            applied = order if match["open"] or options.date_order == "ymd" else "dmy"
            values[index] = read_day(match["day"], applied, bool(match["open"])) + since_midnight

    unread = np.logical_and.reduce([np.isnat(values) for values in by_order.values()]) & filled
    given = f" in --date-order {options.date_order}" * bool(options.date_order)
    column.refuse(unread, f"is no valid date{given}, or names its time zone by letters; {advice}")
    if has_zone.any():
        column.refuse(filled & ~has_zone, "has no time zone, unlike other dates; give all or none")
    misfit = "has day and month in another order than the other dates; see --date-order"
    return Readings(column, fitting(column, by_order, filled, misfit), "UTC" * bool(has_zone.any()))


def _orders(matches: list[re.Match[str]], options: ReadOptions) -> list[str]:
    if options.date_order:
        return [options.date_order]
    # With slashes or dots, a year of two digits is rarely first.
    year_may_lead = any(match["gap"] == "-" and len(match["day"]) <= 8 for match in matches)
    return ["dmy", "mdy", "ymd"] if year_may_lead else ["dmy", "mdy"]


def _day(text: str, order: str, is_open: bool) -> np.datetime64:
    year_first = order == "ymd" or text[:4].isdigit()
    try:
        day = _PARSER.parse(
            text, _NEW_YEAR, dayfirst=order == "dmy" and not year_first, yearfirst=year_first
        )
    except (ValueError, OverflowError):
        return np.datetime64("NaT", "us")
    if is_open:
        # dateutil takes the order as a hint, and tries another if that gives no date.
        fields = dict(zip(order, map(int, re.findall(r"\d+", text)), strict=True))
        if (day.day, day.month) != (fields["d"], fields["m"]):
            return np.datetime64("NaT", "us")
    return np.datetime64(day, "us")


def _time(text: str | None) -> tuple[np.timedelta64, bool] | None:
    """The time since midnight, in UTC if it has a zone, and whether it has."""
    if not (match := _TIME.fullmatch(text or "0:00")):
        return None
    clock, utc, offset = match.groups("")
    try:
        moment = _PARSER.parse(f"{clock} {offset}", _NEW_YEAR)
        since = (
            moment.replace(tzinfo=None) - _NEW_YEAR - (moment.utcoffset() or datetime.timedelta())
        )
    except (ValueError, OverflowError):
        return None
    return np.timedelta64(since, "us"), bool(utc or offset)


def settle_dates(columns: Sequence[Readings]) -> list[pd.DatetimeIndex]:
    """A column that fits several orders follows the others."""
    orders = proven(columns)
    likely = min(orders) if len(orders) == 1 else None
    advice = "give --date-order dmy, mdy or ymd"
    return [pd.DatetimeIndex(one.choose(likely, advice), tz=one.unit or None) for one in columns]
