"""Screens that propose what the time of each row is: one column, or the parts of a date."""

from calendar import month_abbr
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from goodfit.checks.contract import Case
from goodfit.checks.likeness import adjacent_pairs, likeness, likeness_along
from goodfit.checks.names import date_part, names_a_birth, names_a_moment, names_a_time
from goodfit.checks.table import NumericTable, is_sorted
from goodfit.core.data import Array, column_of


@dataclass(frozen=True)
class TimeColumnPolicy:
    # Tuned: what a time column looks like.
    fewest_moments: int = 5
    fewest_years: int = 10  # for a year alone, in rows that are not sorted by it
    years: tuple[int, int] = (1800, 2100)
    filled: float = 0.95
    same_time: float = 0.99  # the correlation from which two columns count as one
    # Tuned: the likeness of targets that are adjacent in time, over all rows and within a series.
    drift: float = 0.05
    drift_in_series: float = 0.2
    repeated_moments: float = 0.05  # of a series' rows
    z: float = 3  # Convention: standard errors of a likeness, for p of about 0.001.
    most_series_columns: int = 20  # Cost.


POLICY = TimeColumnPolicy()


class Timeline(NamedTuple):
    columns: tuple[str, ...]  # none for the order of the rows
    time: Array  # the rank of each row's moment


def timelines(case: Case) -> list[Timeline]:
    """Dates; then the other times, if the target changes along them."""
    table, found = case.table, list[Timeline]()
    usable = (table.filled >= POLICY.filled * len(table.rows)) & (table.levels > 1)
    places = [
        place for place in np.flatnonzero(usable).tolist() if not names_a_birth(table.names[place])
    ]
    places.sort(key=lambda place: -table.levels[place])
    dates = [place for place in places if table.kinds[place] == "date"]
    numbers = [place for place in places if table.kinds[place] == "number"]
    years = [place for place in numbers if _is_year(table, place)]
    named = [place for place in numbers if _is_named_time(table, place)]
    for columns in [
        *([place] for place in dates),
        *_calendars(table, years, places),
        *([place] for place in named),
        *([place] for place in years if table.levels[place] >= POLICY.fewest_years),
    ]:
        names, time = tuple(table.names[place] for place in columns), _ranks(case, columns)
        if time.max() + 1 < POLICY.fewest_moments:
            continue
        if any(abs(np.corrcoef(time, each.time)[0, 1]) > POLICY.same_time for each in found):
            continue
        # A year alone is often a property, as when a house was built, unless series run along it.
        surely_time = len(columns) > 1 or columns[0] in named
        if columns[0] in dates or (surely_time and _drifts(case, time)) or _is_panel(case, time):
            case.skip_if_kept(names)
            found.append(Timeline(names, time))
    return found


def _is_named_time(table: NumericTable, place: int) -> bool:
    """Named like a date, or named like a period with the rows in its order."""
    name = table.names[place]
    period = len(table.names) > 1 and names_a_time(name)
    return names_a_moment(name) or (period and is_sorted(table.cells[:, place]))


def _is_year(table: NumericTable, place: int) -> bool:
    if date_part(table.names[place])[0] != "year":
        return False
    first, last = POLICY.years
    return bool(first <= np.nanmin(table.sample[place]) <= np.nanmax(table.sample[place]) <= last)


def _calendars(table: NumericTable, years: list[int], places: list[int]) -> Iterator[list[int]]:
    """Each year with the finer parts of its date, whose names match its own in all other words."""
    parts = {date_part(table.names[place]): place for place in places} if years else {}
    for year in years:
        rest = date_part(table.names[year])[1]
        for finer in (("month", "day", "hour"), ("week",), ("quarter",)):
            if (finer[0], rest) in parts:
                yield [year, *(parts[unit, rest] for unit in finer if (unit, rest) in parts)]
                break


def _ranks(case: Case, columns: list[int]) -> Array:
    """A row without a time counts as the earliest, so that it is never scored."""
    time = np.zeros(len(case.data), int)
    for place in columns:
        name, values = case.table.names[place], case.table.cells[:, place]
        if case.table.kinds[place] == "text" and date_part(name)[0] == "month":
            words = pd.Series(column_of(case.data.X, case.data.columns.index(name)), dtype="str")
            months = words.str[:3].str.title().map({m: n for n, m in enumerate(month_abbr)})
            values = months.to_numpy(float) if months.notna().any() else values
        codes = np.unique(np.nan_to_num(values, nan=-np.inf), return_inverse=True)[1]
        time = np.unique(time * (codes.max() + 1) + codes, return_inverse=True)[1]
    return time


def _drifts(case: Case, time: Array) -> bool:
    """Whether rows of about the same time have like targets."""
    first, second, _ = adjacent_pairs(time, case.rng())
    least = max(POLICY.drift, POLICY.z / np.sqrt(len(time)))
    return bool(likeness_along(case.target, np.r_[first, second[-1]]) > least)


def _is_panel(case: Case, time: Array) -> bool:
    """Whether some column marks series, in each of which adjacent moments have like targets."""
    table, rng = case.all_columns, case.rng()
    long = (table.levels > 1) & (table.levels * POLICY.fewest_moments <= len(time))
    for place in np.flatnonzero(long & table.integral)[: POLICY.most_series_columns]:
        series = table.cells[:, place]
        order = np.lexsort((time, series))
        within = series[order[:-1]] == series[order[1:]]
        first, second = order[:-1][within], order[1:][within]
        if not len(first) or np.mean(time[first] == time[second]) > POLICY.repeated_moments:
            continue
        one, other, tied = adjacent_pairs(series, rng)
        adjacent = likeness(case.target, first, second)
        anywhere = likeness(case.target, one[tied], other[tied])
        least = max(POLICY.drift_in_series, POLICY.z / np.sqrt(len(first)))
        if adjacent - anywhere > least * (1 - anywhere):
            return True
    return False
