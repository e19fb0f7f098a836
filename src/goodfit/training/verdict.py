"""The verdict on one run: its held-out curve against that curve's noise and its training curve."""

from dataclasses import dataclass, replace

import numpy as np

from goodfit.core.verdict import Verdict
from goodfit.training.curve import AS_GOOD, MIN_POINTS, MetricCurve
from goodfit.training.disagreement import find_disagreement
from goodfit.training.divergence import divergence
from goodfit.training.numbering import as_step
from goodfit.training.projection import gain_interval, projected_gain, worth_training
from goodfit.training.reasons import VERDICTS, Reason
from goodfit.training.runs import RunCurves
from goodfit.training.schedule import schedule_ended
from goodfit.training.validation import broken_metric

# Shares of the curve's scale.
TOO_NOISY = 0.15
NEVER_AS_GOOD = 0.15  # however noisy the curve is


@dataclass(frozen=True)
class CurveVerdict:
    """The verdict on one held-out curve, with the figures behind it.

    A figure is None where the curve is too short or too damaged to give it. Where several fits go
    on from each other, these steps count on through them.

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
        The ends of the stretch around the best step that is as good as the best.
    lost : float or None
        What training past the best cost, in the curve's units.
    gain : float or None
        What training three times as long may gain, in the curve's units. It is 0 unless the curve
        is still improving.
    diverged_at : float or None
        The step from which the run diverged.
    gain_interval : tuple of float or None
        A 90% interval for a `gain` above 0. It is wide.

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
    gain_interval: tuple[float, float] | None = None


def judge(run: RunCurves) -> CurveVerdict:
    curve, gain, lost = run.held_out, None, None
    reason, diverged_at = divergence(curve, run.loss) or (None, None)
    if curve and diverged_at is not None:
        curve = curve.before(diverged_at)
    elif curve and len(curve.steps) >= MIN_POINTS:
        gain = 0.0 if curve.worsened else projected_gain(curve)
        reason, lost = _reason(curve, run, gain), curve.certain_rise
    reason = reason or (Reason.TOO_SHORT if curve and len(curve.steps) else Reason.NO_VALIDATION)
    name, points = (curve.name, len(curve.logged_steps)) if curve else (None, 0)
    reading = CurveVerdict(name, VERDICTS.get(reason, Verdict.INCONCLUSIVE), reason, points)
    if diverged_at is not None:
        reading = replace(reading, diverged_at=as_step(diverged_at))
    if not run.held_out or not curve or not len(curve.steps):
        return reading
    gain = gain if reason == Reason.STILL_IMPROVING or gain is None else 0.0
    return replace(
        reading,
        best_step=curve.best_step,
        best_value=float(curve.values[curve.best]),
        last_value=float((curve.values if diverged_at is None else run.held_out.logged_values)[-1]),
        good_steps=_good_steps(curve),
        lost=lost,
        gain=gain,
        gain_interval=gain_interval(curve, gain) if gain else None,
    )


def _reason(curve: MetricCurve, run: RunCurves, gain: float) -> Reason:
    train = run.train if run.train and len(run.train.steps) > 2 else None
    if (broken := broken_metric(run)) and broken.spoils_verdict:
        return Reason.BROKEN_VALIDATION
    if curve.worsened:
        turn = curve.trend.steps[curve.trend.lowest]
        both = train and train.worsened and train.trend.end > train.level_at(turn)
        return Reason.UNSTABLE if both else Reason.WORSENED
    if (disagreement := find_disagreement(run)) and disagreement.task.worsened:
        return Reason.METRIC_WORSENED
    if curve.trend.rise > TOO_NOISY * curve.scale:
        return Reason.TOO_NOISY
    if gain and gain > worth_training(curve, train) * curve.scale:
        ended = schedule_ended(curve, run.learning_rates)
        return Reason.SCHEDULE_ENDED if ended else Reason.STILL_IMPROVING
    if curve.trend.noise > TOO_NOISY * curve.scale:
        return Reason.TOO_NOISY
    if not curve.learnt and not (train and train.learnt):
        return Reason.NEVER_LEARNT
    return Reason.LEVEL


def _good_steps(curve: MetricCurve) -> tuple[float, float]:
    """The unbroken stretch around the best step in which every value is about as good."""
    trend, best = curve.trend, curve.losses[curve.best]
    slack = max(AS_GOOD * curve.scale, trend.noise)
    scale = min(curve.scale, best) if best > 0 else curve.scale  # spikes can inflate the scale
    good = curve.losses <= best + min(slack + 5 * trend.noise, NEVER_AS_GOOD * scale)
    good &= np.interp(curve.steps, trend.steps, trend.level) <= trend.minimum + slack
    worse = np.flatnonzero(~good)
    first = worse[worse < curve.best].max(initial=-1) + 1
    last = worse[worse > curve.best].min(initial=len(good)) - 1
    return as_step(curve.steps[first]), as_step(curve.steps[last])
