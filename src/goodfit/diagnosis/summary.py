"""All that a finished diagnosis holds. It has no way to fit a model, and none of the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from goodfit.analysis.segments import Segment
from goodfit.core.deferred import Deferred
from goodfit.core.estimate import Estimate
from goodfit.core.finding import Finding
from goodfit.core.settings import Setting
from goodfit.core.verdict import Verdict
from goodfit.show.display_unit import DisplayUnit
from goodfit.show.page import Block, Chart, Mark, Matrix
from goodfit.show.words import count, number
from goodfit.studies.bias_variance.result import BiasVariance
from goodfit.studies.forecast.result import Forecast
from goodfit.studies.sweep.axis_curve import AxisCurve


@dataclass(frozen=True, eq=False)
class Remedy:
    """`code` expects the diagnosed model in a variable `model`, and leaves the remedy there."""

    description: str
    estimator: Any = field(repr=False)  # unfitted
    gain: Estimate  # the share of the error that it removes; negative if it adds to the error
    code: str = field(repr=False)
    cures: str  # "variance", "bias", or "" for another kind of model
    setting: Setting | None = field(repr=False)  # if `set_params` is all it takes
    change: str = field(repr=False)  # the description, as it follows "with"
    group: str = field(repr=False)  # a page lists only the best remedy of each


@dataclass(frozen=True)
class Tuning:
    """A fitted search's own score, and one that allows for its choice. Higher is better."""

    metric: str
    settings: int
    best_score: float
    honest_score: float
    upper_bound: bool  # part of the choice could not be allowed for
    overfit: bool  # the difference matters

    def __str__(self) -> str:
        return (
            f"The search's best {self.metric} among {count(self.settings, 'setting')} is "
            f"{number(self.best_score)}. Allowing for the choice, expect "
            f"{'at most' if self.upper_bound else 'about'} {number(self.honest_score)}."
        )


@dataclass(frozen=True)
class Pictures:
    of_fit: Sequence[Block] = ()
    frame: Chart | None = None  # in which to draw `along_axis`, unless those are matrices
    along_axis: Sequence[Sequence[Mark] | Matrix] = ()  # the fit at each value of the curve
    of_weights: Sequence[Chart] = ()
    of_classes: Sequence[Block] = ()
    of_shapes: Sequence[Block] = ()
    of_rival: Sequence[Block] = ()


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    verdict: Verdict
    headline: str
    model: str
    loss: str
    loss_reason: str  # why, if the loss follows the model's own objective
    score: str  # the measure that is one minus the loss, if people know it by that
    rows: int
    method: str
    error: Estimate
    train_error: float
    validation_error: Estimate
    shuffled_error: Estimate | None
    best_error: Estimate
    baseline_error: float  # of a constant; NaN if the loss cannot score one
    remedies: list[Remedy]
    fix: Remedy | None
    winner: Remedy | None
    best_single: Remedy | None
    findings: list[Finding]
    measures: dict[str, dict[str, float]]
    leaning: Verdict | None
    rows_needed: int | None
    skipped: list[str]
    not_checked: dict[str, str]
    curve: AxisCurve | None
    forecast: Forecast | None
    bias_variance: BiasVariance | None
    best_code: str  # builds the best estimator from nothing
    unit: DisplayUnit
    pictures: Pictures
    segments: list[Segment]
    tuning: Tuning | None
    _predictions: pd.DataFrame
    _best_estimator: Deferred[Any]
    could_not_check: Sequence[str] = ()  # those of `not_checked` that do apply

    @property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions of the model and of the best remedy, by position in `X`."""
        return self._predictions.copy()

    @property
    def best_estimator(self) -> Any:
        """The winner, or else a copy of the model, fitted on all but the test rows."""
        return self._best_estimator.get()

    @property
    def quick_fix(self) -> Remedy | None:
        """The best remedy that only sets parameters, if it gains half as much as `fix` or more."""
        if self.fix is None or self.fix.setting:
            return self.fix
        enough = self.fix.gain.value / 2
        return next((each for each in self.remedies if each.setting and each.gain >= enough), None)

    @property
    def has_test_rows(self) -> bool:
        return self.error != self.validation_error

    def may_have(self, kind: str) -> bool:
        """As `has`, or the check for `kind` failed or lacked rows."""
        return self.has(kind) or kind in self.could_not_check

    def has(self, kind: str) -> bool:
        """Whether `kind` is the verdict or the kind of a finding."""
        return kind == self.verdict or any(finding.kind == kind for finding in self.findings)
