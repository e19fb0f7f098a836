"""Wild values in a column, and a step that keeps them from a model."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from goodfit.core.data import Array

WILD_GAP = 10  # times the range of the usual values; a long tail seldom leaves such a gap
MOST_WILD = 0.05  # of a column's values, on each side
MARGIN = 0.25  # of the range, so that a trend can go on a little past the training rows


def usual_range(X: Array) -> tuple[Array, Array]:
    """Each column's lowest and highest value, apart from a few that lie far from all others."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    for column in _long_tailed(X, low, high):
        values = np.sort(X[~np.isnan(X[:, column]), column])
        low[column], high[column] = -_last_usual(-values[::-1]), _last_usual(values)
    return low, high


def _long_tailed(X: Array, low: Array, high: Array) -> Array:
    """The columns that reach far past the middle of a sample, so that only those are sorted."""
    sample = np.sort(X[:: len(X) // 1000 + 1], axis=0)  # gaps come last
    known, columns = np.count_nonzero(~np.isnan(sample), axis=0), np.arange(X.shape[1])
    middle = sample[known * 9 // 10 - 1, columns] - sample[known // 10, columns]
    return np.flatnonzero((middle > 0) & (high - low > WILD_GAP * middle))


def _last_usual(ascending: Array) -> float:
    few = max(int(MOST_WILD * len(ascending)), 1)
    tail = ascending[-few - 1 :]
    wild = np.diff(tail) > WILD_GAP * (tail[:-1] - ascending[few])
    return float(tail[wild.argmax()] if wild.any() else tail[-1])


class Clip(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Hold each column near the range that it had in training, and fill its gaps.

    A linear or polynomial model follows one wild value without limit. After this step it cannot.
    The range leaves out the few training values that lie ten ranges from all others, such as a
    -999 that stands for a gap, and is widened by a quarter on each side.

    Attributes
    ----------
    low_, high_ : ndarray of shape (n_features,)
        The bounds of each column.
    fill_ : ndarray of shape (n_features,)
        The mean of each clipped column, which takes the place of a missing value.

    See Also
    --------
    TableEncoder : Turns text and dates into numbers first.

    Examples
    --------
    >>> Clip().fit([[0.0], [2.0], [4.0]]).transform([[3.0], [900.0], [np.nan]]).ravel().tolist()
    [3.0, 5.0, 2.0]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the bounds from `X`; `y` is ignored."""
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        low, high = np.nan_to_num(usual_range(X))
        self.low_, self.high_ = low - MARGIN * (high - low), high + MARGIN * (high - low)
        known = ~np.isnan(X)
        totals = np.clip(X, self.low_, self.high_).sum(axis=0, where=known)
        self.fill_ = totals / np.maximum(known.sum(axis=0), 1)
        return self

    def transform(self, X: Any) -> Array:
        """Return `X` within the bounds, without gaps."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, ensure_all_finite=False, reset=False)
        clipped = np.clip(X, self.low_, self.high_)
        np.copyto(clipped, self.fill_, where=np.isnan(clipped))
        return clipped

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
