"""One metric over one run: its values, its direction and its trend."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from goodfit.training.names import metric
from goodfit.training.numbering import as_step
from goodfit.training.trend import Floats, Trend, change_scale, smooth

MIN_POINTS = 5  # for a verdict
# Shares of the curve's scale.
AS_GOOD = 0.01
MARGIN = 0.03  # a change that matters
OVERFIT_RISE = 0.0375  # a smaller rise on validation rows is often none on fresh rows
SIGNIFICANT_RISE = 3.5  # standard errors: many, as the minimum is the lowest of many noisy points


@dataclass(frozen=True)
class MetricCurve:
    """One value per step. `steps`, `values` and `losses` leave out what is not finite."""

    name: str
    logged_steps: Floats
    logged_values: Floats
    higher_is_better: bool
    rows: tuple[int, int]  # its first and last row in the log
    resumed_at: tuple[float, ...] = ()

    @cached_property
    def steps(self) -> Floats:
        return self.logged_steps[np.isfinite(self.logged_values)]

    @cached_property
    def values(self) -> Floats:
        return self.logged_values[np.isfinite(self.logged_values)]

    @cached_property
    def losses(self) -> Floats:
        """The values, negated if necessary so that lower is better."""
        return -self.values if self.higher_is_better else self.values

    @cached_property
    def trend(self) -> Trend:
        return smooth(self.steps, self.losses)

    @cached_property
    def scale(self) -> float:
        is_score = self.higher_is_better and metric(self.name).kind != "loss"
        return change_scale(self.losses, self.trend.minimum, is_score)

    @property
    def best(self) -> int:
        return int(self.losses.argmin())

    @property
    def best_step(self) -> float:
        return as_step(self.steps[self.best])

    @property
    def not_finite_from(self) -> float | None:
        """The step from which no value is finite, if that outlasts every gap it recovered from."""
        finite = np.flatnonzero(np.isfinite(self.logged_values))
        last = finite.max(initial=-1)
        longest_gap = (np.diff(finite) - 1).max(initial=0)
        tail = len(self.logged_values) - 1 - last
        return float(self.logged_steps[last + 1]) if tail > longest_gap else None

    @property
    def certain_rise(self) -> float:
        """How far the curve ends above its minimum, or 0 if noise could explain that."""
        return self.trend.rise * (self.trend.rise > SIGNIFICANT_RISE * self.trend.rise_error)

    @property
    def worsened(self) -> bool:
        return self.certain_rise > OVERFIT_RISE * self.scale

    @property
    def learnt(self) -> bool:
        return self.trend.fall > max(MARGIN * self.scale, 4 * self.trend.noise)

    @property
    def lucky(self) -> bool:
        """Whether the best value is an outlier among its neighbours."""
        depth = max(4 * self.trend.noise, MARGIN * self.scale)
        inside = 2 < self.best < len(self.losses) - 1
        return inside and self.trend.minimum - self.losses[self.best] > depth

    def value_at(self, step: float) -> float:
        return float(np.interp(step, self.steps, self.values))

    def level_at(self, step: float) -> float:
        return float(np.interp(step, self.trend.steps, self.trend.level))

    def before(self, step: float) -> "MetricCurve":
        values = np.where(self.logged_steps < step, self.logged_values, np.nan)
        return replace(self, logged_values=values)

    def followed_by(self, later: "MetricCurve", offset: float) -> "MetricCurve":
        """This curve and that of the next fit, whose steps are moved on by `offset`."""
        if later.rows[1] <= self.rows[1]:  # that fit did not log this metric
            return self
        steps = later.logged_steps + offset
        new = steps > self.logged_steps[-1]
        return replace(
            self,
            logged_steps=np.append(self.logged_steps, steps[new]),
            logged_values=np.append(self.logged_values, later.logged_values[new]),
            rows=(self.rows[0], later.rows[1]),
            resumed_at=(*self.resumed_at, *(step + offset for step in later.resumed_at)),
        )
