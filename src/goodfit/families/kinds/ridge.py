"""Ridge regression and RidgeClassifier: every alpha from one matrix of cross-products."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack
from sklearn.linear_model import Lasso, Ridge, RidgeClassifier

from goodfit.core.data import Array, Data, Rows, dense
from goodfit.core.settings import Setting
from goodfit.families.base import Axis, Cure, Family, Size, is_positive
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.linear import Frame, Linear, SquaredErrorPath, typical_variances

WELL_CONDITIONED = 1e6
ROUNDING = {True: 1e-9, False: 1e-3}  # the relative error allowed in predictions, by `exact`


def solve_shifted(matrix: Array, right: Array, alphas: Array, exact: bool) -> Array:
    """Solve (matrix + alpha I) x = right for each alpha; NaN where that is singular.

    One reduction to tridiagonal form makes each alpha nearly free. Like an eigendecomposition, it
    loses digits when columns differ much in scale, so those cases get a Cholesky factor each.
    NaN also marks a solution that rounding decides, which only a refit repeats.
    """
    size = len(matrix)
    solved = np.full((len(alphas), *right.shape), np.nan)
    easy = np.zeros(len(alphas), bool)
    if size > 2 and len(alphas) > 5:
        reflectors, diagonal, beside, tau, _ = lapack.dsytrd(matrix, lower=1, lwork=32 * size)
        least = linalg.eigvalsh_tridiagonal(diagonal, beside, "i", (0, 0), check_finite=False)[0]
        most = diagonal.max() + 2 * np.abs(beside).max()
        easy = most + alphas < WELL_CONDITIONED * (least + alphas)
    if count := int(easy.sum()):

        def rotate(columns: Array, transpose: str) -> Array:
            work = 64 * (columns.shape[1] + 65)
            rest = lapack.dormqr("L", transpose, reflectors[1:, :-1], tau, columns[1:], work)[0]
            return np.vstack([columns[:1], rest])

        # All the alphas in one long tridiagonal system, uncoupled by zeros.
        stacked = lapack.dptsv(
            (diagonal + alphas[easy, None]).ravel(),
            np.tile(np.append(beside, 0), count)[:-1],
            np.tile(rotate(right, "T"), (count, 1)),
        )[2]
        columns = stacked.reshape(count, size, -1).transpose(1, 0, 2).reshape(size, -1)
        solved[easy] = rotate(columns, "N").reshape(size, count, -1).transpose(1, 0, 2)
    for position in np.flatnonzero(~easy):
        shifted = matrix.copy(order="F")
        shifted.flat[:: size + 1] += alphas[position]
        factor, solution, failed = lapack.dposv(shifted, right, lower=1, overwrite_a=True)
        norms = np.sqrt(np.abs(matrix.diagonal()) + alphas[position])[:, None]
        if not (failed or _rounding_shows(factor, norms, solution, right, exact)):
            solved[position] = solution
    return solved


def _rounding_shows(
    factor: Array, norms: Array, solution: Array, right: Array, exact: bool
) -> bool:
    """Whether rounding the cross-products moves the fitted values by more than is allowed."""
    least = lapack.dpocon(factor / norms, 1.0, uplo="L")[0]  # about the least eigenvalue
    moved = np.finfo(float).eps ** 2 * ((norms * solution) ** 2).sum(axis=0)
    return bool((moved > ROUNDING[exact] ** 2 * least * (solution * right).sum(axis=0)).any())


class RidgePath(SquaredErrorPath):
    types = (Ridge, RidgeClassifier)
    varies = ("alpha",)
    table: Data | None = None  # once prepared

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_positive(params["alpha"]):
            return "alpha is not one positive number"
        if params["positive"] or params.get("class_weight") is not None:
            return "positive weights and class weights need the estimator's own solver"
        if params["solver"] not in ("auto", "cholesky", "svd") or params["max_iter"] is not None:
            return "an iterative solver was asked for"
        return None

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        super().prepare(data, trains)
        self.table = data if len(trains) > 1 and not self.scaled else None

    def fit(self, train: Rows) -> Linear:
        if self.is_wide(train):
            return self._by_kernel(train)
        leaves_one_out = self.table and len(train) == len(self.table) - 1 > 20
        if leaves_one_out and (found := self._without_one_row(train)):
            return found
        gram, frame = self.gram(train)
        width = len(frame.scale)
        alphas = self.values("alpha")
        solved = solve_shifted(gram[:width, :width], gram[:width, width:], alphas, self.exact)
        return self.predictor(solved, frame, train)

    def _by_kernel(self, train: Rows) -> Linear:
        """With more columns than rows, solve for one weight per row instead."""
        if self.scaled or not (self.table or sparse.issparse(train.matrix)):
            X, targets, frame = self.design(train)
            dual = self._solve_dual(X @ X.T, targets, train)
            return self.predictor(_times(X.T, dual), frame, train)
        X, targets = train.matrix, self.targets(train)
        share = train.masses / train.mass * self.model.fit_intercept
        root = np.sqrt(train.masses)[:, None]
        if self.table and len(self.table) <= 2 * len(train):
            kernel = self._whole_kernel[np.ix_(train.index, train.index)]
        else:
            kernel = self._kernel(X)
        kernel -= kernel @ share
        kernel -= (kernel @ share)[:, None]
        frame = Frame(X.T @ share, np.ones(X.shape[1]), share @ targets)
        dual = root * self._solve_dual(
            kernel * root * root.T, (targets - frame.target_shift) * root, train
        )
        solved = _times(X.T, dual) - frame.shift[:, None] * dual.sum(axis=1, keepdims=True)
        return self.predictor(solved, frame, train)

    def _solve_dual(self, kernel: Array, targets: Array, train: Rows) -> Array:
        if self.model.fit_intercept:
            # Centring leaves one direction empty. Filling it changes no solution, and keeps
            # small alphas well conditioned.
            root = np.sqrt(train.masses)
            kernel += np.outer(root, root * kernel.diagonal().mean() / (root @ root))
        dual = solve_shifted(kernel, targets, self.values("alpha"), exact=False)
        # Where the kernel's rounding shows in the predictions, only a refit repeats it.
        moved = np.finfo(float).eps * kernel.diagonal().mean() * np.linalg.norm(dual, axis=1)
        dual[(moved > ROUNDING[self.exact] * np.linalg.norm(targets, axis=0)).any(axis=1)] = np.nan
        return dual

    def _kernel(self, X: Any) -> Array:
        if self.model.fit_intercept and not sparse.issparse(X):
            X = X - np.median(X[:15], axis=0)  # any shift will do; a central one keeps digits
        return dense(X @ X.T)

    @cached_property
    def _whole_kernel(self) -> Array:
        assert self.table
        return self._kernel(self.table.matrix)

    def _without_one_row(self, train: Rows) -> Linear | None:
        """Leave-one-out in closed form, by Sherman and Morrison's update of the full fit."""
        assert self.table
        absent = np.flatnonzero(np.bincount(train.index, minlength=len(self.table)) == 0)
        if len(absent) != 1 or self._whole_fit is None:
            return None
        solved, frame, vectors, inverses, mass = self._whole_fit
        row = self.table.rows(absent)
        weight = row.mass
        x = dense(row.matrix)[0] - frame.shift
        direction = (inverses * (x @ vectors)) @ vectors.T
        to_mean = self.model.fit_intercept / mass
        slack = 1 - weight * (direction @ x + to_mean)
        if slack.min() < 1e-3:  # the row alone decides a weight, and the update would cancel
            return None
        error = weight * (self.targets(row)[0] - frame.target_shift - x @ solved) / slack[:, None]
        fit = self.predictor(solved - direction[..., None] * error[:, None], frame, train)
        fit.intercept -= to_mean * error
        return fit

    @cached_property
    def _whole_fit(self) -> tuple[Array, Frame, Array, Array, float] | None:
        assert self.table
        rows, alphas = self.table.rows(), self.values("alpha")
        gram, frame = self.gram(rows)
        width = len(frame.scale)
        spectrum, vectors = linalg.eigh(gram[:width, :width])
        if spectrum[-1] > WELL_CONDITIONED * (spectrum[0] + alphas.min()):
            return None
        inverses = 1 / (spectrum + alphas[:, None])
        solved = vectors @ (inverses[..., None] * (vectors.T @ gram[:width, width:]))
        return solved, frame, vectors, inverses, rows.mass


def _times(matrix: Any, stack: Array) -> Array:
    """`matrix @ each` for each matrix in `stack`, as one product."""
    settings, size, outputs = stack.shape
    product = matrix @ stack.transpose(1, 0, 2).reshape(size, -1)
    return product.reshape(-1, settings, outputs).transpose(1, 0, 2)


def alphas(_: Any, rows: Rows) -> list[float]:
    low, high = typical_variances(rows)
    return round_decades(1e-5 * rows.mass * low, 100 * rows.mass * high)


def cures(model: Any, rows: Rows) -> list[Cure]:
    if rows.data.classes is not None:
        return []
    lasso = Lasso(fit_intercept=model.fit_intercept, max_iter=10_000)
    return [Cure("an L1 penalty", simpler=True, replacement=lasso)]


def size(model: Any, rows: Rows) -> Size:
    """Counts, and the trace of the hat matrix for each output."""
    outputs, width = np.atleast_2d(model.coef_).shape
    each = width + model.fit_intercept
    vc_dimension = each if outputs == 1 else None
    if len(rows) * width > 20_000_000:
        return Size(outputs * each, None, vc_dimension)
    X = dense(rows.matrix)
    spectrum = linalg.svdvals(X - X.mean(axis=0) * model.fit_intercept) ** 2
    if hasattr(model, "rank_"):
        freedom = float(model.rank_)
    else:
        spectrum = spectrum[spectrum > 1e-24 * spectrum[0]]
        freedom = (spectrum / (spectrum + np.mean(getattr(model, "alpha", 0)))).sum()
    return Size(outputs * each, outputs * (freedom + model.fit_intercept), vc_dimension)


FAMILY = Family(
    "ridge",
    (Ridge, RidgeClassifier),
    axes=(Axis("alpha", -1, alphas),),
    paths=(RidgePath,),
    cures=cures,
    size=size,
    needs_scaling=True,
    linear=True,
)
