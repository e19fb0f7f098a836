"""The line search of Moré and Thuente for a convex function, with the constants of L-BFGS-B."""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from goodfit.core.data import Array

DECREASE = 1e-3
CURVATURE = 0.9
MOST_TRIALS = 30


class Trial(NamedTuple):
    """A step along a line, and what is there. The fields may be arrays, for several lines."""

    step: Any
    value: Any
    slope: Any

    def of(self, line: int) -> "Trial":
        return Trial(self.step[line], self.value[line], self.slope[line])

    def tilted(self, slope: float) -> "Trial":
        return Trial(self.step, self.value - self.step * slope, self.slope - slope)


def is_accepted(start: Trial, trial: Trial) -> Array:
    """The strong Wolfe conditions."""
    lower = trial.value <= start.value + DECREASE * trial.step * start.slope
    return lower & (np.abs(trial.slope) <= -CURVATURE * start.slope)


def next_steps(start: Trial, trial: Trial) -> Generator[float, Trial, None]:
    """After a rejected `trial`, yields a step to try for each trial that it is sent.

    It ends where rounding would steer the search.
    """
    best, other, least_slope = start, None, DECREASE * start.slope
    reach, widths = (0.0, 5 * trial.step), [np.inf, np.inf]
    for _ in range(MOST_TRIALS):
        too_little = start.value + trial.step * least_slope < trial.value <= best.value
        tilt = least_slope if too_little else 0.0
        old, new = best.tilted(tilt), trial.tilted(tilt)
        cubic = _cubic_minimum(old, new)
        secant = new.step + new.slope / (new.slope - old.slope) * (old.step - new.step)
        by_distance = sorted((cubic, secant), key=lambda each: abs(each - new.step))
        if new.value > old.value:
            span = new.step - old.step
            chord = (new.value - old.value) / span
            quadratic = old.step + span * old.slope / (old.slope - chord) / 2
            nearer = abs(cubic - old.step) < abs(quadratic - old.step)
            step, other = cubic if nearer else (cubic + quadratic) / 2, trial
        elif new.slope * old.slope < 0:
            step, best, other = by_distance[1], trial, best
        elif abs(new.slope) < abs(old.slope):
            if not (cubic - new.step) * (new.step - old.step) > 0:  # it has no minimum ahead
                ends = (reach[int(new.step > old.step)], secant)
                by_distance = sorted(ends, key=lambda each: abs(each - new.step))
            if other:
                reach = (new.step, new.step + 0.66 * (other.step - new.step))
            step, best = min(max(by_distance[not other], min(reach)), max(reach)), trial
        else:
            return
        if other:
            reach = (min(best.step, other.step), max(best.step, other.step))
            widths.append(reach[1] - reach[0])
            if widths[-1] >= 0.66 * widths[-3]:
                step = (best.step + other.step) / 2
            if not reach[0] < step < reach[1] or widths[-1] <= 0.1 * reach[1]:
                return
        else:
            reach = (step + 1.1 * (step - best.step), step + 4 * (step - best.step))
        trial = yield step


def _cubic_minimum(old: Trial, new: Trial) -> float:
    """Of the cubic with these values and slopes; NaN if it has none."""
    span = new.step - old.step
    theta = 3 * (old.value - new.value) / span + old.slope + new.slope
    gamma = np.copysign(np.sqrt(theta**2 - old.slope * new.slope), span)
    return old.step + span * (gamma - old.slope + theta) / (2 * gamma - old.slope + new.slope)
