"""Features on which a linear model becomes a smooth kernel model."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from goodfit.core.data import Array

WEIGHING_ROWS = 2_000
SQUASHED_AT = 4  # standard deviations, which no scaled value passes


class KernelFeatures(TransformerMixin, BaseEstimator):
    """Nyström features of a Matérn kernel whose columns are weighted by their importance.

    A plain kernel counts every column alike, so idle ones blur it. Here a few extra trees weigh
    the columns first. Inputs are scaled and squashed, so the features stay bounded.

    Parameters
    ----------
    landmarks : int, default=300
        How many training rows the kernel is measured against, at most.
    length : float, default=2.0
        The kernel's length scale, in root mean square distances from the centre.
    random_state : int, default=0
        Seeds the trees and the choice of landmarks.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        Each scaled column's weight in the distance.

    See Also
    --------
    Splines : Smooth features of one column at a time.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> int(KernelFeatures(50).fit(X, np.sin(X[:, 1])).weights_.argmax())
    1
    """

    def __init__(self, landmarks: int = 300, length: float = 2.0, random_state: int = 0) -> None:
        self.landmarks = landmarks
        self.length = length
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Weigh the columns by how well they predict `y`, and pick the landmarks."""
        X, y = validate_data(self, X, y, dtype=float, multi_output=True)
        self.mean_, self.scale_ = X.mean(axis=0), np.where(np.ptp(X, axis=0), X.std(axis=0), 1)
        rows = np.random.default_rng(self.random_state).permutation(len(X))[:WEIGHING_ROWS]
        kind = ExtraTreesRegressor if y.dtype.kind == "f" else ExtraTreesClassifier
        forest = kind(
            10,
            max_leaf_nodes=40,
            min_samples_leaf=5,
            max_features=min(X.shape[1], 30),
            random_state=self.random_state,
        )
        importances = forest.fit(X[rows], y[rows]).feature_importances_ + 1e-9
        self.weights_ = np.sqrt(importances / importances.sum())
        self.points_ = np.unique(self._scaled(X[rows[: self.landmarks]]), axis=0)
        among = self._kernel(self.points_) + 1e-6 * np.eye(len(self.points_))
        self.whitener_ = linalg.lapack.dtrtri(linalg.cholesky(among))[0]
        return self

    def transform(self, X: Any) -> Array:
        """Return one feature for each landmark."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        features = np.empty((len(X), len(self.points_)))
        for rows in gen_batches(len(X), 2_000):  # so that a long table is never held twice
            np.matmul(self._kernel(self._scaled(X[rows])), self.whitener_, out=features[rows])
        return features

    def _scaled(self, X: Array) -> Array:
        z = (X - self.mean_) / self.scale_
        return z / np.hypot(1, z / SQUASHED_AT) * self.weights_ / self.length

    def _kernel(self, points: Array) -> Array:
        squares = np.vecdot(points, points)[:, None] - 2 * points @ self.points_.T
        squares += np.vecdot(self.points_, self.points_)
        distances = np.sqrt(3 * np.maximum(squares, 0))
        return (1 + distances) * np.exp(-distances)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
