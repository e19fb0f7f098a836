"""Cut a table into blocks of rows that every training set takes whole or not at all."""

from collections.abc import Callable, Sequence
from math import isqrt
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from goodfit.core.data import Array, Data, Rows

Summary = TypeVar("Summary")
MOST_BLOCKS = 128
MOST_VALUES = 30_000_000


class Summaries(Generic[Summary]):
    """A summary of each block, made once, from which any union of blocks is put together.

    Sums only ever add the blocks that are in a set. Taking the others away from the total would
    cancel digits, and would let held-out rows touch the fit.
    """

    def __init__(
        self,
        summarise: Callable[[Rows], Summary],
        merge: Callable[[Sequence[Summary]], Summary],
    ) -> None:
        self.summarise = summarise
        self.merge = merge
        self.parts: list[Summary] = []
        self.known: WeakKeyDictionary[Rows, Summary | None] = WeakKeyDictionary()
        self.latest: tuple[bytes, Summary] | None = None

    def prepare(self, data: Data, trains: Sequence[Array], values_each: int) -> None:
        most = min(MOST_BLOCKS, MOST_VALUES // values_each)
        if len(trains) > 10 and most > 1 and min(map(len, trains)) >= len(data) - 1:
            # Leave-one-out: all but one run of rows are whole, and the same for many splits.
            signature = np.arange(len(data)) * min(most, isqrt(len(data))) // len(data)
        elif 1 < len(trains) <= MOST_BLOCKS:
            signature = np.zeros(len(data), np.uint64)
            # Random marks stand for membership. A clash only leaves a block to be cut up later.
            marks = np.random.default_rng(0).integers(2**63, size=len(trains), dtype=np.uint64)
            for train, mark in zip(trains, marks, strict=True):
                np.add.at(signature, train, mark)
        else:
            return
        kinds, self.sizes = np.unique(signature, return_counts=True)
        if len(kinds) <= most:
            self.block_of = np.searchsorted(kinds, signature).astype(np.uint8)
            members = np.split(np.argsort(self.block_of, kind="stable"), self.sizes.cumsum()[:-1])
            self.parts = [self.summarise(data.rows(index)) for index in members]

    def shared(self, rows: Rows) -> Summary | None:
        """The summary of `rows`, if they are mostly a union of blocks."""
        if rows not in self.known:
            self.known[rows] = self._assemble(rows) if self.parts else None
        return self.known[rows]

    def _assemble(self, rows: Rows) -> Summary | None:
        present = np.zeros(len(self.block_of), bool)
        present[rows.index] = True
        whole = np.ones(len(self.sizes), bool)
        whole[self.block_of[~present]] = False
        covered = self.sizes @ whole
        if 2 * covered < len(rows) or np.count_nonzero(present) < len(rows):
            return None
        if self.latest is None or self.latest[0] != whole.tobytes():
            self.latest = whole.tobytes(), self.merge([self.parts[b] for b in whole.nonzero()[0]])
        if covered == len(rows):
            return self.latest[1]
        rest = np.flatnonzero(present & ~whole[self.block_of])
        return self.merge([self.latest[1], self.summarise(rows.data.rows(rest))])

    def of(self, rows: Rows) -> Summary:
        found = self.shared(rows)
        return self.summarise(rows) if found is None else found
