"""Support vector machines for several values of C, from one kernel matrix."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR

from goodfit.core.data import Array, Inputs, Rows, dense
from goodfit.core.pipelines import configured
from goodfit.core.predictions import Margins, PredictionBlock, Values
from goodfit.core.settings import Setting
from goodfit.families.base import Blocks, Declined, Path, Predictor, in_blocks, is_positive

MOST_ROWS = 6_500  # whose kernel matrix takes 340 MB


class KernelPath(Path):
    types = (SVC, SVR)
    varies = ("C",)

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_positive(params["C"]):
            return "C is not a positive, finite number"
        if params["kernel"] not in ("rbf", "linear", "poly", "sigmoid"):
            return "the kernel is the user's own"
        if params.get("probability") is True or params.get("break_ties"):
            return "probabilities and broken ties need the estimator's own predictions"
        if params.get("decision_function_shape", "ovr") != "ovr":
            return "the decision function is by pairs of classes"
        return None

    def fit(self, train: Rows) -> Predictor:
        if len(train) > MOST_ROWS:
            raise Declined(f"the kernel of over {MOST_ROWS:,} rows would take too much memory")
        if train.weights is not None and not train.weights.all():
            raise Declined(
                "the solver drops rows of no weight, which a shared kernel cannot follow"
            )
        X, gamma = train.matrix, self._gamma(train.matrix)
        kernel = np.empty((len(train), len(train)))
        for part in in_blocks(np.arange(len(train)), len(train)):
            kernel[part[0] : part[-1] + 1] = self._kernel(X[part], X, gamma)
        model, coef, intercept = configured(self.model, {"kernel": "precomputed"}), [], []
        for setting in self.settings:
            model.C = setting["C"]
            with config_context(assume_finite=True):
                model.fit(kernel, train.y, sample_weight=train.weights)
            coef.append(_by_pair(model, len(train)))
            intercept.append(model.intercept_)
        weights, offsets = np.array(coef), np.array(intercept)[..., None]

        def predict(rows: Rows) -> Blocks:
            for positions in in_blocks(np.arange(len(coef)), len(rows) * weights.shape[1]):
                flat = np.concatenate(weights[positions])
                if rows is train:
                    sums = flat @ kernel.T
                else:
                    used = np.flatnonzero(flat.any(axis=0) | (np.arange(len(train)) == 0))
                    parts = in_blocks(np.arange(len(rows)), len(used))
                    kernels = (self._kernel(rows.matrix[part], X[used], gamma) for part in parts)
                    sums = np.hstack([flat[:, used] @ each.T for each in kernels])
                margins = sums.reshape(len(positions), -1, len(rows)) + offsets[positions]
                yield positions, _block(margins, train)

        return predict

    def _gamma(self, X: Inputs) -> float:
        if self.model.gamma == "scale":
            return scaled_gamma(X)
        return 1 / X.shape[1] if self.model.gamma == "auto" else self.model.gamma

    def _kernel(self, left: Inputs, right: Inputs, gamma: float) -> Array:
        params = {"gamma": gamma, "degree": self.model.degree, "coef0": self.model.coef0}
        with config_context(assume_finite=True, skip_parameter_validation=True):
            kernel = pairwise_kernels(left, right, self.model.kernel, filter_params=True, **params)
        if not np.isfinite(kernel.sum()):
            raise Declined("the kernel overflows")
        return dense(kernel)


def scaled_gamma(X: Inputs) -> float:
    """What gamma="scale" stands for."""
    variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
    return 1 / (X.shape[1] * variance) if variance else 1.0


def _by_pair(model: Any, rows: int) -> Array:
    """The weight of each training row in the margin of each pair of classes."""
    if len(model.intercept_) == 1:
        return np.bincount(model.support_, model.dual_coef_[0], rows)[None]
    ends = np.append(0, model.n_support_.cumsum())
    weights = np.zeros((len(model.intercept_), rows))
    for pair, (low, high) in zip(weights, combinations(range(len(ends) - 1), 2), strict=True):
        for own, row in ((low, high - 1), (high, low)):
            vectors = slice(ends[own], ends[own + 1])
            pair[model.support_[vectors]] = model.dual_coef_[row, vectors]
    return weights


class _Duels(Margins):
    """Each pair of classes casts a vote. Confidence only shades the decision function."""

    def predict(self) -> Array:
        return self.seen[self.values.round().argmax(axis=-1)]


def _block(margins: Array, train: Rows) -> PredictionBlock:
    if train.data.classes is None:
        return Values(margins[:, 0])
    if len(train.seen) == 2:
        return Margins(margins[:, 0], train.seen, logistic=False)
    first, second = np.eye(len(train.seen))[np.array(np.triu_indices(len(train.seen), 1))]
    by_row = margins.transpose(0, 2, 1)
    confidence = by_row @ (first - second)
    votes = (by_row > 0) @ (first - second) + second.sum(axis=0)
    return _Duels(votes + confidence / (3 * (np.abs(confidence) + 1)), train.seen, logistic=False)
