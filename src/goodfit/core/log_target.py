"""A regressor that learns the logarithm of a skewed target."""

from typing import Any, Self

import numpy as np
from scipy.stats import skew
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, TransformerMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from goodfit.core.data import Array

SKEWED = 1.0  # the usual rule of thumb for a high skewness


def is_skewed(target: Array) -> bool:
    """Whether a logarithm would remove most of a long upper tail."""
    if target.ndim > 1 or target.dtype.kind != "f" or target.min() < 0 or not np.ptp(target):
        return False
    before = skew(target)
    return bool(before > SKEWED and abs(skew(Logarithm().fit_transform(target))) < 0.7 * before)


def mean_ratio(target: Array, predictions: Array, weights: Array | None) -> Array:
    """What predictions, along the last axis, must be multiplied by to have the target's mean."""
    means = np.average(predictions, axis=-1, weights=weights)
    return np.average(target, weights=weights) / np.maximum(means, np.finfo(float).tiny)


class Logarithm(TransformerMixin, BaseEstimator):
    """Where there are zeros, a low target is added first. The way back is bounded."""

    def fit(self, y: Array, unused: Any = None) -> Self:
        if y.min() < 0 or not y.any():
            raise ValueError("A logarithm needs targets from 0 up, and some above.")
        self.shift_ = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], 0.1))
        self.highest_ = float(np.log(2 * y.max() + self.shift_))
        return self

    def transform(self, y: Array) -> Array:
        return np.log(y + self.shift_)

    def inverse_transform(self, logs: Array) -> Array:
        return np.maximum(np.exp(np.minimum(logs, self.highest_)) - self.shift_, 0)


class LogTarget(RegressorMixin, MetaEstimatorMixin, BaseEstimator):
    """Fit a regressor to the logarithm of the target, and predict in the target's own units.

    Predictions stay between 0 and about twice the highest training target.

    Parameters
    ----------
    regressor : estimator
        Any regressor. The target must have no negative values.
    unbiased : bool, default=True
        The way back gives about the median, which lies below the mean. If true, predictions are
        scaled so that on the training rows they have the target's mean, as a squared error needs.

    Attributes
    ----------
    regressor_ : estimator
        The fitted regressor, which predicts logarithms.
    factor_ : float
        The scale of the predictions.

    See Also
    --------
    sklearn.compose.TransformedTargetRegressor : Any transform, with no correction.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> LogTarget(LinearRegression()).fit([[0], [1], [3]], [1, 10, 1000]).predict([[2]]).round()
    array([100.])
    """

    def __init__(self, regressor: Any, unbiased: bool = True) -> None:
        self.regressor = regressor
        self.unbiased = unbiased

    def fit(self, X: Any, y: Any, **arguments: Any) -> Self:
        """Fit the regressor, which also gets `arguments`, such as `sample_weight`."""
        y = np.asarray(y, float)
        self.transformer_, self.factor_ = Logarithm().fit(y), 1.0
        self.regressor_ = clone(self.regressor).fit(X, self.transformer_.transform(y), **arguments)
        if self.unbiased:
            self.factor_ = float(mean_ratio(y, self.predict(X), arguments.get("sample_weight")))
        return self

    def predict(self, X: Any) -> Array:
        """Return predictions in the target's own units."""
        check_is_fitted(self)
        return self.factor_ * self.transformer_.inverse_transform(self.regressor_.predict(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags, tags.target_tags.positive_only = get_tags(self.regressor).input_tags, True
        return tags
