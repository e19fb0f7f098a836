"""Cut a table into blocks of rows that every training set takes whole or not at all."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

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

    def prepare(self, data: Data, trains: Sequence[Array], values_each: int) -> None:
        if not 1 < len(trains) <= MOST_BLOCKS:
            return
        signature = np.zeros(len(data), np.uint64)
        # Random marks stand for membership; `shared` checks its result, so a clash is harmless.
        marks = np.random.default_rng(0).integers(2**63, size=len(trains), dtype=np.uint64)
        for train, mark in zip(trains, marks, strict=True):
            signature[train] += mark
        _, self.block_of, self.sizes = np.unique(signature, return_inverse=True, return_counts=True)
        if len(self.sizes) <= min(MOST_BLOCKS, MOST_VALUES // values_each):
            members = np.split(np.argsort(self.block_of, kind="stable"), self.sizes.cumsum()[:-1])
            self.parts = [self.summarise(data.rows(index)) for index in members]

    def shared(self, rows: Rows) -> Summary | None:
        """The summary of `rows`, if they are a union of blocks."""
        if not self.parts or np.bincount(rows.index).max() > 1:
            return None
        counts = np.bincount(self.block_of[rows.index], minlength=len(self.sizes))
        inside = np.flatnonzero(counts)
        if (counts[inside] != self.sizes[inside]).any():
            return None
        return self.merge([self.parts[block] for block in inside])

    def of(self, rows: Rows) -> Summary:
        found = self.shared(rows)
        return self.summarise(rows) if found is None else found
