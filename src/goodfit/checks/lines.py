"""Find the rows of a class that lie on a line between two others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from goodfit.checks.table import NumericTable
from goodfit.core.data import Array


@dataclass(frozen=True)
class LinePolicy:
    # Tuned: rounded values line up by chance, so a row needs this many that no neighbour has.
    novel_values: int = 2
    same_line: float = 0.99  # Tuned: the cosine of two directions.
    # Cost. One end of a row's line is sought among its nearest rows, and the other among more.
    nearest: int = 12
    neighbours: int = 200
    most_columns: int = 16
    chunk: int = 256


POLICY = LinePolicy()


class Bends(NamedTuple):
    """For each row, the straightest path through it from one neighbour to another."""

    angles: Array
    directions: Array
    runners_up: Array  # the least angle in any other direction, which shows what chance gives
    novel: Array


def fractional_columns(table: NumericTable) -> Array:
    """Samplers round a column of whole numbers, which moves its rows off their lines."""
    usable = (table.kinds == "number") & ~table.integral & (table.filled == len(table.rows))
    places = np.flatnonzero(usable & (table.levels > 1))
    return places[np.argsort(-table.levels[places], kind="stable")][: POLICY.most_columns]


class Lines:
    """Among these `rows` of a table. A place is a position among them."""

    def __init__(self, table: NumericTable, rows: Array) -> None:
        self.rows = rows
        # SMOTE finds neighbours in the columns' own units.
        self.numbers = table.cells[rows]
        self.numbers[np.isnan(self.numbers) | (table.kinds != "number")] = 0
        self.search = NearestNeighbors(algorithm="brute").fit(self.numbers)
        self.columns = fractional_columns(table)
        self.scales = table.sample[self.columns].std(axis=1, dtype=float)

    def spread_places(self, size: int) -> Array:
        return np.unique(np.linspace(0, len(self.rows) - 1, size).astype(int))

    def bends(self, places: Array) -> Bends:
        size = min(POLICY.neighbours, len(self.rows))
        near = self.search.kneighbors(self.numbers[places], size, return_distance=False)
        ends = self.numbers[near[..., None], self.columns].astype(float)
        steps = (ends - self.numbers[places[:, None, None], self.columns]) / self.scales
        novel = np.sum(np.sum(steps == 0, axis=1) <= 1, axis=1) >= POLICY.novel_values
        steps /= np.maximum(np.linalg.norm(steps, axis=2, keepdims=True), 1e-300)
        cosines = (steps[:, : POLICY.nearest] @ steps.transpose(0, 2, 1)).min(axis=1)
        angles = np.arccos(np.clip(-cosines, -1, 1))
        directions = steps[np.arange(len(places)), angles.argmin(axis=1)]
        elsewhere = np.abs(np.einsum("pnc,pc->pn", steps, directions)) < POLICY.same_line
        runners_up = angles.min(axis=1, initial=np.pi, where=elsewhere)
        return Bends(angles.min(axis=1), directions, runners_up, novel)

    def between(self, places: Array, angle: float) -> Array:
        """Which places lie between two other rows, to within this angle."""
        chunks = np.array_split(places, len(places) // POLICY.chunk + 1)
        bends = map(self.bends, chunks)
        return np.concatenate([(each.angles < angle) & each.novel for each in bends])
