"""What training three times as long would gain, and whether that is worth it."""

import numpy as np

from goodfit.training.choice import same_quantity
from goodfit.training.curve import MIN_POINTS, MetricCurve
from goodfit.training.names import metric
from goodfit.training.trend import Trend, median

# These were fitted to runs that were cut short, as docs/training.md describes.
SIGNIFICANT = 2.0  # standard errors
WORTH_TRAINING = 0.0325  # of the curve's scale: a projected gain that is more often real than not
LEAST_WORTH, MOST_WORTH = 0.02, 0.1  # how far the training curve can move that
# The logarithm of that threshold is linear in four signs of progress.
WEIGHTS = {"keeping_up": -4.87, "momentum": -6.18, "log_pace": -0.78, "log_points": 0.46}
INTERCEPT = -0.23
SHORTFALL, EXCESS = 6.0, 2.1  # how far the true gain lies below or above its two estimates


def projected_gain(curve: MetricCurve) -> float:
    """In the curve's own units. It is 0 if noise could explain it."""
    gain, error = _extrapolate(curve.trend)
    return min(gain, _room(curve)) if gain > SIGNIFICANT * error else 0.0


def gain_interval(curve: MetricCurve, gain: float) -> tuple[float, float]:
    """A 90% interval around `gain` and the recent pace, which err in different runs."""
    low, high = sorted([gain, max(curve.trend.pace(0.5, 1)[0], 0.0)])
    return low / SHORTFALL, min(high * EXCESS, _room(curve))


def worth_training(curve: MetricCurve, train: MetricCurve | None) -> float:
    """The projected gain, as a share of the curve's scale, above which a run is underfit.

    The projection falls short while training keeps its pace and the held-out curve keeps up with
    it, and overshoots once either stops.
    """
    if not train or len(train.steps) < MIN_POINTS or not same_quantity(curve.name, train.name):
        return WORTH_TRAINING
    (late, late_error), (middle, _) = train.trend.pace(0.8, 1), train.trend.pace(0.5, 0.8)
    held_out, held_out_error = curve.trend.pace(0.8, 1)
    if min(late, middle) <= SIGNIFICANT * max(late_error, held_out_error):
        return WORTH_TRAINING
    signs = {
        "keeping_up": np.clip(held_out / late, 0, 1),
        "momentum": min(late / middle, 1),
        "log_pace": np.log(max(curve.trend.pace(0.5, 1)[0] / curve.scale, 1e-4)),
        "log_points": np.log(min(len(curve.steps), 100)),  # the longest runs in the fit
    }
    worth = np.exp(INTERCEPT + sum(WEIGHTS[name] * value for name, value in signs.items()))
    return float(np.clip(worth, LEAST_WORTH, MOST_WORTH))


def _room(curve: MetricCurve) -> float:
    """The distance to a perfect result: zero for a loss, 1 or 100 for a score."""
    lowest = float(curve.losses.min())
    perfect = next((best for best in (0, -1, -100) if lowest >= best), -np.inf)
    return lowest - perfect if perfect == 0 or metric(curve.name).kind == "score" else np.inf


def _extrapolate(trend: Trend) -> tuple[float, float]:
    """The further fall if the run went on to three times its length, and its standard error.

    An exponential decay is fitted to the last 70% of the run, with spikes clipped. The fall is
    at most what the latest pace would bring in one more run length.
    """
    times = trend.times
    late = min(int(np.searchsorted(times, 0.301)), len(times) - 4)
    values = trend.despiked[late:] - trend.despiked[late:].mean()
    rates = np.geomspace(0.2, min(12, 0.7 * len(times)), 80)  # a few points cannot show a fast one
    decays = np.exp(np.outer(rates, 1 - times[late:]))
    decays -= decays.mean(axis=1, keepdims=True)
    spreads = (decays**2).sum(axis=1)
    heights = decays @ values / spreads
    misfits = ((values - heights[:, None] * decays) ** 2).sum(axis=1)
    best = misfits.argmin()
    share = 1 - np.exp(-2 * rates[best])
    gain = min(heights[best] * share, _last_pace(trend))
    return float(gain), float(share * np.sqrt(misfits[best] / (len(values) - 3) / spreads[best]))


def _last_pace(trend: Trend) -> float:
    """The fall per run length over the last 15%: the median of all slopes, plus half its error."""
    size = max(4, int(0.15 * len(trend.times)))
    times, values = trend.times[-size:], trend.values[-size:]
    first, second = np.triu_indices(size, 1)
    pace = median((values[first] - values[second]) / (times[second] - times[first]))
    return max(pace + 0.5 * trend.noise / float(times.std() * size**0.5), 0.0)
