"""Plain conditions on one column, such as "age > 41", and sums over the rows that meet each."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from goodfit.core.data import Array

CUTS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])  # as shares of the rows
MOST_LEVELS = 32  # whole numbers with no more values than this may be codes
WIDEST = 1_000  # columns; among more, one or two tell little, and the search would fill the memory


class Condition(NamedTuple):
    column: int
    relation: Literal["is", "<=", ">", "is missing"]
    value: float = np.nan

    def holds(self, cells: Array) -> Array:
        values = cells[:, self.column].astype(float)
        if self.relation == "is missing":
            return np.isnan(values)
        compare = {"is": np.equal, "<=": np.less_equal, ">": np.greater}[self.relation]
        return compare(values, self.value)


class Conditions:
    """Every condition worth trying on a table. Each is a run of neighbouring bins of its column.

    `unordered` says of each column whether its numbers only stand for labels.
    """

    def __init__(self, cells: Array, unordered: Sequence[bool]) -> None:
        self.all: list[Condition] = []
        bins, runs, start = np.empty(cells.shape, np.int32), [], 0
        for place, labels in enumerate(unordered):
            values = cells[:, place].astype(float)
            known = np.sort(values[~np.isnan(values)])
            levels = known[np.diff(known, prepend=-np.inf) > 0]
            few = len(levels) <= MOST_LEVELS and np.array_equal(levels, levels.round())
            exact = labels or few or len(levels) <= 2
            edges = levels if exact else _round_cuts(known)
            bins[:, place] = start + np.where(
                np.isnan(values), len(edges) + 1, edges.searchsorted(values)
            )
            for condition, first, stop in _on_column(place, edges.tolist(), exact, labels):
                self.all.append(condition)
                runs.append((start + first, start + stop))
            start += len(edges) + 2
        self._first, self._stop = np.array(runs).T
        starts = np.arange(len(cells) + 1) * cells.shape[1]
        self._in_bin = sparse.csc_array(
            (np.ones(bins.size), bins.ravel(), starts), shape=(start, len(cells))
        )

    def sums(self, values: Array) -> Array:
        """From (rows, quantities) to each quantity's sum under each condition."""
        running = np.cumulative_sum(self._in_bin @ values, axis=0, include_initial=True)
        return running[self._stop] - running[self._first]


def _on_column(
    place: int, edges: list[float], exact: bool, labels: bool
) -> Iterator[tuple[Condition, int, int]]:
    """With the bins that each covers: one up to each edge, one past the last, and one for gaps."""
    gaps = len(edges) + 1
    yield Condition(place, "is missing"), gaps, gaps + 1
    for at, edge in enumerate(edges if exact else ()):
        yield Condition(place, "is", edge), at, at + 1
    for at, edge in enumerate(() if labels else edges):
        yield Condition(place, "<=", edge), 0, at + 1
        yield Condition(place, ">", edge), at + 1, gaps


def _round_cuts(ordered: Array) -> Array:
    """Quantiles, each with no more digits than it takes to tell it from its neighbours."""
    cuts = np.unique(ordered[(CUTS * len(ordered)).astype(int)])
    if len(cuts) == 1:
        return cuts
    room = np.minimum(np.diff(cuts, prepend=-np.inf), np.diff(cuts, append=np.inf))
    digits = -np.floor(np.log10(room)).astype(int)
    return np.unique(
        [round(*each) + 0.0 for each in zip(cuts.tolist(), digits.tolist(), strict=True)]
    )
