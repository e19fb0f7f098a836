"""The one table that every log format becomes, and the curves that are cut from it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.training.curve import MetricCurve
from goodfit.training.names import counter_unit, metric
from goodfit.training.trend import Floats

Ints = NDArray[np.int64]

INDEX = "index"  # the unit of a log that numbers nothing: 0 for the first value, and so on
MAX_RESTARTS = 1000
LARGEST = 1e100  # beyond this, a value counts as infinite, which keeps its square finite


class Event(Enum):
    """What a reader can report between its rows."""

    HEADER = auto()  # a table starts, perhaps again
    DAMAGED = auto()  # a line could not be read
    CUT_OFF = auto()  # the log ends in the middle of a record


Segment = tuple[Ints, tuple[float, ...]]  # the members of a run, and where it was resumed
LogRows = Iterable[Mapping[str, float] | Event]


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

    def unit_for(self, name: str) -> str:
        """The coarsest counter that tells the values of a column apart."""
        column = self.columns[name]
        epochs = self._steps(column, "epoch")
        for unit in ("epoch", "step", "iteration"):
            steps = self._steps(column, unit)
            ticks = _count_distinct(steps)
            if ticks < min(2, len(column.values)) or _has_batch_values(steps, column.values):
                continue
            # A step count that starts again in every epoch cannot order the values.
            if not np.any((np.diff(steps) < 0) & (np.diff(epochs) > 0)):
                return unit
        return "epoch" if _count_distinct(epochs) > 2 and not metric(name).held_out else INDEX

    def curves(self, name: str, unit: str, primary: str, higher: bool) -> list[MetricCurve]:
        """A column's curve in each run. Without a counter, steps count the rows of `primary`."""
        column = self.columns[name]
        if unit == INDEX:
            counted_rows = self.columns[primary].rows
            steps = np.interp(column.rows, counted_rows, np.arange(len(counted_rows)))
        else:
            steps = self._steps(column, unit)
        timed = np.flatnonzero(np.isfinite(steps))
        tables = np.searchsorted(self.events.get(Event.HEADER, []), column.rows[timed])
        values = np.where(np.abs(column.values) < LARGEST, column.values, np.nan)
        curves = []
        for members, resumed_at in _split_at_restarts(steps[timed], tables, counted=unit != INDEX):
            chosen = timed[members]
            span = int(column.rows[chosen].min()), int(column.rows[chosen].max())
            points = _one_per_step(steps[chosen], values[chosen])
            curves.append(MetricCurve(name, *points, higher, span, resumed_at))
        return curves

    def _steps(self, column: LogColumn, unit: str) -> Floats:
        """The latest count at each row of `column`; NaN before the first."""
        counter = next(
            (each for key, each in self.columns.items() if counter_unit(key) == unit), None
        )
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


def _count_distinct(steps: Floats) -> int:
    """How many times a counter takes a new value."""
    known = steps[np.isfinite(steps)]
    return int(np.count_nonzero(np.diff(known))) + bool(len(known))


def _has_batch_values(steps: Floats, values: Floats) -> bool:
    """Whether steps often hold several different values, rather than a rare repeat."""
    again = (np.diff(steps) == 0) & (values[1:] != values[:-1]) & np.isfinite(values[:-1])
    return int(np.count_nonzero(again)) > max(_count_distinct(steps) / 2, 2)


def _split_at_restarts(steps: Floats, tables: Ints, counted: bool) -> list[Segment]:
    """The members of each run, and the steps at which it was resumed.

    A counter that returns to its start begins a new run. One that goes back part of the way
    resumes from a checkpoint, and what it repeats replaces what was lost.
    """
    if not len(steps):
        return []
    order = np.argsort(steps, kind="stable")
    if counted and np.all(np.diff(steps[order]) > 0):  # one run, however its rows were sorted
        return [(order, ())]
    moves, new_table = np.diff(steps), np.diff(tables) > 0
    cuts = np.flatnonzero((moves < 0) | (new_table & (moves == 0)) if counted else new_table) + 1
    if len(cuts) > MAX_RESTARTS:
        raise InputError(
            f"The log starts again {len(cuts):,} times, and the limit is {MAX_RESTARTS:,}. "
            "Give each run its own file, with its rows in order."
        )
    runs: list[Segment] = []
    for part in np.split(np.arange(len(steps)), cuts):
        start = float(steps[part[0]])
        if not runs or not counted or start <= steps[runs[-1][0][0]]:
            runs.append((part, ()))
        elif steps[part[-1]] > start:  # a single old step is a summary line
            members, resumed_at = runs.pop()
            runs.append((np.append(members[steps[members] < start], part), (*resumed_at, start)))
    return runs


def _one_per_step(steps: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Batch values are averaged. Otherwise the first counts, since a later one is a final test."""
    starts = np.flatnonzero(np.diff(steps, prepend=-np.inf))
    if not _has_batch_values(steps, values):
        return steps[starts], values[starts]
    finite = np.isfinite(values)
    sums = np.add.reduceat(np.where(finite, values, 0), starts)
    counts = np.add.reduceat(finite.astype(float), starts)
    return steps[starts], sums / np.where(counts > 0, counts, np.nan)
