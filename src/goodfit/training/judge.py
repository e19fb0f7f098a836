"""The verdict on one run: its held-out curve against that curve's noise and its training curve."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from goodfit.core.verdict import Verdict
from goodfit.training.names import metric
from goodfit.training.track import AS_GOOD, MARGIN, SURE_GAIN, SURE_RISE, Track
from goodfit.training.trend import outlook

FEWEST_POINTS = 5
# Shares of the yardstick.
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

    @property
    def verdict(self) -> Verdict:
        return {
            Reason.NOT_FINITE: Verdict.DIVERGED,
            Reason.BLEW_UP: Verdict.DIVERGED,
            Reason.WORSENED: Verdict.OVERFIT,
            Reason.STILL_IMPROVING: Verdict.UNDERFIT,
            Reason.NEVER_LEARNT: Verdict.UNDERFIT,
            Reason.LEVEL: Verdict.GOOD,
        }.get(self, Verdict.INCONCLUSIVE)


@dataclass(frozen=True)
class Reading:
    """One held-out curve, judged. `lost` and `gain` are in the curve's own units."""

    name: str | None
    verdict: Verdict
    reason: Reason
    points: int = 0
    best_step: float | None = None
    best_value: float | None = None
    last_value: float | None = None
    good_steps: tuple[float, float] | None = None  # the first and last step as good as the best
    lost: float | None = None  # by training past the best
    gain: float | None = None  # projected, from training three times as long
    diverged_at: float | None = None


def judge(held: Track | None, train: Track | None, loss: Track | None) -> Reading:
    name, points = (held.curve.name, len(held.curve.steps)) if held else (None, 0)
    if failure := _failure(held, loss):
        reason, step = failure
        reading = Reading(name, reason.verdict, reason, points, diverged_at=as_step(step))
        if held and len((sound := held.before(step)).steps):
            last = float(held.curve.values[-1])
            return replace(_with_best(reading, sound), last_value=last)
        return reading
    if held is None or not len(held.steps):
        return Reading(name, Verdict.INCONCLUSIVE, Reason.NO_VALIDATION, points)
    if len(held.steps) < FEWEST_POINTS:
        return _with_best(Reading(name, Verdict.INCONCLUSIVE, Reason.TOO_SHORT, points), held)
    gain = 0.0 if held.worsened else _gain(held)
    reason = _reason(held, train if train and len(train.steps) > 2 else None, gain)
    lost = held.shape.rise if held.shape.rise > SURE_RISE * held.shape.rise_error else 0.0
    return _with_best(Reading(name, reason.verdict, reason, points, lost=lost, gain=gain), held)


def as_step(step: float) -> float:
    return int(step) if float(step).is_integer() else float(step)


def _reason(held: Track, train: Track | None, gain: float) -> Reason:
    if held.worsened:
        turn = held.shape.steps[held.shape.lowest]
        both = train and train.worsened and train.shape.end > train.level_at(turn)
        return Reason.UNSTABLE if both else Reason.WORSENED
    if held.shape.rise > TOO_NOISY * held.scale:
        return Reason.TOO_NOISY
    if gain > WORTH_TRAINING * held.scale:
        return Reason.STILL_IMPROVING
    if held.shape.noise > TOO_NOISY * held.scale:
        return Reason.TOO_NOISY
    if not held.learnt and not (train and train.learnt):
        return Reason.NEVER_LEARNT
    return Reason.LEVEL


def _gain(held: Track) -> float:
    gain, error = outlook(held.shape)
    if gain <= SURE_GAIN * error:
        return 0.0
    # Nothing passes a perfect result: zero for a loss, 1 or 100 for a score.
    floor = float(held.losses.min())
    limit = next((best for best in (0, -1, -100) if floor >= best), -np.inf)
    bounded = limit == 0 or metric(held.curve.name).kind == "score"
    return min(gain, floor - limit) if bounded else gain


def _failure(held: Track | None, loss: Track | None) -> tuple[Reason, float] | None:
    """How and at which step the run diverged, if it did."""
    held_broke, loss_broke = (track.broke_at if track else None for track in (held, loss))
    if loss_broke is not None:
        # A metric that goes on changing shows that only the logging of the loss failed.
        later = held.values[held.steps >= loss_broke][1:] if held else ()
        if len(set(later)) <= max(len(later) / 2, 1):
            return Reason.NOT_FINITE, min(loss_broke, np.inf if held_broke is None else held_broke)
    if held and held_broke is not None:
        sound_loss = loss is not None and loss_broke is None
        # One failed validation at the end of a sound run may yet recover.
        if not sound_loss or (len(held.steps) and held_broke < held.curve.steps[-1]):
            return Reason.NOT_FINITE, held_broke
    if loss and (step := _blow_up(loss, times=0.5)) is not None:
        if held is None or (len(held.steps) and (held.worsened or _blow_up(held, 0.5) is not None)):
            return Reason.BLEW_UP, step
        if held.steps.max(initial=-np.inf) < step:  # nothing was validated since
            return Reason.BLEW_UP, step
    if held and not loss and (step := _blow_up(held, times=30)) is not None:
        return Reason.BLEW_UP, step
    return None


def _blow_up(track: Track, times: float) -> float | None:
    """The step from which a curve lost `times` its whole progress and did not recover."""
    if len(track.steps) < 3:
        return None
    shape = track.shape
    progress = max(shape.fall, 0.5 * track.scale * (not track.higher_is_better))
    limit = shape.floor + max(times * progress, MARGIN * track.scale, 8 * shape.rise_error)
    # A single last value counts only when it is far beyond any spike.
    extreme = track.losses[-1] > max(shape.floor + 200 * times * progress, limit)
    if shape.end <= limit and not extreme:
        return None
    last_sound = np.flatnonzero(track.losses[: -2 if track.losses[-1] <= limit else None] <= limit)
    return float(track.steps[min(last_sound.max(initial=0) + 1, len(track.steps) - 1)])


def _with_best(reading: Reading, held: Track) -> Reading:
    shape, best_step = held.shape, held.steps[held.best]
    slack = max(AS_GOOD * held.scale, shape.noise)
    close = shape.level <= shape.floor + slack
    if not held.lucky:
        close &= shape.values <= held.losses[held.best] + slack + 3 * shape.noise
    good = np.append(shape.steps[close], best_step)
    return replace(
        reading,
        best_step=as_step(best_step),
        best_value=float(held.values[held.best]),
        last_value=float(held.values[-1]),
        good_steps=(as_step(good.min()), as_step(good.max())),
    )
