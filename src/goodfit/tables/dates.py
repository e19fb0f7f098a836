"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 2:30 PM or 31 Jan 2024."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Moments = NDArray[np.datetime64]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}"
    # With a short year, only slashes or full width tell a date from a version such as 1.2.10.
    r"|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    rf"|(?:\d\d?[-/. ]+{_NAME}|{_NAME}[-/. ]+\d\d?)[-/., ]+(?:\d{{4}}|\d\d)"
)
_PARTS = (
    rf"(?i)^(?:[a-z]{{3,9}}, )?(?P<day>{_DAY})"
    r"(?:(?:T|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT|(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)


def looks_like_dates(texts: pa.Array) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, _PARTS).to_numpy(zero_copy_only=False)


def read_with_year_first(texts: pa.Array, others: dict[str, Moments]) -> dict[str, Moments]:
    """`others`, and the reading of dates such as 24-01-31 as ymd where that is as likely.

    With dashes it always is. Otherwise the day or the month is usually first, unless that
    spreads the dates further, as taking days for years does.
    """

    def are_all(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(texts, rf"^{pattern}(\D|$)")).as_py())

    if not are_all(r"\d\d[-/.]\d\d[-/.]\d\d"):
        return others
    ymd = read_dates(texts, ["ymd"])
    shorter = any(np.ptp(ymd["ymd"]) < np.ptp(moments) for moments in others.values())
    return others | ymd if shorter or are_all(r"\d\d-\d\d-\d\d") else others


def read_dates(texts: pa.Array, orders: list[str]) -> dict[str, Moments]:
    """The texts under each order of day and month, in UTC. NaT stands for one that is no date."""
    match = pc.extract_regex(texts, _PARTS)

    def number(name: str) -> NDArray[np.float64]:
        part = pc.struct_field(match, name)
        filled = pc.if_else(pc.equal(part, ""), "0", part)
        return filled.cast(pa.float64()).fill_null(0).to_numpy()

    half = pc.utf8_lower(pc.struct_field(match, "half")).to_numpy(zero_copy_only=False)
    hour, zone = number("hour"), number("zone")
    hour = np.select([half == "am", half == "pm"], [hour % 12, hour % 12 + 12], hour)
    minutes = 60 * (hour - zone) + number("minute") - np.copysign(number("zone_minute"), zone)
    times = np.round(1e6 * (60 * minutes + number("second"))).astype("timedelta64[us]")
    days = pc.struct_field(match, "day").fill_null("").dictionary_encode()
    with suppress(pa.ArrowInvalid):  # days such as 2024-01-31 have one reading, and a quick one
        moments = days.dictionary.cast(pa.date32()).to_numpy(zero_copy_only=False)
        return dict.fromkeys(orders, moments[days.indices] + times)
    pieces = [re.findall(r"\d+|[a-z]+", day.lower()) for day in days.dictionary.to_pylist()]
    return {
        order: np.array([_day(each, order) for each in pieces], "datetime64[us]")[days.indices]
        + times
        for order in orders
    }


def _day(pieces: list[str], order: str) -> date | None:
    if not pieces:
        return None
    if len(pieces[0]) == 4 and pieces[0].isdigit():
        order = "ymd"
    elif pieces[0].isalpha():
        order = "mdy"
    elif pieces[1].isalpha():
        order = "dmy"
    parts = dict(zip(order, [*pieces, "1"], strict=False))
    month = _MONTHS.index(parts["m"][:3]) + 1 if parts["m"].isalpha() else int(parts["m"])
    year = int(parts["y"])
    if len(parts["y"]) <= 2:
        year += 1900 if year >= 69 else 2000
    try:
        return date(year, month, int(parts["d"]))
    except ValueError:
        return None
