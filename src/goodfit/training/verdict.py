"""The verdict on one run: its held-out curve against that curve's noise and its training curve."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from goodfit.core.verdict import Verdict
from goodfit.training.curve import AS_GOOD, MARGIN, SIGNIFICANT_GAIN, MetricCurve
from goodfit.training.names import metric
from goodfit.training.runs import RunCurves
from goodfit.training.trend import projected_gain

MIN_POINTS = 5
# Shares of the curve's scale.
WORTH_TRAINING = 0.0325  # a projected gain that is more often real than not
TOO_NOISY = 0.15


class Reason(StrEnum):
    """Why a run got its verdict."""

    NOT_FINITE = "not_finite"
    BLEW_UP = "blew_up"
    WORSENED = "worsened"
    STILL_IMPROVING = "still_improving"
    NEVER_LEARNT = "never_learnt"
    LEVEL = "level"
    NO_VALIDATION = "no_validation"
    TOO_SHORT = "too_short"
    TOO_NOISY = "too_noisy"
    UNSTABLE = "unstable"


VERDICTS = {  # any other reason is inconclusive
    Reason.NOT_FINITE: Verdict.DIVERGED,
    Reason.BLEW_UP: Verdict.DIVERGED,
    Reason.WORSENED: Verdict.OVERFIT,
    Reason.STILL_IMPROVING: Verdict.UNDERFIT,
    Reason.NEVER_LEARNT: Verdict.UNDERFIT,
    Reason.LEVEL: Verdict.GOOD,
}


@dataclass(frozen=True)
class CurveVerdict:
    """The verdict on one held-out curve, with the figures behind it.

    A figure is None where the curve is too short or too damaged to give it.

    Parameters
    ----------
    name : str or None
        The column.
    verdict : Verdict
        Overfit, underfit, good, diverged or inconclusive.
    reason : Reason
        Why, as a stable code such as "worsened".
    points : int
        How many values the curve has.
    best_step, best_value, last_value : float or None
        Where the curve is best, its value there, and its last value.
    good_steps : tuple of float or None
        The first and last step that are as good as the best.
    lost : float or None
        What training past the best cost, in the curve's units.
    gain : float or None
        What training three times as long may gain, in the curve's units.
    diverged_at : float or None
        The step from which the run diverged.

    See Also
    --------
    LogReport : Holds one of these as `reading`.

    Examples
    --------
    >>> from goodfit import diagnose_log
    >>> reading = diagnose_log({"val_loss": [0.5, 0.4, 0.42, 0.48, 0.55]}).reading
    >>> str(reading.reason), reading.last_value
    ('worsened', 0.55)
    """

    name: str | None
    verdict: Verdict
    reason: Reason
    points: int = 0
    best_step: float | None = None
    best_value: float | None = None
    last_value: float | None = None
    good_steps: tuple[float, float] | None = None
    lost: float | None = None
    gain: float | None = None
    diverged_at: float | None = None


def judge(run: RunCurves) -> CurveVerdict:
    curve, gain, lost = run.held_out, None, None
    reason, diverged_at = _divergence(curve, run.loss) or (None, None)
    if curve and diverged_at is not None:
        curve = curve.before(diverged_at)
    elif curve and len(curve.steps) >= MIN_POINTS:
        gain = 0.0 if curve.worsened else _gain(curve)
        lost = curve.certain_rise
        reason = _reason(curve, run.train, gain)
    reason = reason or (Reason.TOO_SHORT if curve and len(curve.steps) else Reason.NO_VALIDATION)
    name, points = (curve.name, len(curve.logged_steps)) if curve else (None, 0)
    reading = CurveVerdict(name, VERDICTS.get(reason, Verdict.INCONCLUSIVE), reason, points)
    if diverged_at is not None:
        reading = replace(reading, diverged_at=as_step(diverged_at))
    if not run.held_out or not curve or not len(curve.steps):
        return reading
    return replace(
        reading,
        best_step=as_step(curve.steps[curve.best]),
        best_value=float(curve.values[curve.best]),
        last_value=float((curve.values if diverged_at is None else run.held_out.logged_values)[-1]),
        good_steps=_good_steps(curve),
        lost=lost,
        gain=gain,
    )


def as_step(step: float) -> float:
    return int(step) if float(step).is_integer() else float(step)


def _reason(held_out: MetricCurve, train: MetricCurve | None, gain: float) -> Reason:
    train = train if train and len(train.steps) > 2 else None
    if held_out.worsened:
        turn = held_out.trend.steps[held_out.trend.lowest]
        both = train and train.worsened and train.trend.end > train.level_at(turn)
        return Reason.UNSTABLE if both else Reason.WORSENED
    if held_out.trend.rise > TOO_NOISY * held_out.scale:
        return Reason.TOO_NOISY
    if gain > WORTH_TRAINING * held_out.scale:
        return Reason.STILL_IMPROVING
    if held_out.trend.noise > TOO_NOISY * held_out.scale:
        return Reason.TOO_NOISY
    if not held_out.learnt and not (train and train.learnt):
        return Reason.NEVER_LEARNT
    return Reason.LEVEL


def _gain(held_out: MetricCurve) -> float:
    gain, error = projected_gain(held_out.trend)
    if gain <= SIGNIFICANT_GAIN * error:
        return 0.0
    # The gain cannot exceed a perfect result: zero for a loss, 1 or 100 for a score.
    lowest = float(held_out.losses.min())
    limit = next((best for best in (0, -1, -100) if lowest >= best), -np.inf)
    bounded = limit == 0 or metric(held_out.name).kind == "score"
    return min(gain, lowest - limit) if bounded else gain


def _divergence(curve: MetricCurve | None, loss: MetricCurve | None) -> tuple[Reason, float] | None:
    """How and at which step the run diverged, given its held-out curve and its training loss."""
    curve_nan, loss_nan = (each.not_finite_from if each else None for each in (curve, loss))
    if loss_nan is not None:
        # A metric that goes on changing shows that only the logging of the loss failed.
        later = curve.values[curve.steps >= loss_nan][1:] if curve else ()
        if len(set(later)) <= max(len(later) / 2, 1):
            return Reason.NOT_FINITE, min(loss_nan, np.inf if curve_nan is None else curve_nan)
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


def _good_steps(curve: MetricCurve) -> tuple[float, float]:
    trend = curve.trend
    slack = max(AS_GOOD * curve.scale, trend.noise)
    close = trend.level <= trend.minimum + slack
    if not curve.lucky:
        close &= trend.values <= curve.losses[curve.best] + slack + 3 * trend.noise
    good = np.append(trend.steps[close], curve.steps[curve.best])
    return as_step(good.min()), as_step(good.max())
