"""Rows in time: several series side by side, and the gap between a fit and its forecasts."""

from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError


def as_panel(data: Data) -> Data:
    """Groups that run on through time are series. Those that come and go stay groups."""
    if data.time is None or data.groups is None:
        return data
    later = data.time > np.median(data.time)
    if not later.any() or np.isin(data.groups[later], data.groups[~later]).mean() < 0.5:
        return data
    return replace(data, groups=None, series=data.groups)


def with_gap(data: Data, time: Array | None, gap: Any) -> Data:
    """`time` holds each row's own moment, of which `data` has only the rank."""
    if gap is None:
        return data
    if time is None:
        raise InputError("A gap needs a time. Name the time column as well.")
    moments = pd.Index(time).unique().sort_values()
    with suppress(ValueError):
        gap = float(gap) if isinstance(gap, str) else gap
    if not isinstance(gap, Real):
        moments, gap = _as_dates(moments, gap)
    elif not pd.api.types.is_numeric_dtype(moments):
        moments = pd.RangeIndex(len(moments))  # among dates, a bare number counts the moments
    if not gap >= 0 * gap:
        raise InputError(f"The gap, {gap}, must be 0 or more.")
    return replace(data, gap=moments.searchsorted(moments - gap))


def _as_dates(moments: Any, gap: Any) -> tuple[Any, Any]:
    if pd.api.types.is_numeric_dtype(moments):
        raise InputError(f"The time holds numbers, so the gap must be a number, not {gap!r}.")
    if isinstance(moments, pd.PeriodIndex):
        moments = moments.to_timestamp()
    try:
        return pd.DatetimeIndex(moments), pd.Timedelta(gap)
    except (ValueError, TypeError):
        raise InputError(
            f"The gap {gap!r} is no length of time. Give a number of moments, such as 3, "
            "or a span, such as 14D or 6h."
        ) from None
