"""The result of a diagnosis."""

from collections.abc import Mapping
from typing import Any

from goodfit.diagnosis.page.layout import describe
from goodfit.diagnosis.page.remedies import remedies_chart
from goodfit.diagnosis.summary import Remedy, Summary
from goodfit.show.page import Chart, Page
from goodfit.show.result import Result

_NOT_STORED = (
    "forecast",
    "bias_variance",
    "best_code",
    "unit",
    "pictures",
    "_predictions",
    "_best_estimator",
)


class Diagnosis(Summary, Result):
    """The verdict on a model, the remedies that were tried, and the best model found.

    A diagnosis is a finished value: printing, plotting or saving it fits nothing.

    Attributes
    ----------
    verdict : Verdict
        The answer. `leaning` and `rows_needed` go with "inconclusive".
    headline : str
        The answer as a sentence.
    error, best_error : Estimate
        The model's and the best estimator's mean `loss` on new rows. With test rows, on those.
    train_error : float
        The model's mean loss on its training rows.
    baseline_error : float
        The mean loss of always predicting the mean, or the share of each class.
    measures : dict
        RMSE and R², or accuracy and AUC, for the "training" rows, "new" rows and the "best" model.
    remedies : list of Remedy
        The best of all that was tried, best first, each with its `gain`, `estimator` and `code`.
    winner, fix, quick_fix : Remedy or None
        The best of all; the best of the model's own kind; the best that only sets parameters.
    best_single : Remedy or None
        The winner, or if that is a blend, the best remedy that is one model.
    best_estimator : estimator
        The winner, or else a copy of the model, fitted on all but the test rows.
    findings : list of Finding
        Leaks and whatever else was noticed, the serious ones first.
    segments : list of Segment
        Rules of one or two columns under which the model errs clearly more, worst first.
    predictions : pandas.DataFrame
        The held-out predictions of the "model" and the "best" remedy, by position in `X`.
    tuning : Tuning or None
        For a fitted search, its `best_score` and an `honest_score` that allows for the choice.
    forecast : Forecast or None
        What more rows would do.
    bias_variance : BiasVariance or None
        The parts of the error.

    See Also
    --------
    diagnose : Makes one.

    Examples
    --------
    >>> import goodfit
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> report = goodfit.diagnose(Ridge(30), *load_diabetes(return_X_y=True), rivals=False)
    >>> report.has("underfit"), report.best_error < report.error
    (True, True)
    """

    def page(self, pictures: bool = True) -> Page:
        return describe(self, pictures)

    def chart(self) -> Chart:
        return self.curve.chart(self.unit) if self.curve else remedies_chart(self)

    def __repr__(self) -> str:
        return f"<Diagnosis {self.verdict}: {self.headline}>"

    def _fields(self) -> Mapping[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _NOT_STORED} | {
            "remedies": [_stored(remedy) for remedy in self.remedies],
            "fix": self.fix and _stored(self.fix),
            "winner": self.winner and _stored(self.winner),
            "best_single": self.best_single and _stored(self.best_single),
            "best_estimator": self.best_code,
        }


def _stored(remedy: Remedy) -> dict[str, Any]:
    return {name: getattr(remedy, name) for name in ("description", "gain", "code", "cures")}
