"""Smooth features for the columns that can bend, which let a linear model follow curves."""

from itertools import pairwise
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
        knots, plain = [np.unique(each) for each in self.knots_], X[:, ~self.curved_]
        ends = np.cumsum([plain.shape[1], *(len(inner) + 2 for inner in knots)])
        features = np.empty((len(X), ends[-1]))
        features[:, : ends[0]] = plain
        places = zip(np.flatnonzero(self.curved_), knots, pairwise(ends), strict=True)
        for column, inner, (start, stop) in places:
            step = 1 / (len(inner) - 1)
            padded = np.r_[step * np.arange(-3, 0), inner, 1 + step * np.arange(1, 4)]
            features[:, start:stop] = BSpline(padded, np.eye(stop - start), 3)(X[:, column])
        return features

    def _unit(self, X: Array) -> Array:
        unit = X - self.low_
        unit /= np.where(self.high_ > self.low_, self.high_ - self.low_, 1)
        return unit.clip(0, 1, out=unit)
