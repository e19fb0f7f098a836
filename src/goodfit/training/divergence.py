"""Whether a run broke down: its loss became NaN, fell to exactly 0, or blew up."""

import numpy as np

from goodfit.training.curve import MARGIN, MetricCurve
from goodfit.training.names import metric
from goodfit.training.reasons import Reason


def divergence(curve: MetricCurve | None, loss: MetricCurve | None) -> tuple[Reason, float] | None:
    """How and at which step the run diverged, given its held-out curve and its training loss."""
    curve_nan, loss_nan = (each.not_finite_from if each else None for each in (curve, loss))
    if (step := _collapse(loss)) is not None and _stalls(curve, step):
        return Reason.COLLAPSED, step
    if loss_nan is not None and _stalls(curve, loss_nan):
        return Reason.NOT_FINITE, min(loss_nan, np.inf if curve_nan is None else curve_nan)
    # A held-out loss of 0 from the start is a fault of the validation.
    if curve and (step := _collapse(curve)) is not None and step > curve.steps[0]:
        return Reason.COLLAPSED, step
    if curve and curve_nan is not None:
        # One failed validation at the end of a healthy run may yet recover.
        lasts = len(curve.steps) and curve_nan < curve.logged_steps[-1]
        if loss is None or loss_nan is not None or lasts:
            return Reason.NOT_FINITE, curve_nan
    if loss and (step := _blow_up(loss, times=0.5)) is not None:
        validated_since = curve and curve.steps.max(initial=-np.inf) >= step
        if not curve or not validated_since or curve.worsened or _blow_up(curve, 0.5) is not None:
            return Reason.BLEW_UP, step
    if curve and not loss and (step := _blow_up(curve, times=30)) is not None:
        return Reason.BLEW_UP, step
    return None


def _blow_up(curve: MetricCurve, times: float) -> float | None:
    """The step from which a curve lost `times` its whole progress and did not recover."""
    if len(curve.steps) < 3:
        return None
    trend = curve.trend
    progress = max(trend.fall, 0.5 * curve.scale * (not curve.higher_is_better))
    limit = trend.minimum + max(times * progress, MARGIN * curve.scale, 8 * trend.rise_error)
    # A single last value counts only when it is far beyond any spike.
    extreme = curve.losses[-1] > max(trend.minimum + 200 * times * progress, limit)
    if trend.end <= limit and not extreme:
        return None
    last_normal = np.flatnonzero(curve.losses[: -2 if curve.losses[-1] <= limit else None] <= limit)
    return float(curve.steps[min(last_normal.max(initial=0) + 1, len(curve.steps) - 1)])


def _collapse(curve: MetricCurve | None) -> float | None:
    """The step from which a loss is exactly 0, unless it came down to that gradually."""
    if curve is None or metric(curve.name).kind != "loss" or len(curve.values) < 3:
        return None
    end = int(np.flatnonzero(curve.values).max(initial=-1)) + 1
    if len(curve.values) - end < 3:
        return None
    last = np.abs(curve.values[max(end - 4, 0) : end])
    # Printed to a few decimals, a loss that converges reaches 0 too.
    if end and last.min() < max(0.005 * abs(curve.values[0]), 0.002, (last[0] - last[-1]) / 2):
        return None
    return float(curve.steps[end])


def _stalls(curve: MetricCurve | None, step: float) -> bool:
    """If the metric goes on changing after `step`, only the logging of the loss failed."""
    later = curve.values[curve.steps >= step][1:] if curve else ()
    return len(set(later)) <= max(len(later) / 2, 1)
