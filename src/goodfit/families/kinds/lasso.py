"""Lasso and elastic net: each alpha starts from the solution for the one before."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, Ridge, enet_path

from goodfit.core.data import Array, Data, Rows
from goodfit.core.settings import Setting
from goodfit.families.base import Axis, Cure, Declined, Family, Size, is_positive
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.active_set import ByProducts, ByRows, along
from goodfit.families.solvers.linear import (
    FEW_FITS,
    LOOSE,
    TOO_FEW,
    WIDEST_GRAM,
    Linear,
    SquaredErrorPath,
    is_single_precision,
    refit_flops,
)

LEAST_EIGENVALUE = 0.1  # of the inputs' correlations
MOST_OVERLAP = 0.25  # the sum of one input's squared correlations with the others
LEAST_NOISE = 0.03  # of the target's variance


def descend(
    X: Array, y: Array, penalties: Array, l1_ratio: float, tol: float, gram: Array | None = None
) -> Array:
    """Minimise half the sum of squares plus each penalty: (penalties, inputs), NaN if stuck."""
    order = np.argsort(-penalties, kind="stable")
    most = 20_000 if tol < 1e-7 else 2_000
    known = {} if gram is None else {"precompute": gram, "Xy": y @ X, "check_input": False}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, coef, _, passes = enet_path(
            X,
            y,
            l1_ratio=l1_ratio,
            alphas=penalties[order] / len(X),
            return_n_iter=True,
            tol=tol,
            max_iter=most,
            **known,
        )
    coef[:, np.array(passes) >= most] = np.nan
    return coef.T[order.argsort()]


def hardly_correlated(gram: Array) -> bool:
    """Whether a few passes of coordinate descent cost less than one Cholesky factor."""
    inverse = 1 / np.where(gram.diagonal() > 0, gram.diagonal(), np.inf)
    overlaps = (gram**2 @ inverse) * inverse - 1
    return len(gram) >= 100 and bool(overlaps.max() < MOST_OVERLAP)


def descent_is_sure(products: Array, weights: Array) -> bool:
    """Whether coordinate descent must come close to these (inputs, targets) weights.

    It is quick where no input nearly repeats the others. It stops within a share of the target's
    variance, which is close only if the noise is a fair part of that.
    """
    width = len(weights)
    gram, with_targets = products[:width, :width], products[:width, width:]
    totals = products.diagonal()[width:]
    left = totals - np.sum(weights * (2 * with_targets - gram @ weights), axis=0)
    shifted = gram.copy()
    shifted.flat[:: width + 1] *= 1 - LEAST_EIGENVALUE
    failed = lapack.dpotrf(shifted.T, lower=1, clean=0, overwrite_a=1)[1]
    return bool(not failed and len(totals) and (left > LEAST_NOISE * totals).all())


class LassoPath(SquaredErrorPath):
    types = (Lasso, ElasticNet)
    varies = ("alpha",)
    iterative = True

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_positive(params["alpha"]) or not 0 < params.get("l1_ratio", 1) <= 1:
            return "alpha or l1_ratio is not a positive number"
        if params["positive"]:
            return "positive weights need the estimator's own solver"
        if params["max_iter"] < 1000 or params["tol"] > 1e-4:
            return "max_iter or tol stops the solver early on purpose"
        return None

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        self._allowance(max(map(len, trains)), data.matrix.shape[1])
        super().prepare(data, trains)

    def fit(self, train: Rows) -> Linear:
        inputs = train.data.X if train.transformed is None else train.transformed
        allowance = self._allowance(len(train), inputs.shape[1])
        penalties = self.values("alpha") * train.mass
        l1_ratio, tol = self.model.l1_ratio, 1e-9 if self.exact else 1e-4
        if self.is_wide(train):
            X, targets, frame = self.design(train)
            pulls = targets.T @ X
            solved = [along(ByRows(X, y), penalties, l1_ratio, tol, allowance) for y in targets.T]
            for coef, y in zip(solved, targets.T, strict=True):
                if (rest := np.isnan(coef[:, 0])).sum() > (FEW_FITS if allowance < np.inf else 0):
                    coef[rest] = descend(X, y, penalties[rest], l1_ratio, self._gap())
        else:
            products, frame = self.gram(train)
            pulls = products[len(frame.scale) :, : len(frame.scale)]
            solved = self._by_products(products, len(frame.scale), penalties, tol, allowance)
        weights = np.stack(solved, axis=2)
        # The estimator never leaves zero if the duality gap there is already within `tol`.
        least = np.abs(pulls).max(axis=1) * (1 - np.sqrt(2 * self.model.tol))
        weights *= (l1_ratio * penalties[:, None] < least)[:, None]
        plain = not (sparse.issparse(inputs) or is_single_precision(train) or self.is_wide(train))
        easy = plain and descent_is_sure(products, weights[penalties.argmin()])
        fit = self.predictor(weights, frame, train)
        return replace(fit, unconfirmed=()) if easy else fit

    def _gap(self) -> float:
        """A `tol` at which warm starts end nearer to the optimum than the estimator does."""
        return max(self.model.tol / 10, 1e-13) if self.exact else 1e-4

    def _allowance(self, rows: int, width: int) -> float:
        """The flops to spend: half of what the cross-products save over the quickest refits."""
        if not self.exact or self.model.tol <= LOOSE:
            return np.inf
        wide, fits = width > rows, len(self.settings)
        products = 0 if wide else width**2 * (rows / 4 + width + 1000)
        allowance = fits * refit_flops(rows, width) - products
        if allowance < 0 or (wide and fits <= 2 * FEW_FITS):
            raise Declined(TOO_FEW)
        return allowance / 2

    def _by_products(
        self, products: Array, width: int, penalties: Array, tol: float, allowance: float
    ) -> list[Array]:
        """(penalties, inputs) weights for each target."""
        gram, l1_ratio = np.ascontiguousarray(products[:width, :width]), self.model.l1_ratio
        if hardly_correlated(gram):
            root, singular = lapack.dpotrf(products.T, lower=1)
            if not singular:  # the root's few rows have the same cross-products as the table's
                X, tol = root[:width].T, self._gap()
                return [descend(X, y, penalties, l1_ratio, tol, gram) for y in root[width:].copy()]
        problems = (ByProducts(gram, each) for each in products[width:, :width])
        return [along(each, penalties, l1_ratio, tol, allowance) for each in problems]


def alphas(model: Any, rows: Rows) -> list[float]:
    """Down from the alpha that leaves no weight at all."""
    centred = rows.target - rows.target.mean(axis=0)
    top = np.abs(rows.matrix.T @ centred).max() / len(rows) / max(model.l1_ratio, 0.01) or 1
    if min(rows.matrix.shape) > WIDEST_GRAM:  # each is a refit, and small alphas are the dearest
        return round_decades(0.1 * top, top, 2)
    roomy = len(rows) > 3 * rows.matrix.shape[1]
    return round_decades(top * (1e-3 if roomy else 0.015), top, 6)


def cures(model: Any, rows: Rows) -> list[Cure]:
    return [Cure("an L2 penalty", True, replacement=Ridge(fit_intercept=model.fit_intercept))]


def size(model: Any, rows: Rows) -> Size:
    """The number of weights left is an unbiased count of a lasso's degrees of freedom."""
    intercepts = np.size(model.intercept_) * model.fit_intercept
    parameters = model.coef_.size + intercepts
    freedom = np.count_nonzero(model.coef_) + intercepts if model.l1_ratio == 1 else None
    return Size(parameters, freedom, parameters if model.coef_.ndim == 1 else None)


FAMILY = Family(
    "lasso",
    (Lasso, ElasticNet),
    axes=(Axis("alpha", -1, alphas),),
    paths=(LassoPath,),
    cures=cures,
    size=size,
    needs_scaling=True,
    linear=True,
)
