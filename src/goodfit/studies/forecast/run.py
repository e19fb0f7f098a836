"""Measure the learning curve, and what limits it."""

from dataclasses import replace
from typing import Any

from goodfit.core.errors import InputError
from goodfit.core.splits import for_rows_kept
from goodfit.core.validate import study_data
from goodfit.engine.lab import Lab
from goodfit.engine.rivals import constant
from goodfit.engine.run import Grid
from goodfit.engine.units import MOST_UNITS
from goodfit.families.base import is_positive
from goodfit.stats.extrapolation import STEP
from goodfit.studies.effort import affordable_splits, floor_loss, later, lowest_loss
from goodfit.studies.forecast.growth import best_by_size, measure_growth
from goodfit.studies.forecast.result import Forecast

SMOOTH_LOSSES = ("squared error", "RMSE", "1 - R²", "Brier score", "log loss")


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
    """The error to expect of `model`, with its settings unchanged, when trained on `rows` rows.

    `rows` is by default four times as many as `X` has. The other arguments are those of
    `diagnose`.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> forecast(LinearRegression(), *load_diabetes(return_X_y=True), rows=2000).helps
    False
    """
    data, kept = study_data(model, X, y, groups, time, sample_weight)
    cv = for_rows_kept(cv, len(y), kept)
    with Lab(model, data.copy(), scoring, n_jobs, random_state) as lab:
        return forecast_in(lab, model, STEP * len(data) if rows is None else rows, cv)


def forecast_in(
    lab: Lab, model: Any, rows: int, cv: Any = None, floor: float | None = None
) -> Forecast:
    """`floor` is the lowest held-out error that any model is known to reach on these rows."""
    if not is_positive(rows) or rows % 1:
        raise InputError(f"rows={rows!r} is not a number of rows. Pass one such as 10_000.")
    splits = affordable_splits(lab, model, cv)
    growth = measure_growth(lab, model, splits)
    if rows < growth.sizes[-1]:
        raise InputError(
            f"rows={rows} is fewer than the {growth.sizes[-1]:,} at which the learning curve "
            "starts. Ask for more, or pass fewer rows of the table."
        )
    standing = growth.standing
    # A floor that was handed in is compared on the rows that it was measured on.
    alike = splits if floor is None else lab.splits(cv)
    blind = lowest_loss(lab, [Grid(constant(lab.data))], alike)
    lowest = standing.floor
    # Rivals cost more than all the rest, so they are measured only where they can matter.
    if floor is not None or standing.needs_floor or not _clearly_below(lab, lowest, blind):
        lowest = float(min(floor_loss(lab, model, splits, floor), lowest))
    signal = _beats_chance(lab, model, lowest, blind)
    standing = replace(standing, floor=lowest, gains=standing.gains * signal)
    return Forecast(
        int(rows),
        len(lab.data),
        lab.loss.name,
        signal,
        replace(growth, standing=standing),
        splits.method,
        lab.loss.power,
        0.0 if signal else min(blind / standing.held_out[0], 1),
        later(lab, best_by_size, model, splits),
    )


def _clearly_below(lab: Lab, lowest: float, blind: float) -> bool:
    """Whether the `lowest` loss is further below a constant's than luck takes the best of many."""
    cases = min(lab.cases, MOST_UNITS)
    if lab.loss.name in SMOOTH_LOSSES:
        return lowest < blind * max(1 - 20 / cases, 0.5)
    return lowest < blind * (1 - 5 / cases**0.5)


def _beats_chance(lab: Lab, model: Any, lowest: float, blind: float) -> bool:
    if (clear := _clearly_below(lab, lowest, blind)) or lab.loss.name in SMOOTH_LOSSES:
        return clear
    # Luck moves a loss such as the error rate far more, so a smooth one settles a close call.
    with Lab(constant(lab.data), lab.data, None, lab.workers.n_jobs, lab.seed) as smooth:
        splits = affordable_splits(smooth, constant(lab.data), None)
        blind = lowest_loss(smooth, [Grid(constant(lab.data))], splits)
        return _beats_chance(smooth, model, floor_loss(smooth, model, splits, None), blind)
