"""An assertion for a project's own tests."""

from typing import Any

from goodfit.core.verdict import Verdict
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.run import diagnose

__all__ = ["assert_good_fit"]


def assert_good_fit(model: Any, X: Any, y: Any, **options: Any) -> Diagnosis:
    """Diagnose `model`, and fail unless the verdict is "good" and no finding is serious.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. It is never changed.
    X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
        The inputs.
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
        The target.
    **options
        Any other argument of `diagnose`.

    Returns
    -------
    Diagnosis
        The report, for further assertions.

    Raises
    ------
    AssertionError
        With the report as its message.

    See Also
    --------
    goodfit.diagnose : Gives the report without failing.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> print(assert_good_fit(Ridge(0.1), *load_diabetes(return_X_y=True), rivals=False).verdict)
    good
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    report = diagnose(model, X, y, **options)
    if report.verdict is not Verdict.GOOD or any(each.serious for each in report.findings):
        raise AssertionError(f"{report.verdict}: {report.headline}\n\n{report}")
    return report
