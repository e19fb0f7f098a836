"""A curve of a log that knows which way is better, and what its shape says."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from goodfit.training.history import Curve
from goodfit.training.names import metric
from goodfit.training.trend import Floats, Trend, trend, yardstick

# Shares of the yardstick.
AS_GOOD = 0.01
MARGIN = 0.03  # a change that matters
# Standard errors. A rise needs more, because the floor is the lowest of many noisy points.
SURE_RISE, SURE_GAIN = 3.5, 2.0


@dataclass(frozen=True)
class Track:
    """A curve that knows which way is better. Its `losses` are finite, and lower is better."""

    curve: Curve
    higher_is_better: bool

    @cached_property
    def steps(self) -> Floats:
        return self.curve.steps[np.isfinite(self.curve.values)]

    @cached_property
    def values(self) -> Floats:
        return self.curve.values[np.isfinite(self.curve.values)]

    @cached_property
    def losses(self) -> Floats:
        return -self.values if self.higher_is_better else self.values

    @cached_property
    def shape(self) -> Trend:
        return trend(self.steps, self.losses)

    @cached_property
    def scale(self) -> float:
        is_score = self.higher_is_better and metric(self.curve.name).kind != "loss"
        return yardstick(self.losses, self.shape.floor, is_score)

    @property
    def best(self) -> int:
        return int(self.losses.argmin())

    @property
    def broke_at(self) -> float | None:
        """The step from which no value is finite, if that outlasts every gap it recovered from."""
        finite = np.flatnonzero(np.isfinite(self.curve.values))
        last = finite.max(initial=-1)
        longest_gap = (np.diff(finite) - 1).max(initial=0)
        tail = len(self.curve.values) - 1 - last
        return float(self.curve.steps[last + 1]) if tail > longest_gap else None

    @property
    def worsened(self) -> bool:
        return self.shape.rise > max(MARGIN * self.scale, SURE_RISE * self.shape.rise_error)

    @property
    def learnt(self) -> bool:
        return self.shape.fall > max(MARGIN * self.scale, 4 * self.shape.noise)

    @property
    def lucky(self) -> bool:
        """Whether the best value is a dip that its neighbours do not bear out."""
        depth = max(4 * self.shape.noise, MARGIN * self.scale)
        inside = 2 < self.best < len(self.losses) - 1
        return inside and self.shape.floor - self.losses[self.best] > depth

    def level_at(self, step: float) -> float:
        return float(np.interp(step, self.shape.steps, self.shape.level))

    def before(self, step: float) -> "Track":
        values = np.where(self.curve.steps < step, self.curve.values, np.nan)
        return replace(self, curve=replace(self.curve, values=values))
