"""Forecasts that need no model: the last known value, and the same season of the last cycle."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from goodfit.core.data import Array, Data, Rows
from goodfit.core.splits import Split

CYCLES = (4, 5, 7, 12, 24, 48, 52, 96, 168, 365)  # in moments: from quarters to days in a year
MOST_LAG = 60  # moments, by which a column may hold the earlier target


def naive_forecasts(data: Data, splits: Sequence[Split]) -> Iterator[tuple[str, list[Array]]]:
    """Each by name, with its predictions for every split. They know only what the model does."""
    yield "the last known value", [_repeated(data, split, 1) for split in splits]
    past = data.rows(splits[0].train)
    moments = np.ptp(np.asarray(data.time)[past.index]) + 1
    errors = {cycle: _change(past, cycle) for cycle in CYCLES if 2 * cycle <= moments}
    if errors := {cycle: error for cycle, error in errors.items() if np.isfinite(error)}:
        cycle = min(errors, key=errors.__getitem__)
        name = f"the same season of the last cycle ({cycle} steps)"
        yield name, [_repeated(data, split, cycle) for split in splits]
    if (column := _lagged_target(past)) is not None:
        values = data.X[column].to_numpy(float, na_value=np.nan)
        filled = [
            np.where(np.isnan(values[split.test]), _repeated(data, split, 1), values[split.test])
            for split in splits
        ]
        yield f"the earlier value in {str(column)!r}", filled


def _frame(rows: Rows) -> pd.DataFrame:
    data = rows.data
    series = 0 if data.series is None else data.series[rows.index]
    time = np.asarray(data.time)[rows.index]
    return pd.DataFrame({"series": series, "time": time, "target": rows.target})


def _repeated(data: Data, split: Split, cycle: int) -> Array:
    """Each series' latest training value at the same place in the cycle, or else a mean."""
    past, future = _frame(data.rows(split.train)), _frame(data.rows(split.test))
    means = past.groupby(["series", "time"]).target.mean().reset_index()
    latest = means.groupby([means.series, means.time % cycle]).target.last()
    found = latest.reindex(pd.MultiIndex.from_arrays([future.series, future.time % cycle]))
    usual = future.series.map(past.groupby("series").target.mean()).fillna(past.target.mean())
    return np.where(found.isna(), usual, found)


def _earlier(rows: Rows, lag: int) -> Array:
    frame = _frame(rows)
    means = frame.groupby(["series", "time"]).target.mean()
    return means.reindex(pd.MultiIndex.from_arrays([frame.series, frame.time - lag])).to_numpy()


def _change(rows: Rows, lag: int) -> float:
    return float(pd.Series(np.abs(rows.target - _earlier(rows, lag))).mean())


def _lagged_target(rows: Rows) -> object:
    """A column that repeats an earlier target, which tells how recent a value the model knows."""
    if not isinstance(rows.X, pd.DataFrame) or not rows.X.columns.is_unique:
        return None
    numbers = rows.X.select_dtypes("number")
    like = numbers.loc[:, numbers.isin(rows.target).mean() > 0.5]
    for lag in range(1, MOST_LAG + 1) if like.shape[1] else ():
        earlier = _earlier(rows, lag)
        known = ~np.isnan(earlier)
        for name, column in like.items() if known.any() else ():
            if np.mean(column.to_numpy(float, na_value=np.nan)[known] == earlier[known]) > 0.98:
                return name
    return None
