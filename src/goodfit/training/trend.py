"""Smooth a noisy curve. Here, lower is always better."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAX_POINTS = 300
_MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Trend:
    """`level` is a running median of `values`, each over `widths` points."""

    steps: Floats
    values: Floats
    level: Floats
    widths: Floats
    noise: float  # the scatter of one value, late in the run

    @property
    def lowest(self) -> int:
        return int(self.level.argmin())

    @property
    def minimum(self) -> float:
        return float(self.level.min())

    @property
    def end(self) -> float:
        return float(self.level[-1])

    @cached_property
    def times(self) -> Floats:
        """The share of the run that has passed at each step."""
        elapsed = self.steps - self.steps[0] + (self.steps[1] - self.steps[0])
        return elapsed / elapsed[-1] + 1e-9 * np.arange(len(elapsed))  # distinct despite rounding

    def pace(self, start: float, stop: float) -> tuple[float, float]:
        """The fall per run length between two shares of the run, and its standard error."""
        first, last = np.searchsorted(self.times, (start + 1e-6, stop + 1e-6))
        last = max(last, 3)
        part = slice(min(first, last - 3), last)
        times = self.times[part] - self.times[part].mean()
        spread = float(times @ times)
        fall = -float(times @ self.despiked[part]) / spread
        return fall, noise(self.values[max(first - 5, 0) : last]) / spread**0.5

    @cached_property
    def despiked(self) -> Floats:
        """The values, each clipped to what noise and slope allow around its level."""
        moves = np.abs(np.diff(self.level[len(self.level) // 3 :]))
        slope = median(moves) if len(moves) else 0.0
        reach = 3 * self.noise + 1.5 * slope * self.widths
        return np.clip(self.values, self.level - reach, self.level + reach)

    @property
    def rise(self) -> float:
        """How far the curve ends above its minimum."""
        return self.end - self.minimum

    @property
    def rise_error(self) -> float:
        return self.noise * float(1 / self.widths[self.lowest] + 1 / self.widths[-1]) ** 0.5

    @property
    def fall(self) -> float:
        """How far the minimum lies below the start."""
        return float(max(self.values[0], self.level[: self.lowest + 1].max())) - self.minimum


def smooth(steps: Floats, values: Floats) -> Trend:
    """Smooth at least one finite value.

    A running median ignores spikes and lucky dips, yet follows a steady slope exactly. Its window
    widens along the run, because curves turn sharply at the start and slowly later.
    """
    steps, values = downsample(steps, values)
    size = len(values)
    reach = np.maximum(np.arange(size) // 12, 1)
    starts = np.minimum(np.arange(size) - reach, size - 3).clip(0)
    stops = np.maximum(np.arange(size) + reach + 1, 3)
    windows = [values[start:stop] for start, stop in zip(starts, stops, strict=True)]
    level = np.array([median(window) for window in windows])
    if size > 3 and reach[-1] == 1:  # Tukey's end rule: a last value counts if it continues a slope
        level[-1] = median(np.array([values[-1], level[-2], 3 * level[-2] - 2 * level[-3]]))
    widths = np.array([len(window) for window in windows], dtype=float)
    return Trend(steps, values, level, widths, noise(values[size // 3 :]))


def downsample(steps: Floats, values: Floats) -> tuple[Floats, Floats]:
    """A long curve as the medians of stretches, which are shorter at the start."""
    if len(values) <= MAX_POINTS:
        return steps, values
    edges = np.round(np.linspace(0, 1, MAX_POINTS + 1) ** 1.5 * len(values)).astype(int)
    stretches = [slice(start, stop) for start, stop in pairwise(edges) if stop > start]
    return (
        np.array([steps[(part.start + part.stop - 1) // 2] for part in stretches]),
        np.array([median(values[part]) for part in stretches]),
    )


def median(values: Floats) -> float:
    # np.median imports numpy.ma on first use, which costs more than a whole small diagnosis.
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] / 2 + ordered[(len(values) - 1) // 2] / 2)


def noise(values: Floats) -> float:
    """The scatter of a value around the line through its neighbours, ignoring spikes."""
    if len(values) < 3:
        return 0.0
    return _MAD_TO_SD * median(np.abs(np.diff(values, 2))) / 6**0.5


def change_scale(losses: Floats, level: float, is_score: bool) -> float:
    """The size against which a change near `level` counts as large or small.

    For a positive loss it is the loss itself. For a score (negated here) between 0 and 1 or 100 it
    is the spread of a proportion, so that one point counts for more at 97% than at 60%. Where zero
    has no meaning, as for a log-likelihood, it is the distance that the curve has covered.
    """
    low, high = float(losses.min()), float(losses.max())
    if low >= 0:
        size = max(level, 1e-3 * float(losses[0]))
    elif is_score and high <= 0 and low >= -1:
        size = _spread(-level)
    elif is_score and high <= 0:  # a percentage, or a score without a ceiling
        size = min(100 * _spread(-level / 100), -level) if low >= -100 else -level
    else:
        size = max(float(losses[0]), float(losses[-1])) - level
    return size if size > 0 else high - low or 1.0


def _spread(proportion: float) -> float:
    share = min(max(proportion, 0.01), 0.99)
    return (share * (1 - share)) ** 0.5
