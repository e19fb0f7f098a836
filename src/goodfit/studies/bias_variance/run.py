"""`bias_variance`: how much of the error comes from the luck of the training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.core.pipelines import cannot_fit
from goodfit.core.settings import Setting
from goodfit.core.splits import Split, for_rows_kept, sample_order
from goodfit.core.validate import study_data
from goodfit.engine.lab import Lab
from goodfit.engine.run import Grid
from goodfit.families.base import is_count
from goodfit.stats.extrapolation import Law
from goodfit.stats.held_out import HeldOut, Scale
from goodfit.studies.bias_variance.parts import Along, distance, splitting_loss
from goodfit.studies.bias_variance.result import BiasVariance
from goodfit.studies.bias_variance.simulation import simulate
from goodfit.studies.bias_variance.simulation_result import Simulation
from goodfit.studies.effort import affordable_splits, floor_loss, is_quick, later, law_of

MOST_DRAWS = 2_000
ROUNDING = 1e-8  # of a negligible loss
FEWEST_PAIRS, MOST_PAIRS = 3, 60
CELLS_FOR_PAIRS = 2_000_000


def bias_variance(
    model: Any,
    X: Any,
    y: Any,
    grid: Any = None,
    *,
    draws: int | None = None,
    noise: Any = None,
    at: Any = None,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> BiasVariance | Simulation:
    """Split the error of `model` into variance, bias² and noise, along its main axis or `grid`.

    On a table, pairs of models are trained on separate halves of the rows, `draws` models in all.

    If `y` is a function of the inputs, it is the truth, and all three parts are simulated. It
    gives the mean target, to which normal noise of standard deviation `noise` is added, or the
    probabilities of the classes. `X` is then the inputs of every training set, or a function that
    draws one from a NumPy generator, and `at` the points to measure at.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> parts = bias_variance(LinearRegression(), *load_diabetes(return_X_y=True))
    >>> parts.variance < parts.bias_and_noise
    True
    """
    if draws is not None and not (is_count(draws, 4) and draws <= MOST_DRAWS):
        raise InputError(f"draws={draws!r} is not a whole number from 4 to {MOST_DRAWS:,}.")
    if callable(y):
        if any(each is not None for each in (scoring, cv, groups, time, sample_weight)):
            raise InputError(
                "A simulation draws its own rows, so it takes no scoring, cv, groups, time or "
                "sample_weight. Leave them out."
            )
        return simulate(model, X, y, noise, at, grid, draws, n_jobs, random_state)
    if noise is not None or at is not None:
        raise InputError("noise and at belong to a simulation. Pass the true function as y.")
    data, kept = study_data(model, X, y, groups, time, sample_weight)
    cv = for_rows_kept(cv, len(y), kept)
    with Lab(model, data.copy(), scoring, n_jobs, random_state) as lab:
        return bias_variance_in(lab, model, None, cv, grid, draws)


def bias_variance_in(
    lab: Lab,
    model: Any,
    floor: float | None = None,
    cv: Any = None,
    grid: Any = None,
    draws: int | None = None,
) -> BiasVariance:
    """`floor` is the lowest held-out error that any model is known to reach on these rows."""
    loss = splitting_loss(lab, model)
    folds, along = affordable_splits(lab, model, cv), Along.of(lab, model, grid)
    count = -(-draws // 2) if draws else max(_affordable_pairs(lab, model), len(folds))
    halves = _halves(lab, [folds[number % len(folds)] for number in range(count)])
    # The axis costs more than the model alone, and its picture needs less precision.
    first = halves if draws else halves[: 2 * max(len(folds), FEWEST_PAIRS)]
    axis = _compare(lab, model, along.settings, along.own, first)
    own, at = axis, along.own
    if len(first) < len(halves):
        own, at = _compare(lab, model, [along.settings[at]], 0, halves), 0
    variances, rests = axis.variance.means.copy(), axis.rest.means.copy()
    variances[along.own], rests[along.own] = own.variance.means[at], own.rest.means[at]
    # More draws from the same rows cannot tell how noisy these rows happen to be.
    doubt = own.rest.plain_errors[at] / (variances[along.own] + rests[along.own] or 1)
    bias_and_noise = _estimate(own.rest, at)
    return BiasVariance(
        _estimate(own.variance, at, doubt),
        bias_and_noise,
        round(np.mean([len(train) for train, _ in halves])),
        own.disagreement,
        loss,
        2 * own.variance.by_split.shape[1],
        folds.method,
        along,
        variances,
        rests,
        later(lab, _noise_at_most, model, folds, floor, axis.rest, bias_and_noise),
    )


class _Pairs(NamedTuple):
    variance: HeldOut
    rest: HeldOut
    disagreement: Estimate | None  # at the model's own setting


def _compare(
    lab: Lab, model: Any, settings: Sequence[Setting], own: int, halves: Sequence[Split]
) -> _Pairs:
    """For a and b trained on separate rows, (a - b)² / 2 estimates the variance without bias."""
    grids, together = [Grid(model, settings)], [range(len(halves))]
    found = lab.measure(grids, halves, "Bias and variance", predictions=True, batches=together)
    usable = set(lab.usable(found, halves, own))
    firsts = [first for first in range(0, len(halves), 2) if {first, first + 1} <= usable]
    if 4 * len(firsts) < len(halves):
        raise cannot_fit(model, f"on half the rows, {found.first_error(own)}")
    variances, rests, disagreements = [], [], []
    for first in firsts:
        a, b = found.outputs[first : first + 2]
        variances.append(distance(lab, halves[first].test, a["said"] - b["said"]) / 2)
        rests.append((a["loss"] + b["loss"]) / 2 - variances[-1])
        if lab.data.classes is not None:
            labels = [each["said"][[own]].argmax(axis=-1) for each in (a, b)]
            disagreements.append((labels[0] != labels[1]).astype(float))
    # Each pair trains on both halves, which sets how much the pairs overlap.
    splits = [
        Split(np.r_[halves[at].train, halves[at + 1].train], halves[at].test) for at in firsts
    ]
    return _Pairs(
        replace(_without_rounding(lab.held_out(variances, splits)), scale=Scale()),
        _without_rounding(lab.held_out(rests, splits)),
        lab.held_out(disagreements, splits).error(0) if disagreements else None,
    )


def _without_rounding(parts: HeldOut) -> HeldOut:
    """An exact fit leaves rounding errors, which are neither bias nor variance."""
    real = np.abs(parts.by_split).max(axis=1, keepdims=True) > ROUNDING * parts.scale.negligible
    return replace(parts, sums=parts.sums * real, by_split=parts.by_split * real)


def _affordable_pairs(lab: Lab, model: Any) -> int:
    if is_quick(lab, model):
        return min(CELLS_FOR_PAIRS // (len(lab.data) * len(lab.data.columns)), MOST_PAIRS)
    # A few weights vary in only a few ways, so one pair says little about them.
    return FEWEST_PAIRS * (3 if law_of(model) is Law.PARAMETERS else 1)


def _halves(lab: Lab, splits: Sequence[Split]) -> list[Split]:
    """Two splits for each, whose training rows share no row, group or stretch of time."""
    data, rng, halves = lab.data, lab.rng("halves"), []
    groups = lab.units if data.groups is None and data.time is not None else data.groups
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


def _estimate(parts: HeldOut, setting: int, doubt: float = 0.0) -> Estimate:
    """The interval of a mean loss, widened by the relative error `doubt`."""
    found = replace(parts, scale=replace(parts.scale, power=1.0)).error(setting)
    value = found.value
    # Terms of both signs can cancel, and then a relative interval says nothing.
    high = value + 1.96 * parts.plain_errors[setting]
    if high > 2 * value or not found.low:
        return Estimate(value, 0.0, float(max(high, min(found.high, 2 * high))))
    down, up = np.hypot(np.log([value / found.low, found.high / value]), 1.96 * doubt)
    return Estimate(value, float(value * np.exp(-down)), float(value * np.exp(up)))


def _noise_at_most(
    lab: Lab, model: Any, folds: Sequence[Split], floor: float | None, rest: HeldOut, own: Estimate
) -> Estimate:
    """No model's error is below the noise, and nor is its error without its variance."""
    bounds = [_estimate(rest, int(each)) for each in np.flatnonzero(np.isfinite(rest.means))]
    # By the upper end, since a wild setting can have a low estimate by chance.
    best = min([own, *bounds], key=lambda bound: bound.high)
    lowest = floor_loss(lab, model, folds, floor)
    if lowest < best.value:
        return Estimate(lowest, *(end * lowest / best.value for end in (best.low, best.high)))
    return best
