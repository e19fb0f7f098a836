"""Smooth a noisy curve and project it forward. Here, lower is always better."""

from dataclasses import dataclass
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


def projected_gain(trend: Trend) -> tuple[float, float]:
    """The further fall if the run went on to three times its length, and its standard error.

    An exponential decay is fitted to the last 70% of the run, with spikes clipped. The fall is
    at most what the latest pace would bring in one more run length.
    """
    elapsed = trend.steps - trend.steps[0] + (trend.steps[1] - trend.steps[0])
    times = elapsed / elapsed[-1] + 1e-9 * np.arange(len(elapsed))  # distinct despite rounding
    late = min(int(np.searchsorted(times, 0.301)), len(times) - 4)
    reach = 3 * trend.noise + 1.5 * median(np.abs(np.diff(trend.level[late:]))) * trend.widths
    values = np.clip(trend.values, trend.level - reach, trend.level + reach)[late:]
    values -= values.mean()
    rates = np.geomspace(0.2, min(12, 0.7 * len(times)), 80)  # a few points cannot show a fast one
    decays = np.exp(np.outer(rates, 1 - times[late:]))
    decays -= decays.mean(axis=1, keepdims=True)
    spreads = (decays**2).sum(axis=1)
    heights = decays @ values / spreads
    misfits = ((values - heights[:, None] * decays) ** 2).sum(axis=1)
    best = misfits.argmin()
    share = 1 - np.exp(-2 * rates[best])
    gain = min(heights[best] * share, _last_pace(trend, times))
    return float(gain), float(share * np.sqrt(misfits[best] / (len(values) - 3) / spreads[best]))


def _last_pace(trend: Trend, times: Floats) -> float:
    """The fall per run length over the last 15%: the median of all slopes, plus half its error."""
    size = max(4, int(0.15 * len(times)))
    times, values = times[-size:], trend.values[-size:]
    first, second = np.triu_indices(size, 1)
    pace = median((values[first] - values[second]) / (times[second] - times[first]))
    return max(pace + 0.5 * trend.noise / float(times.std() * size**0.5), 0.0)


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
