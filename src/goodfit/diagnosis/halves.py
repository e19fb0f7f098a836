"""A report's forecast and its bias and variance, from two or four fits on halves of the rows."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from goodfit.analysis.results import Results, Standings
from goodfit.core.data import Array
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError
from goodfit.core.splits import Split
from goodfit.diagnosis.curve import on_axis
from goodfit.diagnosis.decide import Decision
from goodfit.engine.run import Grid
from goodfit.engine.sweep import Sweep
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.profile import ModelProfile
from goodfit.search.race import Race
from goodfit.stats.extrapolation import STEP
from goodfit.stats.held_out import HeldOutLosses
from goodfit.studies.bias_variance.halves import (
    bias_variance_from,
    compare,
    halves_of,
    settings_along,
    splitting_loss,
)
from goodfit.studies.bias_variance.parts import Along
from goodfit.studies.bias_variance.result import BiasVariance
from goodfit.studies.effort import for_halves
from goodfit.studies.forecast.growth import fading_parameter, growth_of, mean_size, settings_table
from goodfit.studies.forecast.result import Forecast
from goodfit.studies.forecast.run import forecast_from
from goodfit.studies.sweep.axis_curve import AS_GOOD, AxisCurve

ENOUGH_ROWS = 1_500  # held out, on which one pair of halves will do


class Halves(NamedTuple):
    found: Sweep
    losses: HeldOutLosses | None
    along: Along
    method: str


def fit_halves(
    race: Race, decision: Decision, profile: ModelProfile, given_splits: bool
) -> Halves | None:
    """None where the rows are too few, or the halves fail."""
    validation, about = decision.results.validation, decision.about
    model, rows = about.estimator, decision.results.held_out[about].by_row()[0]
    line = on_axis(profile.ranges[0], decision.standings) if profile.ranges else []
    with suppress(InputError):
        # Two of three folds score most of the rows, which two of the race's ten would not. Where
        # the race scored only some rows, its own folds hold them.
        own_folds = (
            given_splits or validation.data.time is not None or len(rows) < len(validation.data)
        )
        folds = for_halves(validation, own_folds, False).splits
        splits = [Split(train, np.intersect1d(test, rows)) for train, test in folds[-2:]]
        splits = splits[-1:] if len(splits[-1].test) >= ENOUGH_ROWS else splits
        halves = halves_of(validation, [each for each in splits if len(each.test)])
        has_curve = len(line) > 1 and about in line
        along = settings_along(validation.data, model) if has_curve else Along("", [None], [{}], 0)
        found = race.evaluator.measure(
            [Grid(model, along.settings)],
            halves,
            predictions=True,
            train_for=[along.own],
            deadline=race.deadline,
        )
        if halves and len(found.usable(along.own)) == len(halves):
            return Halves(found, race.evaluator.pool(found), along, folds.method)
    return None


def study_halves(
    fits: Halves,
    results: Results[Candidate],
    standings: Standings[Candidate],
    about: Candidate,
    curve: AxisCurve | None,
    population: int,
    signal: bool,
) -> tuple[Forecast | None, BiasVariance | None]:
    """The second is None where the loss does not split."""
    validation, model, record = results.validation, about.estimator, results.held_out[about]
    found, along, halves = fits.found, fits.along, fits.found.splits
    rows, losses = record.by_row(losses=True)
    forecast = bias_variance = None
    with suppress(InputError):
        floor, size = float(standings.losses.means.min()), mean_size(results.splits)
        by_size = [
            np.array([losses[np.searchsorted(rows, test)], outputs["loss"][along.own]])
            for (_, test), outputs in zip(halves, found.outputs, strict=True)
        ]
        pooled = validation.pool(by_size, halves)
        # These rows may be easier or harder than all, so the race's own error sets the level.
        level = standings.mean_loss(about) / (pooled.means[0] or 1)
        pooled = replace(pooled, sums=pooled.sums * level, by_split=pooled.by_split * level)
        half_train = found.table("train")[along.own].mean()
        trains = [record.train_loss if record.train_losses else half_train, half_train]
        loosened = _loosened(model, standings, about, trains[0])
        growth = growth_of(model, [size, mean_size(halves)], pooled, trains, loosened)
        constant = next((each for each in standings.finishers if each.kind is Kind.CONSTANT), about)
        best_settings = _best_settings(fits.losses, along, curve, [mean_size(halves), size])
        forecast = forecast_from(
            validation,
            growth,
            population if population > standings.rows else STEP * standings.rows,
            floor + standings.losses.scale.negligible,
            None if signal else standings.mean_loss(constant),
            Deferred(lambda: best_settings),
        )
        loss, pairs = (
            splitting_loss(validation.loss, model),
            compare(validation, model, found, along.own),
        )
        bias_variance = bias_variance_from(
            loss, fits.method, along, pairs, pairs, Deferred(lambda: floor)
        )
    return forecast, bias_variance


def _loosened(model: Any, standings: Standings[Candidate], about: Candidate, train: float) -> Array:
    """As `growth_of` takes it, from the looser settings that the race has measured."""
    mean, power = standings.mean_loss(about), standings.losses.scale.power
    found = {1.0: (mean, train)}
    if fading := fading_parameter(model):
        name, own, direction = fading
        fixed = {key: value for key, value in about.setting.items() if key != name}
        for each, ratio in standings.ratios.items():
            value = each.setting.get(name)
            if value and each.model is about.model and each.setting.keys() == {*fixed, name}:
                held_out = mean * ratio.value ** (1 / power)
                found.setdefault(
                    (value / own) ** direction, (held_out, standings.train_losses[each])
                )
    return np.array([(factor, *found[factor]) for factor in sorted(found) if factor >= 1]).T


def _best_settings(
    on_halves: HeldOutLosses | None, along: Along, curve: AxisCurve | None, sizes: list[int]
) -> pd.DataFrame | None:
    if not (on_halves and curve and along.param):
        return None
    value = along.values[int(np.nanargmin(on_halves.means))]
    if value not in curve.values:
        return None
    best, lowest = [list(curve.values).index(value), curve.best], curve.held_out[curve.best]
    errors = dict(zip(sizes, [np.nanmin(on_halves.errors), lowest], strict=True))
    worse = [curve.held_out[at] > AS_GOOD * lowest for at in best]
    return settings_table(curve.param, curve.values, errors, best, worse)
