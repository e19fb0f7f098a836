"""`sweep`: the error along an axis that it picks itself, with the best and simplest settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.core.pipelines import cannot_fit, final_step
from goodfit.core.settings import Setting, short_name
from goodfit.engine.evaluator import Evaluator, fit_on_all
from goodfit.engine.given_grid import checked_grid
from goodfit.engine.probing import probed_ranges
from goodfit.engine.ranges import Range, ranges_on, sample_of
from goodfit.engine.run import Grid
from goodfit.engine.sweep import Status, Sweep
from goodfit.families.registry import axes_of, flexibilities
from goodfit.show import words
from goodfit.stats.selection import simplest_within
from goodfit.studies.effort import later, validation_for
from goodfit.studies.sweep.axis_curve import AxisCurve
from goodfit.studies.sweep.result import Tuning
from goodfit.studies.sweep.weights import refitted_weights

MOST_EXTENSIONS = 3


def sweep(
    model: Any,
    X: Any,
    y: Any,
    grid: Any = None,
    *,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Tuning:
    """Measure `model` along its most telling axis, or over `grid`.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. It is never changed.
    X, y : array-like
        The inputs and the target, as `diagnose` takes them.
    grid : dict or list of dict, optional
        Values to try, as GridSearchCV takes them. Without it, the range is chosen from the data
        and extended while its edge is best.
    scoring, cv, groups, time, sample_weight, n_jobs, random_state : optional
        As in `diagnose`.

    Returns
    -------
    Tuning
        The errors along the axis, and the `best` and `simplest` settings.

    See Also
    --------
    diagnose : Tries every axis and other models too, and gives a verdict.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> sweep(DecisionTreeRegressor(), *load_diabetes(return_X_y=True)).simplest
    {'max_depth': 2}
    """
    per_row = (groups, time, sample_weight)
    validation = validation_for(model, X, y, per_row, scoring, cv, random_state, halves=False)
    with Evaluator(validation, n_jobs) as evaluator:
        if grid is None:
            return _along_main_axis(evaluator, model)
        if not any(settings := checked_grid(model, grid)):
            raise InputError("grid holds no values. Pass grid={'parameter': [values]}.")
        return _tuning(evaluator, model, settings, _measure(evaluator, model, settings))


def _along_main_axis(evaluator: Evaluator, model: Any) -> Tuning:
    span = _first_range(evaluator.data, model)
    found = _measure(evaluator, model, span.settings)
    result = _tuning(evaluator, model, span.settings, found)
    for _ in range(MOST_EXTENSIONS):
        more = span.beyond(result.best[span.name])
        if not more or not result.still_gaining:
            break
        span = span.including(more)
        added = _measure(evaluator, model, [s for s in span.settings if s[span.name] in more])
        found = added.followed_by(found) if span.values[0] in more else found.followed_by(added)
        result = _tuning(evaluator, model, span.settings, found)
    return result


def _first_range(data: Data, model: Any) -> Range:
    try:
        found = ranges_on(model, sample_of(data)) or probed_ranges(model, sample_of(data))
    except Exception as error:
        raise cannot_fit(model, error) from error
    if not found:
        fit_on_all(model, data, 0)  # if the data is at fault, this says so
        raise InputError(
            f"goodfit knows no axis of {type(final_step(model)).__name__} to sweep. "
            "Pass grid={'parameter': [values]}."
        )
    return found[0]


def _measure(evaluator: Evaluator, model: Any, settings: Sequence[Setting]) -> Sweep:
    return evaluator.measure([Grid(model, settings)], train_for=range(len(settings)))


def _tuning(evaluator: Evaluator, model: Any, settings: Sequence[Setting], found: Sweep) -> Tuning:
    validation, count, usable = evaluator.validation, len(settings), found.most_usable()
    if not (evidence := evaluator.pool(found, usable)):
        raise cannot_fit(model, found.first_error(0))
    best = int(np.nanargmin(evidence.means))
    ranks = flexibilities(model, settings)
    simplest = simplest_within(evidence.means, evidence.plain_errors, ranks)
    errors = [evidence.error(each) for each in range(count)]
    frame = pd.DataFrame(list(settings), dtype=object).infer_objects()
    frame["train_error"] = found.table("train")[:, usable].mean(axis=1) ** validation.loss.power
    frame[["error", "low", "high"]] = [(each.value, each.low, each.high) for each in errors]
    frame["rank"] = frame["error"].rank(method="min", na_option="bottom").astype(int)
    frame["status"] = [
        Status(status).name.lower() for status in found.status[:, usable].min(axis=1)
    ]
    frame["cause"] = [found.first_error(each) for each in range(count)]
    curve, along = _curve(validation.loss.name, model, settings, frame, best, simplest)
    return Tuning(
        dict(settings[best]),
        dict(settings[simplest]),
        evidence.error(best, evidence.optimism(validation.rng("optimism"))),
        not found.refitted.all(),
        next(filter(None, found.reasons), ""),
        _findings(found, frame),
        curve,
        frame,
        validation.splits.method,
        later(evaluator, refitted_weights, model, [settings[each] for each in along]),
    )


def _curve(
    loss: str,
    model: Any,
    settings: Sequence[Setting],
    frame: pd.DataFrame,
    best: int,
    simplest: int,
) -> tuple[AxisCurve, list[int]]:
    axes, chosen = axes_of(model), settings[best] or next(filter(None, settings))
    varied = [name for name in chosen if any(s.get(name) is not chosen[name] for s in settings)]
    name = next((name for name in axes if name in varied), (varied or list(chosen))[0])
    along = [
        place
        for place, setting in enumerate(settings)
        if place == best
        or (
            setting.keys() == chosen.keys()
            and all(setting[k] is chosen[k] for k in chosen if k != name)
        )
    ]
    own = model.get_params().get(name)
    values = {place: settings[place].get(name, own) for place in along}
    if name in axes:
        along.sort(key=lambda place: axes[name].flexibility(values[place]))
    train, error, low, high = frame.loc[along, ["train_error", "error", "low", "high"]].to_numpy().T
    curve = AxisCurve(
        short_name(name),
        [values[place] for place in along],
        loss,
        train,
        error,
        low,
        high,
        along.index(best),
        along.index(simplest if simplest in along else best),
        next((at for at, place in enumerate(along) if np.array_equal(values[place], own)), None),
        ordered=name in axes,
    )
    return curve, along


def _findings(found: Sweep, frame: pd.DataFrame) -> list[Finding]:
    findings = []
    failed: Array = np.flatnonzero(frame["status"] == "failed")
    if len(failed):
        text = f"{words.count(len(failed), 'setting')} failed: {found.first_error(failed[0])}"
        findings.append(Finding("failed_fits", text))
    if unconverged := int((frame["status"] == "unconverged").sum()):
        text = f"The solver stopped before it converged at {words.count(unconverged, 'setting')}."
        findings.append(
            Finding("not_converged", text, advice="Raise max_iter, or scale the inputs.")
        )
    return findings
