"""`sweep`: the error along an axis that it picks itself, with the best and simplest settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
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
from goodfit.show.page import Block, Chart, Code, Page, Section, Table, Text
from goodfit.show.result import Result
from goodfit.show.source import set_params_call
from goodfit.stats.selection import simplest_within
from goodfit.studies.axis_curve import AxisCurve
from goodfit.studies.weights import weights_along, weights_chart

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
) -> "Tuning":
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
    with Lab(model, data, scoring, n_jobs, random_state) as lab:
        splits = lab.splits(for_rows_kept(cv, len(y), kept))
        if grid is not None:
            return _measure(lab, model, checked_grid(model, grid), splits)
        span = _first_range(lab, model)
        result = _measure(lab, model, span.settings, splits)
        for _ in range(MOST_EXTENSIONS):
            more = span.beyond(result.best[span.name])
            if not more or not result.still_gaining:
                break
            span = span.including(more)
            result = _measure(lab, model, span.settings, splits)
        return result


@dataclass(repr=False, eq=False)
class Tuning(Result):
    """`best` and `simplest` are ready for `set_params`."""

    best: dict[str, Any]
    simplest: dict[str, Any]  # the simplest setting within one standard error of the best
    best_error: Estimate  # corrected for having been chosen
    used_path: bool
    reason: str  # why some settings were refitted; empty if a path served them all
    findings: list[Finding]
    curve: AxisCurve  # with several parameters, along the first, the others at their best
    _frame: pd.DataFrame
    _method: str
    _refit: tuple[Lab, Any, Sequence[Setting]] = field(repr=False)

    @property
    def flat(self) -> bool:
        """Whether every setting is within 3% of the best."""
        return self.curve.flat

    @property
    def still_gaining(self) -> bool:
        lowest = np.sort(self.curve.held_out)[:3]
        return bool(lowest[0] < 0.999 * lowest[-1])

    @cached_property
    def weights(self) -> pd.DataFrame | None:
        """For a linear model, its weights at each value of the curve; otherwise None."""
        weights = weights_along(*self._refit)
        index = pd.Index(list(self.curve.values), name=self.curve.param, tupleize_cols=False)
        return None if weights is None else weights.set_axis(index)

    def to_frame(self) -> pd.DataFrame:
        """One row per setting: its errors, its rank, and its status with any failure's cause."""
        return self._frame.copy()

    def chart(self) -> Chart:
        return self.curve.chart()

    def page(self, pictures: bool = True) -> Page:
        curve = self.curve
        rows = [
            (
                curve.label(at) + "".join(f" ({name})" for name in names),
                words.number(curve.train[at]),
                words.number(curve.held_out[at]),
                f"{words.number(curve.low[at])} to {words.number(curve.high[at])}",
            )
            for at in range(len(curve.values))
            if (names := [n for n in ("own", "best", "simplest") if getattr(curve, n) == at])
        ]
        how = (
            "A fast path served every setting." if not self.reason else f"Refitted: {self.reason}."
        )
        summary: list[Block] = [
            Table((curve.loss, "training", "new rows", "95% interval"), rows),
            Code(set_params_call("model", self.simplest)),
            curve.chart(in_terminal=True),
        ]
        if pictures and self.weights is not None:
            summary.append(weights_chart(self.weights, curve))
        notes: list[Block] = [words.notice(finding) for finding in self.findings]
        method = Section("Method", [*notes, Text(f"Measured by {self._method}. {how}", muted=True)])
        return Page("SWEEP", f"{curve.conclusion}.", summary=summary, sections=[method])

    def _fields(self) -> Mapping[str, Any]:
        names = ("best", "simplest", "best_error", "flat", "used_path", "reason", "findings")
        return {name: getattr(self, name) for name in names} | {
            "loss": self.curve.loss,
            "settings": self._frame.to_dict("records"),
        }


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


def _measure(lab: Lab, model: Any, settings: Sequence[Setting], splits: Splits) -> Tuning:
    if not any(settings):
        raise InputError("grid holds no values. Pass grid={'parameter': [values]}.")
    count = len(settings)
    found = lab.measure([Grid(model, settings)], splits, "Sweep", train_for=range(count))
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
