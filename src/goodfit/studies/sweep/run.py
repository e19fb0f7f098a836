"""`sweep`: the error along an axis that it picks itself, with the best and simplest settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.core.pipelines import cannot_fit, final_step
from goodfit.core.settings import Setting, short_name
from goodfit.core.splits import Splits, for_rows_kept
from goodfit.core.validate import study_data
from goodfit.engine.given_grid import checked_grid
from goodfit.engine.lab import Lab
from goodfit.engine.ranges import Range, ranges_on, sample_of
from goodfit.engine.run import Grid
from goodfit.engine.sweep import Status, Sweep
from goodfit.families.registry import axes_of, flexibilities
from goodfit.show import words
from goodfit.stats.selection import simplest_within
from goodfit.studies.sweep.axis_curve import AxisCurve
from goodfit.studies.sweep.result import Tuning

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

    `grid` is a dictionary of parameter values, or a list of them, as GridSearchCV takes. Without
    one, the range is chosen from the data and extended while its edge is best. The other
    arguments are those of `diagnose`.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> sweep(DecisionTreeRegressor(), *load_diabetes(return_X_y=True)).simplest
    {'max_depth': 2}
    """
    data, kept = study_data(model, X, y, groups, time, sample_weight)
    with Lab(model, data.copy(), scoring, n_jobs, random_state) as lab:
        splits = lab.splits(for_rows_kept(cv, len(y), kept))
        if grid is None:
            return _along_main_axis(lab, model, splits)
        if not any(settings := checked_grid(model, grid)):
            raise InputError("grid holds no values. Pass grid={'parameter': [values]}.")
        return _tuning(lab, model, settings, splits, _measure(lab, model, settings, splits))


def _along_main_axis(lab: Lab, model: Any, splits: Splits) -> Tuning:
    span = _first_range(lab, model)
    found = _measure(lab, model, span.settings, splits)
    result = _tuning(lab, model, span.settings, splits, found)
    for _ in range(MOST_EXTENSIONS):
        more = span.beyond(result.best[span.name])
        if not more or not result.still_gaining:
            break
        span = span.including(more)
        added = _measure(lab, model, [s for s in span.settings if s[span.name] in more], splits)
        found = added.followed_by(found) if span.values[0] in more else found.followed_by(added)
        result = _tuning(lab, model, span.settings, splits, found)
    return result


def _first_range(lab: Lab, model: Any) -> Range:
    try:
        found = ranges_on(model, sample_of(lab.data))
    except Exception as error:
        raise cannot_fit(model, error) from error
    if not found:
        lab.fit(model)  # if the data is at fault, this says so
        raise InputError(
            f"goodfit knows no axis of {type(final_step(model)).__name__} to sweep. "
            "Pass grid={'parameter': [values]}."
        )
    return found[0]


def _measure(lab: Lab, model: Any, settings: Sequence[Setting], splits: Splits) -> Sweep:
    return lab.measure([Grid(model, settings)], splits, "Sweep", train_for=range(len(settings)))


def _tuning(
    lab: Lab, model: Any, settings: Sequence[Setting], splits: Splits, found: Sweep
) -> Tuning:
    count = len(settings)
    usable = lab.most_usable(found, splits)
    if not usable:
        raise cannot_fit(model, found.first_error(0))
    evidence = lab.evidence(found, splits, usable)
    best = int(np.nanargmin(evidence.means))
    ranks = flexibilities(model, settings)
    simplest = simplest_within(evidence.means, evidence.plain_errors, ranks)
    errors = [evidence.error(each) for each in range(count)]
    frame = pd.DataFrame(list(settings), dtype=object).infer_objects()
    frame["train_error"] = found.table("train")[:, usable].mean(axis=1) ** lab.loss.power
    frame[["error", "low", "high"]] = [(each.value, each.low, each.high) for each in errors]
    frame["rank"] = frame["error"].rank(method="min", na_option="bottom").astype(int)
    frame["status"] = [
        Status(status).name.lower() for status in found.status[:, usable].min(axis=1)
    ]
    frame["cause"] = [found.first_error(each) for each in range(count)]
    curve, along = _curve(lab, model, settings, frame, best, simplest)
    return Tuning(
        dict(settings[best]),
        dict(settings[simplest]),
        evidence.error(best, evidence.optimism(lab.rng("optimism"))),
        not found.refitted.all(),
        next(filter(None, found.reasons), ""),
        _findings(found, frame),
        curve,
        frame,
        splits.method,
        (lab, model, [settings[each] for each in along]),
    )


def _curve(
    lab: Lab, model: Any, settings: Sequence[Setting], frame: pd.DataFrame, best: int, simplest: int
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
        lab.loss.name,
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
        said = f"{words.count(len(failed), 'setting')} failed: {found.first_error(failed[0])}"
        findings.append(Finding("failed_fits", said))
    if unconverged := int((frame["status"] == "unconverged").sum()):
        said = f"The solver stopped before it converged at {words.count(unconverged, 'setting')}."
        findings.append(
            Finding("not_converged", said, advice="Raise max_iter, or scale the inputs.")
        )
    return findings
