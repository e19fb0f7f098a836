"""Lasso and elastic net: each alpha starts from the solution for the one before."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, Ridge, enet_path

from goodfit.core.data import Array, Rows
from goodfit.core.settings import Setting
from goodfit.families.base import Axis, Cure, Family, Size, is_positive
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.active_set import ByProducts, ByRows, along
from goodfit.families.solvers.linear import WIDEST_GRAM, Linear, SquaredErrorPath


def descend(X: Array, y: Array, penalties: Array, l1_ratio: float, tol: float) -> Array:
    """Minimise half the sum of squares plus each penalty: (penalties, inputs), NaN if stuck."""
    order = np.argsort(-penalties, kind="stable")
    most = 20_000 if tol < 1e-7 else 2_000
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, coef, _, passes = enet_path(
            X,
            y,
            l1_ratio=l1_ratio,
            alphas=penalties[order] / len(X),
            return_n_iter=True,
            tol=tol,
            max_iter=most,
        )
    coef[:, np.array(passes) >= most] = np.nan
    return coef.T[order.argsort()]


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
        penalties = self.values("alpha") * train.mass
        l1_ratio, tol = self.model.l1_ratio, 1e-9 if self.exact else 1e-4
        if self.is_wide(train):
            X, targets, frame = self.design(train)
            solved = [along(ByRows(X, y), penalties, l1_ratio, tol) for y in targets.T]
            for coef, y in zip(solved, targets.T, strict=True):
                if (rest := np.isnan(coef[:, 0])).any():
                    coef[rest] = descend(X, y, penalties[rest], l1_ratio, tol)
        else:
            products, frame = self.gram(train)
            gram, with_targets = np.hsplit(products[: len(frame.scale)], [len(frame.scale)])
            solved = [along(ByProducts(gram, b), penalties, l1_ratio, tol) for b in with_targets.T]
        return self.predictor(np.stack(solved, axis=2), frame, train)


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
