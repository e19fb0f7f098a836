"""Bias², variance and noise where the truth is known, from many simulated training sets."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.choose_loss import choose_loss, usual_scoring
from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.core.pipelines import cannot_fit
from goodfit.core.splits import Split, Splits, evenly
from goodfit.core.validate import as_seed, classifies, study_data
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.run import Grid
from goodfit.families.base import is_positive
from goodfit.stats.validation import Validation
from goodfit.studies.bias_variance.halves import settings_along, splitting_loss
from goodfit.studies.bias_variance.simulation_result import Simulation

DRAWS = 200
POINTS = 300
MOST_CELLS = 50_000_000
SETS_A_BATCH = 10  # training sets share no rows, so larger batches would save nothing


def simulate(
    model: Any,
    inputs: Any,
    function: Callable[[Array], Any],
    noise: Any,
    at: Any,
    grid: Any,
    draws: int | None,
    n_jobs: int | None,
    random_state: Any,
) -> Simulation:
    seed, draws, classify = as_seed(random_state), draws or DRAWS, classifies(model)
    if classify and noise is not None:
        raise InputError("The probabilities of the classes fix their noise. Leave noise out.")
    if not classify and not (is_positive(noise) or noise == 0):
        raise InputError("Give the standard deviation of the noise, as in noise=0.3, or noise=0.")
    rng = np.random.default_rng(seed)
    sets, points = _inputs(inputs, at, draws, rng)
    X = np.vstack([*sets, points])
    truth = _truth(function, X, classify)
    if classify:
        y = (rng.random((len(X), 1)) > truth.cumsum(axis=1)[:, :-1]).sum(axis=1)
    else:
        y = truth + noise * rng.normal(size=truth.shape)
    data, _ = study_data(model, X, y)
    *trains, test = np.split(np.arange(len(X)), np.cumsum([len(each) for each in sets]))
    splits = [Split(train, test) for train in trains]

    validation = Validation.on(
        data, choose_loss(model, data, usual_scoring(model, data)), Splits(splits), seed
    )
    loss = splitting_loss(validation.loss, model)
    along = settings_along(data.subset(trains[0]), model, grid)
    batches = [
        each.tolist() for each in np.array_split(np.arange(draws), -(-draws // SETS_A_BATCH))
    ]
    with Evaluator(validation, n_jobs) as evaluator:
        found = evaluator.measure([Grid(model, along.settings)], predictions=True, batches=batches)
    if len(found.usable(along.own)) < draws:
        raise cannot_fit(model, found.first_error(along.own))
    predicted, truth = np.array([outputs["predictions"] for outputs in found.outputs]), truth[test]
    if data.classes is None:
        weight, unavoidable = len(test) / truth.size, np.full(len(test), float(noise) ** 2)
    else:
        seen, predicted = (
            predicted,
            np.zeros((*predicted.shape[:3], truth.shape[1]), predicted.dtype),
        )
        predicted[..., data.classes] = seen  # a class may never have been drawn
        weight = 0.5 if truth.shape[1] == 2 or validation.loss.counts_mistakes else 1.0
        unavoidable = weight * (1 - (truth**2).sum(axis=1))

    flat = predicted.reshape(*predicted.shape[:3], -1)  # (draws, settings, points, outputs)
    miss = flat.mean(axis=0, dtype=float) - truth.reshape(len(test), -1)
    variances = weight * flat.var(axis=0, ddof=1, dtype=float).sum(axis=-1)
    # The average of the fits still scatters a little, which is no bias.
    biases = weight * (miss**2).sum(axis=-1) - variances / draws
    for part in (biases, variances):
        part[np.abs(part) < 1e-20 * np.mean(truth**2)] = 0  # the rounding of an exact fit
    own = along.own
    scatter = flat[:, own] - flat[:, own].mean(axis=0)
    per_point = {"bias": np.maximum(biases[own], 0), "variance": variances[own]}
    shown = 1 if classify and truth.shape[1] == 2 else slice(None)
    return Simulation(
        _mean(biases[own].mean(), 2 * weight * (scatter * miss[own]).sum(axis=-1).mean(axis=1)),
        _mean(variances[own].mean(), weight * (scatter**2).sum(axis=-1).mean(axis=1)),
        float(unavoidable.mean()),
        len(sets[0]),
        loss,
        points,
        truth[..., shown],
        predicted[:, own][..., shown],
        pd.DataFrame(per_point | {"noise": unavoidable}),
        along,
        np.maximum(biases.mean(axis=1), 0),
        variances.mean(axis=1),
    )


def _inputs(
    inputs: Any, at: Any, draws: int, rng: np.random.Generator
) -> tuple[list[Array], Array]:
    """The inputs of each training set, and the points to measure at."""

    def draw() -> Array:
        return _as_table(inputs(rng) if callable(inputs) else inputs, "X")

    first = draw()
    if at is not None:
        points = _as_table(at, "at")
    else:
        fresh = -(-POINTS // len(first)) if callable(inputs) else 1
        points = np.vstack([draw() for _ in range(fresh)])
        points = points[evenly(np.arange(len(points)), 5 * POINTS)]
    if points.shape[1] != first.shape[1]:
        raise InputError(f"at needs the {first.shape[1]} columns of X, but has {points.shape[1]}.")
    if draws * (first.size + 30 * len(points)) > MOST_CELLS:
        raise InputError("This simulation is too large to hold. Use fewer draws, rows or points.")
    return [first, *(draw() for _ in range(draws - 1))], points


def _as_table(values: Any, name: str) -> Array:
    try:
        table = np.asarray(values, float)
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.ndim not in (1, 2) or not table.size:
        raise InputError(f"In a simulation, {name} must give numbers, with one row per example.")
    return table.reshape(len(table), -1)


def _truth(function: Callable[[Array], Any], X: Array, classify: bool) -> Array:
    truth = _as_table(function(X.copy()), "y")
    if len(truth) != len(X) or not np.isfinite(truth).all():
        raise InputError("The true function must give a finite value for each row that it gets.")
    if not classify:
        return truth[:, 0] if truth.shape[1] == 1 else truth
    truth = np.hstack([1 - truth, truth]) if truth.shape[1] == 1 else truth
    if (truth < 0).any() or not np.allclose(truth.sum(axis=1), 1):
        raise InputError("For a classifier, the true function must give class probabilities.")
    return truth


def _mean(value: float, influences: Array) -> Estimate:
    """`influences` holds each draw's pull on `value`."""
    reach = 1.96 * influences.std(ddof=1) / np.sqrt(len(influences))
    return Estimate(*np.maximum([value, value - reach, value + reach], 0).tolist())
