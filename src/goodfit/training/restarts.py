"""Cut a column at the places where its counter goes back, and leave one value for each step."""

import numpy as np
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.training.trend import Floats

Ints = NDArray[np.int64]
Segment = tuple[Ints, tuple[float, ...]]  # the members of a run, and where it was resumed

MAX_RESTARTS = 1000


def count_distinct(steps: Floats) -> int:
    """How many times a counter takes a new value."""
    known = steps[np.isfinite(steps)]
    return int(np.count_nonzero(np.diff(known))) + bool(len(known))


def has_batch_values(steps: Floats, values: Floats) -> bool:
    """Whether steps often hold several different values, rather than a rare repeat."""
    again = (np.diff(steps) == 0) & (values[1:] != values[:-1]) & np.isfinite(values[:-1])
    return int(np.count_nonzero(again)) > max(count_distinct(steps) / 2, 2)


def split_at_restarts(steps: Floats, tables: Ints, counted: bool) -> list[Segment]:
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


def one_per_step(steps: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Batch values are averaged. Otherwise the first counts, since a later one is a final test."""
    starts = np.flatnonzero(np.diff(steps, prepend=-np.inf))
    if not has_batch_values(steps, values):
        return steps[starts], values[starts]
    finite = np.isfinite(values)
    sums = np.add.reduceat(np.where(finite, values, 0), starts)
    counts = np.add.reduceat(finite.astype(float), starts)
    return steps[starts], sums / np.where(counts > 0, counts, np.nan)
