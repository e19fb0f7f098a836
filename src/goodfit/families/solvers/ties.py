"""Neighbours at equal distances, between which only scikit-learn's own search can choose."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.neighbors import KDTree

from goodfit.core.data import Array, Inputs, Rows, take
from goodfit.core.pipelines import configured
from goodfit.core.predictions import Probabilities

LANES = 16  # matrix products take rows in groups that divide this, and round leftovers differently
WIDEST_TREE = 15  # columns, past which scikit-learn searches by force


class TieBreaker:
    """Asks scikit-learn about tied rows, since the order of its search decides between them."""

    def __init__(self, model: Any, train: Rows) -> None:
        self.model, self.train = model, train
        self.fitted = cache(self._fitted)
        self.originals = lru_cache(1)(lambda rows: _first_copies(rows.matrix))

    def settle(self, rows: Rows, ks: Array, means: Array, tied: Array) -> None:
        """Correct the (ks, outputs, rows) `means` where (ks, rows) `tied` is true."""
        for place in np.flatnonzero(tied.any(axis=1)):
            mean, k, originals = means[place], int(ks[place]), self.originals(rows)[tied[place]]
            asked = _aligned(np.unique(originals), len(rows))
            with config_context(assume_finite=True):
                mean[:, asked] = self._ask(k, rows, asked).T
            mean[:, tied[place]] = mean[:, originals]

    def _ask(self, k: int, rows: Rows, asked: Array) -> Array:
        model, tree = self.fitted(k >= len(self.train) // 2)
        if tree is not None:
            nearest = tree.query(rows.matrix[asked], k, return_distance=False, sort_results=False)
            return self.values.take(nearest, axis=1).mean(axis=2).T
        model.n_neighbors = k
        said = getattr(model, "predict_proba", model.predict)(take(rows.X, asked))
        return said.reshape(len(asked), -1)

    @cached_property
    def values(self) -> Array:
        return contributions(self.train)

    def _fitted(self, by_force: bool) -> tuple[Any, KDTree | None]:
        """Only the choice of algorithm depends on k, so two fits at most serve every k.

        Where the estimator searches a k-d tree, the same tree is asked without its overhead.
        """
        train, X = self.train, self.train.matrix
        changes = {"n_neighbors": len(train) if by_force else 1}
        model = configured(self.model, changes).fit(train.X, train.y)
        by_tree = model.algorithm == "kd_tree" or (
            model.algorithm == "auto" and X.shape[1] <= WIDEST_TREE and not by_force
        )
        plain = model.weights == "uniform" and model.effective_metric_ in ("euclidean", "manhattan")
        if by_tree and plain and not sparse.issparse(X):
            return model, KDTree(X, model.leaf_size, model.effective_metric_)
        return model, None


class TiedVotes(Probabilities):
    """Settles only the ties that bear on what is asked. Few can change the winning class."""

    def __init__(
        self, means: Array, seen: Array, unclear: Array, settle: Callable[[Array], None]
    ) -> None:
        super().__init__(means.transpose(0, 2, 1), seen)
        self.unclear, self.settle = unclear, settle  # the share of the votes that may move

    def predict(self) -> Array:
        tied = self.unclear > 0
        if len(self.seen) > 1:
            second, first = np.sort(self.values[tied], axis=1)[:, -2:].T
            tied[tied.nonzero()] = first - second <= 2 * self.unclear[tied] + 1e-9
            self._settle(tied)
        return super().predict()

    def proba(self) -> Array:
        self._settle(self.unclear > 0)
        return self.values

    def _settle(self, tied: Array) -> None:
        self.settle(tied)
        self.unclear[tied] = 0


def contributions(train: Rows) -> Array:
    """What each neighbour contributes: (targets or classes, rows)."""
    if train.data.classes is None:
        return train.target.reshape(len(train), -1).T
    return (train.target == train.seen[:, None]).astype(float)


def ties_that_matter(with_next: Array, targets: Array) -> Array:
    """Of (neighbours, rows) ties, those in a run that has several targets or no end in sight."""
    matters = with_next.copy()
    matters[:-2] &= (targets[:-2] != targets[1:-1]).any(axis=tuple(range(2, targets.ndim)))
    for k in range(1, len(matters)):
        matters[k] |= matters[k - 1] & with_next[k]
    for k in reversed(range(len(matters) - 1)):
        matters[k] |= matters[k + 1] & with_next[k]
    return matters


def exchangeable(with_next: Array) -> Array:
    """Of a run of ties that the k-th neighbour cuts, the rows on its shorter side."""
    inside, outside = with_next.astype(np.int32), with_next.astype(np.int32)
    outside[-2] *= len(outside)  # the run may go on past the neighbours that were found
    for k in range(1, len(inside)):
        inside[k] *= inside[k - 1] + 1
    for k in reversed(range(len(outside) - 2)):
        outside[k] *= outside[k + 1] + 1
    return np.minimum(inside, outside)


def _first_copies(X: Inputs) -> Array:
    """For each row, an equal row that can be asked about in its place."""
    originals, whole = np.arange(X.shape[0]), X.shape[0] // LANES * LANES
    if whole and not sparse.issparse(X):
        _, firsts, places = np.unique(X[:whole], axis=0, return_index=True, return_inverse=True)
        originals[:whole] = firsts[places]
    return originals


def _aligned(positions: Array, rows: int) -> Array:
    """A query that rounds, and so breaks ties, as one for all `rows` would."""
    whole = rows // LANES * LANES
    body = positions[positions < whole]
    leftovers = np.arange(whole, rows if len(body) < len(positions) else whole)
    return np.append(np.resize(body, -(-len(body) // LANES) * LANES), leftovers)
