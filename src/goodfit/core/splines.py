"""Smooth features for the columns that can bend, which let a linear model follow curves."""

from operator import call
from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from goodfit.core.data import Array


class Splines(TransformerMixin, BaseEstimator):
    """Cubic B-splines with knots at quantiles, constant beyond the range seen in training.

    Unlike scikit-learn's SplineTransformer it suits encoded tables: a column with few distinct
    values, such as a flag, is only scaled to lie between 0 and 1.

    Parameters
    ----------
    knots : int, default=4
        How many knots each curved column gets, counting its two ends.

    See Also
    --------
    PolynomialRegression : Powers and products of the columns.

    Examples
    --------
    >>> Splines().fit_transform(np.arange(20.0)[:, None]).shape
    (20, 6)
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
        places = np.zeros((self.knots, X.shape[1]))
        places[:, self.curved_] = np.quantile(X[:, self.curved_], shares, axis=0)
        self.knots_ = self._unit(places)[:, self.curved_].T
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        splines = [_basis(np.unique(knots)) for knots in self.knots_]
        width = np.count_nonzero(~self.curved_) + sum(len(spline.c) for spline in splines)
        features = np.empty((len(X), width))
        for rows in gen_batches(len(X), 5_000):  # so that a long table is never held twice
            unit = self._unit(X[rows])
            curves = map(call, splines, unit[:, self.curved_].T)
            np.concatenate([unit[:, ~self.curved_], *curves], axis=1, out=features[rows])
        return features

    def _unit(self, X: Array) -> Array:
        spread = np.where(self.high_ > self.low_, self.high_ - self.low_, 1)
        return np.clip((X - self.low_) / spread, 0, 1)


def _basis(knots: Array) -> BSpline:
    step = 1 / (len(knots) - 1)
    padded = np.r_[step * np.arange(-3, 0), knots, 1 + step * np.arange(1, 4)]
    return BSpline(padded, np.eye(len(knots) + 2), 3)
