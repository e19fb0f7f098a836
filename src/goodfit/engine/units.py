"""Which held-out rows count as one piece of evidence."""

import numpy as np

from goodfit.core.data import Array, Data
from goodfit.core.splits import Splits

MOST_UNITS = 4_000


def units_of(data: Data) -> Array:
    """For each row, a number that it shares with the rows whose losses may move with its own."""
    if data.time is not None:
        start = np.searchsorted(np.sort(data.time), data.time)
        return start * min(len(data), 60) // len(data)
    return (np.arange(len(data)) if data.groups is None else data.groups) % MOST_UNITS


def chunks_of(data: Data, splits: Splits, units: Array) -> Array:
    """About ten units in all, for a metric that can only score many rows at once."""
    first_round = splits.rounds()[0]
    pieces = -(-10 // len(first_round))
    fold = np.zeros(len(data), int)
    for number in first_round:
        fold[splits[number].test] = number
    return fold * pieces + units % pieces
