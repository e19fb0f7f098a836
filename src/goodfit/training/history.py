"""The one table that every log format becomes, and the curves that are cut from it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from heapq import merge
from operator import itemgetter

import numpy as np

from goodfit.training.curve import MetricCurve
from goodfit.training.names import counter_unit, metric
from goodfit.training.restarts import (
    Ints,
    count_distinct,
    has_batch_values,
    one_per_step,
    split_at_restarts,
)
from goodfit.training.trend import Floats

INDEX = "index"  # the unit of a log that numbers nothing: 0 for the first value, and so on
EPOCHS = "epochs_elapsed"  # the epoch, in a log whose framework counts by steps
LARGEST = 1e100  # beyond this, a value counts as infinite, which keeps its square finite


class Event(Enum):
    """What a reader can report between its rows."""

    HEADER = auto()  # a table starts, perhaps again
    DAMAGED = auto()  # a line could not be read
    CUT_OFF = auto()  # the log ends in the middle of a record
    UNEVEN = auto()  # rows are printed lines or stretched lists, so their count is not of steps
    ASSUMED_COMMA = auto()  # nothing shows whether 1,234 is a little over one or a thousand


LogRows = Iterable[Mapping[str, float] | Event]
TimedRow = tuple[float, Mapping[str, float] | Event]  # when it was logged, and what


@dataclass(frozen=True)
class LogColumn:
    """The values logged under one name, and the rows of the log that hold them."""

    rows: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class History:
    name: str
    columns: Mapping[str, LogColumn]
    events: Mapping[Event, list[int]] = field(default_factory=dict)  # the rows where each occurred

    @classmethod
    def from_rows(cls, name: str, rows: LogRows) -> "History":
        cells: dict[str, tuple[array, array]] = defaultdict(lambda: (array("q"), array("d")))
        events = defaultdict(list)
        for position, row in enumerate(rows):
            if isinstance(row, Event):
                events[row].append(position)
                continue
            for key, value in row.items():
                positions, values = cells[key]
                positions.append(position)
                values.append(value)
        columns = {key: LogColumn(np.asarray(a), np.asarray(b)) for key, (a, b) in cells.items()}
        return cls(name, restore_nan_losses(columns), dict(events))

    @classmethod
    def from_series(cls, name: str, series: Iterable[Iterable[TimedRow]]) -> "History":
        """Several series as one log, so that restarts fall in the same place in each."""
        return cls.from_rows(name, map(itemgetter(1), merge(*series, key=itemgetter(0))))

    @property
    def curve_names(self) -> frozenset[str]:
        """The columns that look like a metric and have several values."""
        metrics = (metric(name) for name, column in self.columns.items() if len(column) > 1)
        return frozenset(m.name for m in metrics if m.known or (m.split and m.kind == "unknown"))

    def counter(self, unit: str) -> LogColumn | None:
        """The column that counts in `unit`."""
        named = (each for key, each in self.columns.items() if counter_unit(key) == unit)
        return next(named, None)

    def unit_for(self, name: str) -> str:
        """The coarsest counter that tells the values of a column apart."""
        column = self.columns[name]
        epochs = self.steps_of(column, "epoch")
        fractions = np.any(np.floor(epochs) < epochs)  # no checkpoint is named after epoch 1.78
        for unit in ("step", "epoch", "iteration") if fractions else ("epoch", "step", "iteration"):
            steps = self.steps_of(column, unit)
            ticks = count_distinct(steps)
            if ticks < min(2, len(column.values)) or has_batch_values(steps, column.values):
                continue
            # A step count that starts again in every epoch cannot order the values.
            if not np.any((np.diff(steps) < 0) & (np.diff(epochs) > 0)):
                return unit
        return "epoch" if count_distinct(epochs) > 2 and not metric(name).held_out else INDEX

    def curves(self, name: str, unit: str, primary: str, higher: bool) -> list[MetricCurve]:
        """A column's curve in each run. Without a counter, steps follow `primary`."""
        column = self.columns[name]
        if unit == INDEX:
            counted_rows = self._indexed_rows(primary)
            steps = np.interp(column.rows, counted_rows, np.arange(len(counted_rows)))
        else:
            steps = self.steps_of(column, unit)
        timed = np.flatnonzero(np.isfinite(steps))
        tables = np.searchsorted(self.events.get(Event.HEADER, []), column.rows[timed])
        values = np.where(np.abs(column.values) < LARGEST, column.values, np.nan)
        curves = []
        for members, resumed_at in split_at_restarts(steps[timed], tables, counted=unit != INDEX):
            chosen = timed[members]
            span = int(column.rows[chosen].min()), int(column.rows[chosen].max())
            points = one_per_step(steps[chosen], values[chosen])
            curves.append(MetricCurve(name, *points, higher, span, resumed_at))
        return curves

    def _indexed_rows(self, primary: str) -> Ints:
        """The rows that an index counts. In a table, those without a validation count too."""
        rows, longest = self.columns[primary].rows, max(self.columns.values(), key=len).rows
        return longest if Event.UNEVEN not in self.events and np.isin(rows, longest).all() else rows

    def steps_of(self, column: LogColumn, unit: str) -> Floats:
        """The latest count at each row of `column`; NaN before the first."""
        counter = self.counter(unit)
        if counter is None:
            return np.full(len(column.rows), np.nan)
        known = np.abs(counter.values) < LARGEST
        latest = np.searchsorted(counter.rows[known], column.rows, side="right")
        return np.concatenate([[np.nan], counter.values[known]])[latest]


def restore_nan_losses(columns: dict[str, LogColumn]) -> dict[str, LogColumn]:
    """Restore the NaNs of a diverged run, which pandas and JSON writers save as empty cells."""
    losses = [key for key in columns if metric(key).kind == "loss"]
    counter = next((column for key, column in columns.items() if counter_unit(key)), None)
    if not losses or counter is None:
        return columns
    blank = ~np.isin(counter.rows, np.concatenate([columns[key].rows for key in losses]))
    lost = counter.rows[blank]
    if not 2 <= len(lost) < len(blank) or not blank[-len(lost) :].all():
        return columns
    if not np.all(np.diff(counter.values[-len(lost) - 1 :]) > 0):  # final scores, not more steps
        return columns
    gap = np.full(len(lost), np.nan)
    return columns | {
        key: LogColumn(np.append(columns[key].rows, lost), np.append(columns[key].values, gap))
        for key in losses
        if len(columns[key].rows) == len(blank) - len(lost)
    }
