"""Support vector machines for several values of C and gamma, from one matrix of products."""

import warnings
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.svm import SVC, SVR

from goodfit.core.data import Array, Inputs, Rows, dense
from goodfit.core.pipelines import configured
from goodfit.core.predictions import Margins, PredictionBlock, Values
from goodfit.core.settings import Setting
from goodfit.families.base import (
    Blocks,
    Declined,
    Path,
    Predictor,
    in_blocks,
    is_positive,
)

MOST_ROWS = 6_500  # whose kernel matrix takes 340 MB
SAMPLE_ROWS = 150


class KernelPath(Path):
    types = (SVC, SVR)
    varies = ("C", "gamma")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_positive(params["C"]):
            return "C is not a positive, finite number"
        if params["gamma"] not in ("scale", "auto") and not is_positive(params["gamma"]):
            return "gamma is not a positive, finite number"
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
        # The solver takes the rows class by class. In that order it reads the kernel in runs.
        labels = np.zeros(len(train)) if train.data.classes is None else train.target
        order, gammas = np.argsort(labels, kind="stable"), self._gammas(train.matrix)
        X, starts = train.matrix[order], np.unique(labels[order], return_index=True)[1]
        groups = {gamma: np.flatnonzero(gammas == gamma) for gamma in np.unique(gammas).tolist()}
        if not self._pays(X, train.y[order], gammas):
            raise Declined("with so few support vectors, the solver needs little of the kernel")
        kernel, fits = np.empty((len(train), len(train))), {}
        products_of = self._products_with(X, X, keep=len(groups) > 1)
        for gamma, positions in groups.items():
            for part, products in products_of():
                self._kernel(products, gamma, out=kernel[part])
            fits[gamma] = self._solve(kernel, train, order, self.values("C")[positions])
        # Only the support vectors bear on a prediction.
        used = np.any([weights.any(axis=(0, 1)) for weights, _ in fits.values()], axis=0)
        used[starts] = True
        vectors, starts = X[used.nonzero()[0]], used.cumsum()[starts] - 1

        def predict(rows: Rows) -> Blocks:
            products_of = self._products_with(vectors, rows.matrix, keep=len(groups) > 1)
            for gamma, (weights, offsets) in fits.items():
                for places in in_blocks(np.arange(len(weights)), len(rows) * offsets.shape[1]):
                    own = weights[places][..., used]
                    kernels = (self._kernel(products, gamma) for _, products in products_of())
                    sums = np.concatenate([_by_pair(own, each, starts) for each in kernels], axis=2)
                    yield groups[gamma][places], _block(sums + offsets[places], train)

        return predict

    def _pays(self, X: Inputs, y: Array, gammas: Array) -> bool:
        """The solver needs only its support vectors' rows of the kernel. A sample counts them."""
        step = len(y) // SAMPLE_ROWS
        if step < 5 or len(np.unique(y[::step])) < 2:
            return True
        changes = {"C": step * np.median(self.values("C")), "gamma": np.median(gammas)}
        model = configured(self.model, changes | {"max_iter": 20 * SAMPLE_ROWS})
        with warnings.catch_warnings(action="ignore"):
            share = len(model.fit(X[::step], y[::step]).support_) / len(y[::step])
        # The share falls as rows are added, and the solver takes about four times as long a row.
        return bool(4 * share**1.5 * len(gammas) > len(np.unique(gammas)))

    def _solve(self, kernel: Array, train: Rows, order: Array, Cs: Array) -> tuple[Array, Array]:
        """The (Cs, other classes, rows) weights of the rows in `order`, and the intercepts."""
        model = configured(self.model, {"kernel": "precomputed"})
        y, masses = train.y[order], None if train.weights is None else train.weights[order]
        found, bounded = {}, True
        for C in np.unique(Cs).tolist():
            if bounded:  # once every weight is well within its bound, a larger C changes nothing
                model.C = C
                with config_context(assume_finite=True):
                    model.fit(kernel, y, sample_weight=masses)
                weights = np.zeros((len(model.dual_coef_), len(y)))
                weights[:, model.support_] = model.dual_coef_
                bound = C * np.min(getattr(model, "class_weight_", 1)) * train.masses.min()
                bounded = np.abs(weights).max() > bound / 2
            found[C] = weights, model.intercept_[:, None]
        coef, offsets = zip(*(found[C] for C in Cs.tolist()), strict=True)
        return np.array(coef), np.array(offsets)

    def _products_with(
        self, vectors: Inputs, X: Inputs, keep: bool
    ) -> Callable[[], Iterable[tuple[slice, Array]]]:
        """Runs of the rows of `X`, with their products. These are kept only if there is room."""

        def runs() -> Iterable[tuple[slice, Array]]:
            for part in in_blocks(np.arange(X.shape[0]), 10 * vectors.shape[0]):
                yield slice(part[0], part[-1] + 1), self._products(X[part], vectors, squares)

        squares = (vectors * vectors).sum(axis=1)
        if keep and 2 * X.shape[0] * vectors.shape[0] <= MOST_ROWS**2:
            return cache(lambda: list(runs()))
        return runs

    def _gammas(self, X: Inputs) -> Array:
        named = {"scale": scaled_gamma(X), "auto": 1 / X.shape[1]}
        gammas = np.array(
            [named.get(each["gamma"], each["gamma"]) for each in self.settings], float
        )
        return np.ones(len(gammas)) if self.model.kernel == "linear" else gammas

    def _products(self, left: Inputs, right: Inputs, right_squares: Array) -> Array:
        """What gamma multiplies: minus the squared distances, or the inner products."""
        products = dense(left @ right.T)
        if self.model.kernel == "rbf":
            products *= 2
            products -= (left * left).sum(axis=1)[:, None]
            products -= right_squares
        return products

    def _kernel(self, products: Array, gamma: float, out: Array | None = None) -> Array:
        name = self.model.kernel
        out = np.multiply(products, gamma, out=out)
        if name in ("poly", "sigmoid"):
            out += self.model.coef0
        if name == "poly":
            out **= self.model.degree
        elif name != "linear":
            (np.exp if name == "rbf" else np.tanh)(out, out=out)
        if not np.isfinite(out.sum()):
            raise Declined("the kernel overflows")
        return out


def scaled_gamma(X: Inputs) -> float:
    """What gamma="scale" stands for."""
    variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
    return 1 / (X.shape[1] * variance) if variance else 1.0


def _by_pair(weights: Array, kernel: Array, starts: Array) -> Array:
    """(settings, pairs of classes, rows) sums over the vectors, whose classes begin at `starts`."""
    flat, sums = np.concatenate(weights), []
    for start, end in pairwise([*starts, None]):
        sums.append((flat[:, start:end] @ kernel[:, start:end].T).reshape(*weights.shape[:2], -1))
    if len(starts) == 1:
        return sums[0]
    (low, high), by_class = np.triu_indices(len(starts), 1), np.array(sums)
    return (by_class[low, :, high - 1] + by_class[high, :, low]).transpose(1, 0, 2)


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
