"""Pairs of models trained on separate halves of the rows, whose differences are the variance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from goodfit.core.data import Array, Data
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.core.losses import Loss
from goodfit.core.pipelines import cannot_fit
from goodfit.core.predictions import as_block
from goodfit.core.settings import short_name
from goodfit.core.splits import Split, sample_order
from goodfit.engine.given_grid import checked_grid
from goodfit.engine.plan import Rules, plan
from goodfit.engine.sweep import Sweep
from goodfit.stats.held_out import HeldOutLosses, Scale
from goodfit.stats.validation import Validation
from goodfit.studies.bias_variance.parts import Along
from goodfit.studies.bias_variance.result import BiasVariance
from goodfit.studies.effort import is_quick, main_range
from goodfit.studies.forecast.growth import mean_size

ROUNDING = 1e-8  # of a negligible loss


class Pairs(NamedTuple):
    variance: HeldOutLosses
    rest: HeldOutLosses  # bias² and noise
    own: int  # the place of the model's own setting
    disagreement: Estimate | None  # at that setting
    rows: int  # in each half


def settings_along(data: Data, model: Any, grid: Any = None) -> Along:
    """`grid`, or else the main axis where it costs little more than the model alone."""
    if grid is not None:
        return _given(model, checked_grid(model, grid))
    span = main_range(data, model)
    if span and (is_quick(data, model) or len(plan(model, span.settings, Rules(False))) == 1):
        return Along(short_name(span.name), span.values, span.settings, span.values.index(span.own))
    return Along("", [None], [{}], 0)


def _given(model: Any, settings: list[dict[str, Any]]) -> Along:
    names = {name for setting in settings for name in setting}
    if len(names) != 1 or not all(settings):
        raise InputError("grid must vary one parameter, as in {'max_depth': [1, 2, 4]}.")
    name = names.pop()
    values, own = [setting[name] for setting in settings], model.get_params().get(name)
    if own not in values:
        values.append(own)
        if all(isinstance(value, int | float | np.number) for value in values):
            values.sort(reverse=values[0] > values[-2])
    settings = [{name: value} for value in values]
    return Along(short_name(name), values, settings, values.index(own))


def splitting_loss(loss: Loss, model: Any) -> str:
    """The name of the loss that is split. A bare label counts as a probability of one."""
    if loss.quadratic or (loss.counts_mistakes and not hasattr(model, "predict_proba")):
        return loss.name if loss.power == 1 else "squared error"
    raise InputError(
        f"The {loss.name} does not split into bias and variance. Leave scoring out, to split the "
        "squared error or the Brier score."
    )


def halves_of(validation: Validation, splits: Sequence[Split]) -> list[Split]:
    """Two splits for each, whose training rows share no row, group or stretch of time."""
    data, rng, halves = validation.data, validation.rng("halves"), []
    groups = validation.units if data.groups is None and data.time is not None else data.groups
    # Only the order is wanted, so the inputs need not be copied.
    light = replace(data, X=data.target, groups=groups)
    for train, test in splits:
        place = sample_order(light.subset(train), rng)
        first = place <= np.quantile(place, 0.5, method="lower")
        if first.all():
            first = place < place.max()
        if not first.any():
            raise InputError(
                "The training rows share one group or moment, so they cannot be halved. "
                "Add groups or moments."
            )
        halves += [Split(train[first], test), Split(train[~first], test)]
    return halves


def compare(validation: Validation, model: Any, found: Sweep, own: int) -> Pairs:
    """For a and b trained on separate rows, (a - b)² / 2 estimates the variance without bias."""
    halves, usable = found.splits, set(found.usable(own))
    firsts = [first for first in range(0, len(halves), 2) if {first, first + 1} <= usable]
    if 4 * len(firsts) < len(halves):
        raise cannot_fit(model, f"on half the rows, {found.first_error(own)}")
    variances, rests, disagreements = [], [], []
    for first in firsts:
        a, b = found.outputs[first : first + 2]
        differences = a["predictions"] - b["predictions"]
        variances.append(_distance(validation, halves[first].test, differences) / 2)
        rests.append((a["loss"] + b["loss"]) / 2 - variances[-1])
        if validation.data.classes is not None:
            labels = [each["predictions"][[own]].argmax(axis=-1) for each in (a, b)]
            disagreements.append((labels[0] != labels[1]).astype(float))
    # Each pair trains on both halves, which sets how much the pairs overlap.
    splits = [
        Split(np.r_[halves[at].train, halves[at + 1].train], halves[at].test) for at in firsts
    ]
    return Pairs(
        replace(_without_rounding(validation.pool(variances, splits)), scale=Scale()),
        _without_rounding(validation.pool(rests, splits)),
        own,
        validation.pool(disagreements, splits).error(0) if disagreements else None,
        mean_size(halves),
    )


def bias_variance_from(
    loss: str, method: str, along: Along, axis: Pairs, own: Pairs, floor: Deferred[float]
) -> BiasVariance:
    """`own` may have more pairs than `axis`. `floor` is the lowest loss of any model."""
    at, variances, rests = own.own, axis.variance.means.copy(), axis.rest.means.copy()
    variances[along.own], rests[along.own] = own.variance.means[at], own.rest.means[at]
    # More draws from the same rows cannot tell how noisy these rows happen to be.
    doubt = own.rest.plain_errors[at] / (variances[along.own] + rests[along.own] or 1)
    bias_and_noise = _estimate(own.rest, at)
    return BiasVariance(
        _estimate(own.variance, at, doubt),
        bias_and_noise,
        own.rows,
        own.disagreement,
        loss,
        2 * own.variance.by_split.shape[1],
        method,
        along,
        variances,
        rests,
        Deferred(lambda: _noise_at_most(floor.get(), axis.rest, bias_and_noise)),
    )


def _distance(validation: Validation, index: Array, differences: Array) -> Array:
    """(settings, rows): the loss of predictions that miss the targets by `differences`."""
    data, rows, loss = validation.data, validation.data.rows(index), validation.loss
    if data.classes is None:
        return loss.per_row(as_block(rows.target + differences, data), rows)
    halved = len(data.classes) == 2 or loss.counts_mistakes
    return np.einsum("src,src->sr", differences, differences, dtype=float) / (1 + halved)


def _without_rounding(parts: HeldOutLosses) -> HeldOutLosses:
    """An exact fit leaves rounding errors, which are neither bias nor variance."""
    real = np.abs(parts.by_split).max(axis=1, keepdims=True) > ROUNDING * parts.scale.negligible
    return replace(parts, sums=parts.sums * real, by_split=parts.by_split * real)


def _estimate(parts: HeldOutLosses, setting: int, doubt: float = 0.0) -> Estimate:
    """The interval of a mean loss, widened by the relative error `doubt`."""
    found = replace(parts, scale=replace(parts.scale, power=1.0)).error(setting)
    value = found.value
    # Terms of both signs can cancel, and then a relative interval says nothing.
    high = value + 1.96 * parts.plain_errors[setting]
    if high > 2 * value or not found.low:
        return Estimate(value, 0.0, float(max(high, min(found.high, 2 * high))))
    down, up = np.hypot(np.log([value / found.low, found.high / value]), 1.96 * doubt)
    return Estimate(value, float(value * np.exp(-down)), float(value * np.exp(up)))


def _noise_at_most(floor: float, rest: HeldOutLosses, own: Estimate) -> Estimate:
    """No model's error is below the noise, and nor is its error without its variance."""
    bounds = [_estimate(rest, int(each)) for each in np.flatnonzero(np.isfinite(rest.means))]
    # By the upper end, since a wild setting can have a low estimate by chance.
    best = min([own, *bounds], key=lambda bound: bound.high)
    if floor < best.value:
        return Estimate(floor, *(end * floor / best.value for end in (best.low, best.high)))
    return best
