"""Smooth features for the columns that can bend, which let a linear model follow curves."""

from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from goodfit.core.data import Array


class Splines(TransformerMixin, BaseEstimator):
    """Cubic B-splines with knots at quantiles, constant beyond the range seen in training.

    Unlike scikit-learn's SplineTransformer it suits encoded tables: a column with few distinct
    values, such as a flag, is only scaled to lie between 0 and 1.
    """

    def __init__(self, knots: int = 4) -> None:
        self.knots = knots

    @staticmethod
    def curved(X: Array) -> Array:
        """Which columns have enough distinct values for a curve."""
        return (np.diff(np.sort(X[:: len(X) // 2000 + 1], axis=0), axis=0) != 0).sum(axis=0) >= 5

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=float)
        self.curved_ = self.curved(X)
        self.low_, self.high_ = X.min(axis=0), X.max(axis=0)
        shares = np.linspace(0, 1, self.knots)
        self.knots_ = np.quantile(self._unit(X)[:, self.curved_], shares, axis=0).T
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        X = self._unit(validate_data(self, X, dtype=float, reset=False))
        features = [X[:, ~self.curved_]]
        for column, knots in zip(X[:, self.curved_].T, self.knots_, strict=True):
            inner = np.unique(knots)
            step = 1 / (len(inner) - 1)
            padded = np.r_[step * np.arange(-3, 0), inner, 1 + step * np.arange(1, 4)]
            features.append(BSpline(padded, np.eye(len(inner) + 2), 3)(column))
        return np.hstack(features)

    def _unit(self, X: Array) -> Array:
        spread = np.where(self.high_ > self.low_, self.high_ - self.low_, 1)
        return np.clip((X - self.low_) / spread, 0, 1)
