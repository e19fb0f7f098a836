"""The result of a diagnosis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from goodfit.core.estimate import Estimate
from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.page import describe, remedies_chart
from goodfit.diagnosis.remedy import Remedy
from goodfit.diagnosis.subject import Subject
from goodfit.show.page import Chart, Page
from goodfit.show.result import Result
from goodfit.studies.sweep.axis_curve import AxisCurve

if TYPE_CHECKING:
    from goodfit.studies.bias_variance.result import BiasVariance
    from goodfit.studies.forecast.result import Forecast


@dataclass(repr=False, eq=False)
class Diagnosis(Result):
    """Errors are in the units of `loss`. With test rows, `error` and `best_error` are theirs."""

    verdict: Verdict
    headline: str
    model: str
    loss: str
    rows: int
    method: str
    error: Estimate
    train_error: float
    validation_error: Estimate  # from the splits, whether or not there are test rows
    shuffled_error: Estimate | None  # where the checks found that shuffling flatters
    best_error: Estimate
    remedies: list[Remedy]
    fix: Remedy | None  # the best change within the model's own kind, if one gains
    winner: Remedy | None  # what `best_estimator` is, if not the model as it was
    findings: list[Finding]
    measures: dict[str, dict[str, float]]  # RMSE and R², or accuracy and AUC, by kind of rows
    leaning: Verdict | None  # for an inconclusive verdict
    rows_needed: int | None
    skipped: list[str]  # what a time budget left untried
    not_checked: dict[str, str]  # checks that did not apply or failed, and why
    curve: AxisCurve | None
    subject: Subject = field(repr=False)

    @property
    def best_estimator(self) -> Any:
        """Fitted on all but the test rows. After a sampled or timed diagnosis, on first use."""
        return self.subject.best_estimator

    @property
    def quick_fix(self) -> Remedy | None:
        """The best remedy that only sets parameters, if it gains half as much as `fix` or more."""
        enough = self.fix.gain.value / 2 if self.fix else np.inf
        if self.fix and self.fix.setting:
            return self.fix
        return next((each for each in self.remedies if each.setting and each.gain >= enough), None)

    @cached_property
    def forecast(self) -> "Forecast":
        """What four times the rows would do for the model as it is."""
        return self.subject.forecast()

    @cached_property
    def bias_variance(self) -> "BiasVariance":
        return self.subject.bias_variance()

    def has(self, kind: str) -> bool:
        """Whether `kind` is the verdict or the kind of a finding."""
        return kind == self.verdict or any(finding.kind == kind for finding in self.findings)

    def page(self, pictures: bool = True) -> Page:
        return describe(self, pictures)

    def chart(self) -> Chart:
        return self.curve.chart() if self.curve else remedies_chart(self)

    def __repr__(self) -> str:
        return f"<Diagnosis {self.verdict}: {self.headline}>"

    def _fields(self) -> Mapping[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name in _STORED}
        return plain | {
            "remedies": [_stored(remedy) for remedy in self.remedies],
            "fix": self.fix and _stored(self.fix),
            "winner": self.winner and _stored(self.winner),
            "best_estimator": self.subject.source,
        }


_STORED = set(Diagnosis.__dataclass_fields__) - {"subject"}


def _stored(remedy: Remedy) -> dict[str, Any]:
    return {name: getattr(remedy, name) for name in ("description", "gain", "code", "cures")}
