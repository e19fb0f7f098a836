"""How a model is validated: the splits, the loss, and which rows count as one piece of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError
from goodfit.core.losses import Loss, Scored
from goodfit.core.splits import Split, Splits, draw_splits, evenly
from goodfit.stats.held_out import HeldOutLosses, Scale

MOST_SCORED_ROWS = 20_000  # which give an error to about 1%
MOST_UNITS = 4_000  # more would only slow the bootstrap
STRETCHES = 60  # of time, within each of which losses may move together
CHUNKS = 10  # of rows, for a metric that can only score many at once
SMALL_TABLE = 2_000  # rows, below which ten folds are affordable
LARGE_TABLE = 8_000  # rows, from which a costly model is scored on only some of the folds
LONG_TABLE = 50_000  # rows, from which one fit differs so little from another that a fold will do
ENOUGH_CASES = 500  # held-out groups, or rows of the rarest class, for a costly model


@dataclass(frozen=True, eq=False)
class Validation:
    data: Data
    loss: Loss
    splits: Splits
    seed: int
    units: Array  # for each row, a number shared by the rows whose losses may move with its own

    @staticmethod
    def on(data: Data, loss: Loss, splits: Splits, seed: int) -> "Validation":
        units = units_of(data)
        if isinstance(loss.per_row, Scored):
            units = _chunks_of(splits, units)
        return Validation(data, loss.in_chunks(units), splits, seed, units)

    @staticmethod
    def drawn(
        data: Data,
        loss: Loss,
        cv: Any,
        seed: int,
        repeats: int = 1,
        most_folds: int = 10,
        costly: bool = False,
    ) -> "Validation":
        """On the splits for `cv`, holding out no more rows than a precise error needs."""
        outputs = data.target.size // len(data) if data.classes is None else len(data.classes)
        most = max(min(MOST_SCORED_ROWS, 10 * MOST_SCORED_ROWS // outputs), 2_000)
        repeats = 1 if isinstance(loss.per_row, Scored) else repeats
        folds = min(_folds(data, loss), most_folds)
        drawn = draw_splits(data, folds if cv is None else cv, seed, repeats)
        method, folds = drawn.method, len(drawn.rounds()[0])
        if cv is None and data.time is None:
            needed = _folds_needed(data, folds, most, costly)
            if needed < folds or len(data) > most:
                method = f"{needed} of the folds of {method}"
                drawn = Splits(drawn[:needed])
        each = -(-most // len(drawn.rounds()[0]))
        thinned = [Split(train, evenly(test, each)) for train, test in drawn]
        return Validation.on(data, loss, Splits(_scorable(data, loss, thinned), method), seed)

    @staticmethod
    def without_splits(data: Data, loss: Loss) -> "Validation":
        """For scoring one fitted model, on rows that `data` holds."""
        units = units_of(data) % (CHUNKS if isinstance(loss.per_row, Scored) else MOST_UNITS)
        return Validation(data, loss.in_chunks(units), Splits([]), 0, units)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that the order of work changes no draw."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def pool(self, losses: Sequence[Array], splits: Sequence[Split]) -> HeldOutLosses:
        """From each split's (candidates, rows) losses. A split may have no training rows."""
        return HeldOutLosses.of(
            losses,
            [self.units[test] for _, test in splits],
            [self.data.rows(test).masses for _, test in splits],
            float(np.mean([len(test) / (len(train) or np.inf) for train, test in splits])),
            self._scale(sum(len(test) for _, test in splits)),
        )

    @cached_property
    def cases(self) -> int:
        """How many independent rows or groups have any weight."""
        counted, groups = self.data.rows().masses > 0, self.data.groups
        return int(counted.sum()) if groups is None else len(np.unique(groups[counted]))

    def _scale(self, scored: int) -> Scale:
        """For losses on this many held-out rows, of which a repeat holds no new ones."""
        if self.data.classes is None:
            return Scale(self.loss.power, negligible=1e-10 * self._spread)
        return Scale(self.loss.power, 1e-4, 1 / min(scored, self.cases), self.loss.worst)

    @cached_property
    def _spread(self) -> float:
        """The size of the target, in the units of the loss."""
        return float(np.mean(self.data.target.std(axis=0) ** self.loss.target_power))


def units_of(data: Data) -> Array:
    if data.time is not None:
        start = np.searchsorted(np.sort(data.time), data.time)
        return start * min(len(data), STRETCHES) // len(data)
    return (np.arange(len(data)) if data.groups is None else data.groups) % MOST_UNITS


def _chunks_of(splits: Splits, units: Array) -> Array:
    first_round = splits.rounds()[0]
    pieces = -(-CHUNKS // len(first_round))
    fold = np.zeros(len(units), int)
    for number in first_round:
        fold[splits[number].test] = number
    return fold * pieces + units % pieces


def _folds(data: Data, loss: Loss) -> int:
    usual = 10 if data.time is None and len(data) < SMALL_TABLE else 5
    if data.classes is None:
        return int(np.clip(len(data) // 5, 2, usual)) if loss.needs_many_rows else usual
    rarest = np.bincount(data.target)[np.unique(data.target)].min()
    return int(np.clip(rarest, 2, usual)) if loss.needs_every_class else usual


def _folds_needed(data: Data, folds: int, rows: int, costly: bool) -> int:
    """How many of the folds hold out enough `rows`. A costly model makes do with fewer."""
    share = rows / len(data)
    if costly and len(data) >= LARGE_TABLE:
        cases = len(data) if data.groups is None else len(np.unique(data.groups))
        if data.classes is not None:
            cases = min(cases, np.bincount(data.target)[np.unique(data.target)].min())
        share = min(share, ENOUGH_CASES / cases)
    alone = len(data) >= LONG_TABLE and data.groups is None
    return max(int(np.ceil(share * folds - 1e-9)), 1 if alone else 2)


def _scorable(data: Data, loss: Loss, splits: Sequence[Split]) -> list[Split]:
    scorable = [split for split in splits if data.rows(split.test).masses.any()]
    if not scorable:
        raise InputError("Every held-out row has a weight of zero. Choose other splits.")
    if loss.needs_many_rows and max(len(test) for _, test in scorable) == 1:
        raise InputError(
            f"{loss.name} means nothing on one held-out row at a time. "
            "Use fewer folds, or another metric."
        )
    return scorable
