"""Held-out losses of several candidates on the same splits, as errors and ratios."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from goodfit.core.data import Array
from goodfit.core.estimate import Estimate

# Rows that are held out in one split train in the others, so their losses are not independent.
SHARED_TRAINING = 1.3
CHOSEN = 1.12  # a winner's losses also vary less than they will on new rows
CONTENDER = 2.0  # times the lowest mean loss, up to which a candidate may lead by luck


class Ratio(NamedTuple):
    """One error over another, with the standard error of its logarithm."""

    value: float
    spread: float

    def bound(self, z: float) -> float:
        return float(self.value * np.exp(np.clip(z * self.spread, -50, 50)))

    def times(self, other: "Ratio") -> "Ratio":
        return Ratio(self.value * other.value, float(np.hypot(self.spread, other.spread)))

    @property
    def gain(self) -> Estimate:
        """The share of the other error that is removed."""
        return Estimate(self.value, self.bound(-1.96), self.bound(1.96)).complement()


@dataclass(frozen=True)
class Scale:
    """What is known of a loss before any of it is measured."""

    power: float = 1.0  # the error is the mean loss to this power
    negligible: float = 0.0  # differences between losses this small are rounding
    one_miss: float = 0.0  # what one confidently wrong case adds to the mean, if that is bounded
    worst: float = np.inf  # the highest error there can be


@dataclass(frozen=True)
class HeldOutLosses:
    """Losses summed by independent unit: a row, a group or a stretch of time.

    A unit that is held out again in a later repeat adds to its own sum. Repeats are not new rows.
    """

    sums: Array  # (candidates, units)
    mass: Array  # (units,)
    by_split: Array  # (candidates, splits) mean losses
    overlap: float  # held-out rows per training row; 0 if one fitted model is being scored
    scale: Scale

    @staticmethod
    def of(
        losses: Sequence[Array],
        units: Sequence[Array],
        weights: Sequence[Array],
        overlap: float,
        scale: Scale,
    ) -> "HeldOutLosses":
        """From each split's (candidates, rows) losses, and those rows' units and weights."""
        unit, weight = np.concatenate(units), np.concatenate(weights)
        order = np.argsort(unit, kind="stable")
        starts = np.flatnonzero(np.diff(unit[order], prepend=-1))
        sums = np.add.reduceat((np.hstack(losses) * weight)[:, order], starts, axis=1)
        means = [loss @ w / w.sum() for loss, w in zip(losses, weights, strict=True)]
        mass = np.add.reduceat(weight[order], starts)
        return HeldOutLosses(sums, mass, np.column_stack(means), overlap, scale)

    @cached_property
    def means(self) -> Array:
        return np.maximum(self.sums.sum(axis=1) / self.mass.sum(), 0)

    @property
    def errors(self) -> Array:
        return self.means**self.scale.power

    @property
    def plain_errors(self) -> Array:
        """The usual standard errors of the mean losses, which treat the units as independent."""
        return self._unit_error(self.sums - np.outer(self.means, self.mass))

    def error(self, candidate: int, optimism: float = 0.0) -> Estimate:
        """The error on new rows. Losses are skewed, so the interval reaches further upwards."""
        mean = self.means[candidate] + optimism
        deviations = self.sums[candidate] - self.means[candidate] * self.mass
        by_unit = self._unit_error(deviations[None])[0]
        error = max(by_unit * (SHARED_TRAINING if self.overlap else 1), self._drift(candidate))
        # When a few units carry the loss, the error itself is known poorly: Satterthwaite's
        # degrees of freedom.
        squares = (deviations / (np.abs(deviations).max() or 1)) ** 2
        freedom = min(2 * squares.sum() ** 2 / ((squares**2).sum() or 1), len(self.mass) - 1)
        unseen = 3 * self.scale.one_miss  # the rule of three, for misses too rare to have shown
        if mean <= 0:
            return Estimate(0.0, 0.0, unseen**self.scale.power)
        relative = np.hypot(error * (CHOSEN if optimism else 1), optimism / 2) / mean
        low = mean * np.exp(-stdtrit(max(len(self.mass) - 1, 3), 0.975) * relative)
        high = mean * np.exp(min(stdtrit(max(freedom, 3), 0.975) * relative, 5))
        ends = np.array([mean, low, max(high, mean + unseen)]) ** self.scale.power
        return Estimate(*np.minimum(ends, self.scale.worst).tolist())

    def ratios(self, reference: int) -> list[Ratio]:
        """Paired on the same splits, with the larger of the unit-level and split-level errors."""
        means = self.means + self.scale.negligible + np.finfo(float).tiny
        sums, by_split = self.sums / means[:, None], self.by_split / means[:, None]
        contrast = sums - sums[reference]
        contrast -= np.outer(contrast.sum(axis=1) / self.mass.sum(), self.mass)
        spread = self._standard_error(contrast, by_split - by_split[reference])
        power = self.scale.power
        with np.errstate(over="ignore"):
            values = (means / means[reference]) ** power
        return list(map(Ratio, values.tolist(), (power * spread).tolist()))

    def optimism(self, rng: np.random.Generator, draws: int = 200) -> float:
        """How much the lowest mean flatters, by bootstrap bias correction.

        Each draw chooses on a resample of the units and is scored on the units that it left out
        (Tsamardinos and others, 2018).
        """
        # A candidate that one wild row ruins would win the draws that miss the row. Seeing all
        # the rows, the real choice was never at risk of it.
        limit = CONTENDER * np.nanmin(self.means) + 3 * self.scale.one_miss + self.scale.negligible
        sums = self.sums[self.means <= limit]
        units = len(self.mass)
        counts = rng.multinomial(units, np.full(units, 1 / units), size=draws).astype(float)
        chosen = (counts @ sums.T).argmin(axis=1)
        left_out = counts == 0
        # Paired with the overall best, which takes out the noise that all candidates share.
        regret = (sums[chosen] - sums[sums.sum(axis=1).argmin()]) * left_out
        return max(float(regret.sum() / max((left_out @ self.mass).sum(), 1e-300)), 0.0)

    def _standard_error(self, deviations: Array, by_split: Array) -> Array:
        by_unit, splits = self._unit_error(deviations), by_split.shape[1]
        if splits < 3:
            return by_unit
        # Nadeau and Bengio's correction for training sets that overlap.
        corrected = np.sqrt(by_split.var(axis=1, ddof=1) * (1 / splits + self.overlap))
        return np.maximum(by_unit, corrected)

    def _unit_error(self, deviations: Array) -> Array:
        units = len(self.mass)
        if units < 2:
            return np.full(len(deviations), np.inf)
        return np.sqrt(np.vecdot(deviations, deviations) * units / (units - 1)) / self.mass.sum()

    def _drift(self, candidate: int) -> float:
        """The error that shows between splits: an unstable model, or a world that changes."""
        means = self.by_split[candidate]
        if len(means) < 3:
            return 0.0
        return float(np.sqrt(means.var(ddof=1) * max(1 / len(means), self.overlap)))
