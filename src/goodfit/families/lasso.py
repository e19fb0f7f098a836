"""Lasso and elastic net: warm starts on the cross-products, or exact LARS for wide tables."""

import warnings
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, Ridge, enet_path, lars_path

from goodfit.core.data import Array, Rows
from goodfit.core.pipelines import Setting
from goodfit.families.base import Axis, Cure, Family, Size, is_positive, round_decades
from goodfit.families.linear import Linear, SquaredErrorPath


def square_root(gram: Array) -> Array:
    """A matrix with these cross-products and at most as many rows as columns."""
    norms = np.sqrt(gram.diagonal())
    divisor = np.where(norms > 0, norms, 1)
    factor, pivots, rank, _ = lapack.dpstrf(gram / np.outer(divisor, divisor))
    root = np.empty((max(rank, 1), len(gram)), order="F")
    root[:, pivots - 1] = np.triu(factor[: len(root)])
    root *= norms
    return root


def descend(
    X: Array,
    y: Array,
    penalties: Array,
    l1_ratio: float,
    tol: float,
    gram: Array | None = None,
    start: Array | None = None,
) -> Array:
    """Minimise half the sum of squares plus each penalty: (penalties, inputs), NaN if stuck."""
    order = np.argsort(-penalties, kind="stable")
    most = 20_000 if tol < 1e-7 else 2_000
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, coef, _, passes = enet_path(
            np.asfortranarray(X),
            np.ascontiguousarray(y),
            l1_ratio=l1_ratio,
            alphas=penalties[order] / len(X),
            precompute=False if gram is None else np.ascontiguousarray(gram),
            Xy=None if gram is None else X.T @ y,
            coef_init=None if start is None else start.copy(),
            return_n_iter=True,
            check_input=False,
            tol=tol,
            max_iter=most,
        )
    coef[:, np.array(passes) >= most] = np.nan
    return coef.T[order.argsort()]


def by_lars(X: Array, y: Array, penalties: Array) -> Array:
    """The lasso path is linear between its knots. NaN where the result is not optimal."""
    # LARS stops by absolute tolerances, so the problem is brought to unit size.
    x_size, y_size = np.sqrt(np.mean(X**2)) or 1, np.sqrt(np.mean(y**2)) or 1
    wanted = penalties / (len(X) * x_size * y_size)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        knots, _, path = lars_path(
            X / x_size, y / y_size, method="lasso", alpha_min=wanted.min(), max_iter=8 * len(X)
        )
    place = np.interp(-wanted, -knots, np.arange(len(knots)))
    before, share = place.astype(int), place % 1
    after = np.minimum(before + 1, len(knots) - 1)
    coef = (path[:, before] * (1 - share) + path[:, after] * share).T * (y_size / x_size)
    pull = (y - coef @ X.T) @ X / penalties[:, None]
    off = np.where(np.abs(coef) * x_size > 1e-12 * y_size, np.abs(pull - np.sign(coef)), 0)
    coef[np.maximum(off, np.abs(pull) - 1).max(axis=1) > 1e-6] = np.nan
    return coef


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

    def fit(self, train: Rows) -> Linear:
        mass = len(train) if train.weights is None else train.weights.sum()
        penalties = self.values("alpha") * mass
        if self.is_wide(train):
            X, targets, frame = self.design(train)
            gram = None
        else:
            products, frame = self.gram(train)
            width, root = len(frame.scale), square_root(products)
            X, targets, gram = root[:, :width], root[:, width:], products[:width, :width]
        solved = [self._solve(X, y, penalties, gram) for y in targets.T]
        return self.predictor(np.stack(solved, axis=2), frame, train)

    def _solve(self, X: Array, y: Array, penalties: Array, gram: Array | None) -> Array:
        l1_ratio, tol = self.model.l1_ratio, 1e-9 if self.exact else 1e-5
        methods = [lambda rest: descend(X, y, rest, l1_ratio, tol, gram)]
        if l1_ratio == 1:  # descent crawls on wide tables, and LARS stumbles on copied columns
            methods.insert(int(gram is not None), lambda rest: by_lars(X, y, rest))
        coef = np.full((len(penalties), X.shape[1]), np.nan)
        for method in methods:
            if (unsolved := np.isnan(coef).any(axis=1)).any():
                coef[unsolved] = method(penalties[unsolved])
        return coef


def alphas(model: Any, rows: Rows) -> list[float]:
    """Down from the alpha that leaves no weight at all."""
    centred = rows.target - rows.target.mean(axis=0)
    top = np.abs(rows.matrix.T @ centred).max() / len(rows) / max(model.l1_ratio, 0.01) or 1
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
