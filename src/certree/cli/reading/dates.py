"""Columns of dates. The pattern says what is meant as a date, and pandas reads it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from certree.cli.reading.column import Column
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.parses import CandidateParses, cast_whole, fitting
from certree.model.columns import Reading

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR, _GAP = r"\d\d?(?:st|nd|rd|th)?", r"(?:\d{4}|\d\d)", r"[-/.,\s]{1,2}"
_DATE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s)?
    (?P<day> \d\d? (?P<gap>[-/.]) \s? \d\d? (?P=gap) \s? {_YEAR}
        | \d{{4}} [-/.] \d\d? [-/.] \d\d? | \d{{4}} - (?:0[1-9]|1[0-2])
        | (?: {_DAY} {_GAP} {_MONTH} | {_MONTH} {_GAP} {_DAY} ) {_GAP} {_YEAR}
        | \d\d? {_MONTH} \d{{4}} | \d{{4}} {_GAP} {_MONTH} {_GAP} {_DAY}
        | {_MONTH} {_GAP} \d{{4}} | {_MONTH} - (?P<short_year> \d\d ) )
    (?: (?:T|,?\s+|\sat\s) (?P<time> \d\d? (?::\d\d|\s?[ap]m) .* ) )?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# Other zone names are left out: they stand for different offsets in different countries.
_TIME = re.compile(r"(?i)([\d:.,]+(?:\s?[ap]\.?m\.?)?)\s?(z|utc|gmt)?\s?([+-]\d\d?(?::?\d\d)?)?")
_DOTTED_TIME = re.compile(r"([01]\d|2[0-3])\.[0-5]\d\.[0-5]\d")
_FORMATS = "%Y %m %d", "%Y %m", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%b %y", "%b %d %y"
_BY_ORDER = {
    "dmy": ["%d %m %Y", "%d %m %y", "%d %b %y"],
    "mdy": ["%m %d %Y", "%m %d %y", "%d %b %y"],
    "ymd": ["%y %m %d", "%y %b %d"],
}


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def are_times_of_day(texts: Sequence[str]) -> bool:
    """Whether all the texts look like 18.45.00, and one of them is no date in any order."""
    unread = (np.isnat(_days(texts, order)) for order in _BY_ORDER)
    return all(map(_DOTTED_TIME.fullmatch, texts)) and bool(np.all(list(unread), axis=0).any())


def plain_dates(column: Column, options: ReadOptions) -> CandidateParses | None:
    """The fast path, for delimited text that is all ISO 8601. Returns None for anything else."""
    for zone in ("", "UTC"):
        texts = pa.chunked_array(pa.array(column.cells))
        moments = cast_whole(texts, pa.timestamp("us", zone or None), options.missing)
        if moments is not None and not np.isnat(moments).all():
            return CandidateParses(column, dict.fromkeys(_BY_ORDER, moments), zone)
    return None


def read_dates(
    column: Column, options: ReadOptions, advice: str, known: Reading | None
) -> CandidateParses:
    """`known` is how the column was read in training, if these are new rows."""
    filled, matches = column.is_filled(options.missing), column.each(_DATE.fullmatch)
    column.refuse(filled & pd.isna(matches), f"is not a date; {advice}")
    blank = dict.fromkeys(_DATE.groupindex, "")
    parts = pd.DataFrame([one.groupdict("") if one else blank for one in matches], dtype=object)
    years = [int(year) for year in parts["short_year"] if year]
    if years and 0 < min(years) <= max(years) <= 31 and not (known or options.date_order):
        complaint = "is a date that ends in a day or a year; for a year give any --date-order, or"
        column.refuse(list(parts["short_year"] != ""), f"{complaint} {advice}")
    # A year of two digits is rarely first, unless the date is all digits and dashes.
    may_lead = (parts["gap"] == "-") & (parts["day"].map(len) <= 8)
    may_lead |= known is not None and known.date_order == "ymd"
    possible = list(_BY_ORDER) if may_lead.any() else ["dmy", "mdy"]
    orders = [options.date_order] if options.date_order else possible
    times, has_zone = _times(parts["time"])
    times = np.where(filled, times, np.timedelta64("NaT"))
    by_order = {order: _days(list(parts["day"]), order) + times for order in orders}
    given = f" in --date-order {options.date_order}" if options.date_order else ""
    unread = np.isnat(list(by_order.values())).all(axis=0) & filled
    column.refuse(unread, f"is no valid date{given}, or names its time zone by letters; {advice}")
    if zone := "UTC" if has_zone.any() else "":
        column.refuse(filled & ~has_zone, "has no time zone, unlike other dates; give all or none")
    misfit = "has day and month in another order than the other dates; see --date-order"
    return CandidateParses(column, fitting(column, by_order, filled, misfit), zone)


def missing_dates(spellings: Sequence[str], order: str | None) -> NDArray[np.datetime64]:
    """--missing 31/12/9999 also means 9999-12-31."""
    days = _days([text for text in spellings if looks_like_date(text)], order or "dmy")
    return days[~np.isnat(days)]


def _days(texts: Sequence[str], order: str) -> NDArray[np.datetime64]:
    """Parses days from their numbers and three letters of the month's name; NaT if invalid."""
    codes, distinct = pd.factorize(np.array(texts, dtype=object))
    return np.array([_day(text, order) for text in distinct], dtype="datetime64[us]")[codes]


@lru_cache(maxsize=2**17)  # Each batch of a file has much the same days.
def _day(text: str, order: str) -> datetime | None:
    """pandas 2 would miss the days after the year 2262, such as the common 31/12/9999."""
    parts = re.findall(r"(?i)[0-9]+|(?<![a-z])[a-z]{3}", text)
    kinds = " ".join("%b" if one.isalpha() else "%Y" if len(one) == 4 else "%d" for one in parts)
    for form in (*_BY_ORDER[order], *_FORMATS):
        if form.replace("%m", "%d").replace("%y", "%d") == kinds:
            with suppress(ValueError):
                return datetime.strptime(" ".join(parts), form)
    return None


def _times(texts: pd.Series) -> tuple[NDArray[np.timedelta64], NDArray[np.bool_]]:
    """Returns each time since midnight, in UTC if it has a zone, and whether it has one."""
    codes, distinct = pd.factorize(texts)
    matches = [_TIME.fullmatch(text or "0:00") for text in distinct]
    parts = [match.groups("") if match else ("?", "", "") for match in matches]
    moments = [f"2000-01-01 {clock} {offset}" for clock, _, offset in parts]
    read = pd.to_datetime(moments, format="mixed", errors="coerce", utc=True).tz_localize(None)
    has_zone = np.array([bool(utc or offset) for _, utc, offset in parts])
    return (read - pd.Timestamp("2000-01-01")).as_unit("us").to_numpy()[codes], has_zone[codes]
