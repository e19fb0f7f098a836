"""Measure the learning curve, and what limits it."""

from dataclasses import replace
from typing import Any

import pandas as pd

from goodfit.core.choose_loss import choose_loss
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError
from goodfit.core.pipelines import constant
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.run import Grid
from goodfit.families.base import is_positive
from goodfit.stats.extrapolation import STEP
from goodfit.stats.validation import MOST_UNITS, Validation
from goodfit.studies.effort import later, lowest_loss, rivals_loss, validation_for
from goodfit.studies.forecast.growth import best_by_size, measure_growth
from goodfit.studies.forecast.outlook import Growth
from goodfit.studies.forecast.result import Forecast


def forecast(
    model: Any,
    X: Any,
    y: Any,
    rows: int | None = None,
    *,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Forecast:
    """Estimate the error of `model`, with its settings unchanged, when trained on more rows.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. It is never changed.
    X, y : array-like
        The inputs and the target, as `diagnose` takes them.
    rows : int, optional
        The number of training rows to forecast for. The default is four times as many as `X` has.
    scoring, cv, groups, time, sample_weight, n_jobs, random_state : optional
        As in `diagnose`.

    Returns
    -------
    Forecast
        The `error` at that size, whether it `helps`, and the measured learning `curve`.

    See Also
    --------
    learning_curve : The scores at smaller sizes alone.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> forecast(LinearRegression(), *load_diabetes(return_X_y=True), rows=2000).helps
    False
    """
    if rows is not None and (not is_positive(rows) or rows % 1):
        raise InputError(f"rows={rows!r} is not a number of rows. Pass one such as 10_000.")
    validation = validation_for(
        model, X, y, (groups, time, sample_weight), scoring, cv, random_state
    )
    rows = int(rows or STEP * len(validation.data))
    with Evaluator(validation, n_jobs) as evaluator:
        growth = measure_growth(evaluator, model)
        if rows < growth.sizes[-1]:
            raise InputError(
                f"rows={rows} is fewer than the {growth.sizes[-1]:,} at which the learning curve "
                "starts. Ask for more, or pass fewer rows of the table."
            )
        baseline, floor = _constant_loss(evaluator), growth.standing.floor
        # Rivals cost more than all the rest, so they are measured only where they can matter.
        if growth.standing.needs_floor or not _clearly_below(validation, floor, baseline):
            floor = min(rivals_loss(evaluator, model), floor)
        signal = _beats_chance(evaluator, model, floor, baseline)
    best_settings = later(evaluator, best_by_size, model)
    return forecast_from(
        validation, growth, rows, floor, None if signal else baseline, best_settings
    )


def forecast_from(
    validation: Validation,
    growth: Growth,
    rows: int,
    floor: float,
    unbeaten: float | None,
    best_settings: Deferred[pd.DataFrame | None],
) -> Forecast:
    """`floor` is the lowest loss of any model, and `unbeaten` a constant's, if none beats it."""
    signal, standing = unbeaten is None, growth.standing
    standing = replace(standing, floor=min(floor, standing.floor), gains=standing.gains * signal)
    return Forecast(
        rows,
        len(validation.data),
        validation.loss.name,
        signal,
        replace(growth, standing=standing),
        validation.splits.method,
        validation.loss.power,
        min((unbeaten or 0) / standing.held_out[0], 1),
        best_settings,
    )


def _constant_loss(evaluator: Evaluator) -> float:
    return lowest_loss(evaluator, [Grid(constant(evaluator.data))])


def _clearly_below(validation: Validation, lowest: float, baseline: float) -> bool:
    """Whether the `lowest` loss is further below a constant's than luck takes the best of many."""
    cases = min(validation.cases, MOST_UNITS)
    share = max(1 - 20 / cases, 0.5) if validation.loss.smooth else 1 - 5 / cases**0.5
    return bool(lowest < baseline * share)


def _beats_chance(evaluator: Evaluator, model: Any, lowest: float, baseline: float) -> bool:
    validation, data = evaluator.validation, evaluator.data
    if (clear := _clearly_below(validation, lowest, baseline)) or validation.loss.smooth:
        return clear
    # Luck moves a loss such as the error rate far more, so a smooth one settles a close call.
    smooth = Validation.drawn(data, choose_loss(constant(data), data, None), 3, validation.seed)
    with Evaluator(smooth, evaluator.workers.n_jobs) as again:
        return _clearly_below(smooth, rivals_loss(again, model), _constant_loss(again))
