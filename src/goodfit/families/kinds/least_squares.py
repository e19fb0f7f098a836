"""Plain least squares, and the degree of the polynomial features in front of it or of ridge."""

from collections.abc import Sequence
from math import comb
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import lapack
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from goodfit.core.data import Array, Rows
from goodfit.core.settings import Setting
from goodfit.families.base import Axis, Cure, Declined, Family, is_count, is_positive
from goodfit.families.kinds import ridge
from goodfit.families.polynomials import products, terms_up_to
from goodfit.families.solvers.linear import TOO_FEW, Linear, is_single_precision, refit_flops
from goodfit.families.solvers.moments import Moments
from goodfit.families.solvers.triangles import Triangle, TrianglePath, condition


class LeastSquaresPath(TrianglePath):
    """It has no axis, but splits share their rows: learning curves and leave-one-out gain."""

    types: ClassVar[tuple[type, ...]] = (LinearRegression,)
    varies: ClassVar[tuple[str, ...]] = ()
    trial: ClassVar[Setting] = {}
    include_bias = False

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if params["positive"]:
            return "positive weights need the estimator's own solver"
        return None if is_positive(params["tol"]) or not params["tol"] else "tol is negative"

    def expand(self, X: Array) -> Array:
        return np.column_stack([np.ones(len(X)), X])

    def width(self, degree: int, inputs: int) -> int:
        return inputs + 1

    def fit(self, train: Rows) -> Linear:
        factor = self.triangles.of(train).factor
        outputs = train.target.size // len(train)
        top, scale = factor.shape[1] - outputs, self.scale(train, factor)
        inputs = (train.data.matrix if train.transformed is None else train.matrix).shape[1]
        # The first feature is constant, so the first row holds the means and the rest is centred.
        centred = int(self.model.fit_intercept)
        first = int(centred or not self.include_bias)
        solved = np.zeros((len(self.settings), top, outputs))
        design = factor[centred:, first:top] / scale[first:top]
        targets = factor[centred:, top:]
        widths = np.array([self.width(degree, inputs) for degree in self.degrees.tolist()])
        for width in np.unique(widths)[::-1].tolist():
            part, right = design[: width - centred, : width - first], targets[: width - centred]
            if self.is_regular(part):  # then so is each leading part of it
                positions = np.flatnonzero(widths <= width)
                inside = np.arange(centred, width)[:, None, None] < widths[positions, None]
                masked = right[:, None] * inside
                found = lapack.dtrtrs(part, masked.reshape(len(masked), -1))[0]
                solved[positions, first:width] = found.reshape(masked.shape).transpose(1, 0, 2)
                break
            positions = np.flatnonzero(widths == width)
            solved[positions, first:width] = self.solve(part, right, positions)
        solved /= scale[:top, None]
        if centred:
            solved[:, 0] = (factor[0, top:] - factor[0, 1:top] @ solved[:, 1:]) / factor[0, 0]
        solved[np.isnan(solved).any(axis=(1, 2))] = np.nan
        alphas = [each.get("alpha", 0) for each in self.settings]
        hardest_first = np.lexsort((alphas, -self.degrees)).tolist()
        return self.predictor(
            solved, scale=scale[1:top], unconfirmed=hardest_first * is_single_precision(train)
        )

    def scale(self, train: Rows, factor: Array) -> Array:
        """What a scaler inside the path divides each feature by."""
        return np.ones(factor.shape[1])

    def is_regular(self, design: Array) -> bool:
        """Whether the estimator keeps every direction, so that back substitution matches it."""
        return bool(condition(design) * max(self.model.tol, 1e-7) < 0.5)

    def solve(self, design: Array, targets: Array, positions: Array) -> Array:
        # The same cut-off as the estimator's, even where that drops real directions.
        found, _, rank, spectrum = np.linalg.lstsq(design, targets, self.model.tol)
        # Past this, the estimator's answer is its own rounding, which only a refit repeats.
        noisy = not rank or spectrum[rank - 1] < (1e-7 if self.exact else 1e-12) * spectrum[0]
        return found * np.nan if noisy else found


class DegreePath(LeastSquaresPath):
    varies: ClassVar[tuple[str, ...]] = ("degree",)
    trial: ClassVar[Setting] = {"degree": 1}

    @classmethod
    def covers(cls, steps: Sequence[Any]) -> int:
        if type(steps[-1]) not in cls.types:
            return 0
        before = [type(step) for step in steps[-3:-1]]
        if before[-1:] == [PolynomialFeatures]:
            return 2
        return 3 if before == [PolynomialFeatures, StandardScaler] else 0

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_count(params["degree"]):
            return "the degree is not a whole number from 1"
        if "with_mean" in params and not all(
            params[name] for name in ("with_mean", "with_std", "fit_intercept")
        ):
            return "the scaler does not centre and scale before an intercept"
        return super().objection(params, exact)

    @property
    def include_bias(self) -> bool:  # type: ignore[override]
        return bool(self.steps[0].include_bias)

    def expand(self, X: Array) -> Array:
        top = int(self.degrees.max())
        return products(X, terms_up_to(top, X.shape[1], self.steps[0].interaction_only))

    def width(self, degree: int, inputs: int) -> int:
        if self.steps[0].interaction_only:
            return sum(comb(inputs, order) for order in range(degree + 1))
        return comb(inputs + degree, degree)

    def scale(self, train: Rows, factor: Array) -> Array:
        if len(self.steps) < 3:
            return super().scale(train, factor)
        if train.weights is not None:  # a pipeline's scaler gets no weights
            width = self.widest(train.matrix)
            factor = Triangle.of(self.expand, width, train.matrix, train.target, None).factor
        mean, scatter = factor[0] / factor[0, 0], (factor[1:] ** 2).sum(axis=0)
        return Moments(len(train), mean, scatter).scale()


class DegreeAlphaPath(DegreePath):
    types = (Ridge,)
    varies = ("degree", "alpha")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        return super().objection(params, exact) or ridge.RidgePath.objection(params, exact)

    def widest(self, X: Array) -> int:
        rows, width = X.shape[0], super().widest(X)
        products = min(rows, width) ** 2 * max(rows, width)
        refits = np.sum(self.degrees == self.degrees.max()) * (products + refit_flops(rows, width))
        if self.exact and 3 * products + width**3 > refits:
            raise Declined(TOO_FEW)
        return width

    def is_regular(self, design: Array) -> bool:
        return False

    def solve(self, design: Array, targets: Array, positions: Array) -> Array:
        alphas = self.values("alpha")[positions]
        return ridge.solve_shifted(design.T @ design, design.T @ targets, alphas, self.exact)


def degrees(expander: Any, rows: Rows) -> list[int]:
    """From 1 up to where the features far outnumber the rows, or become too many to fit."""
    inputs = rows.matrix.shape[1]
    most = min(max(3 * len(rows), 60), 400, 20_000_000 // len(rows))
    return [1, *(degree for degree in range(2, 16) if comb(inputs + degree, degree) <= most)]


def cures(model: Any, rows: Rows) -> list[Cure]:
    with_l2 = Cure("an L2 penalty", True, replacement=Ridge(fit_intercept=model.fit_intercept))
    return [with_l2, *ridge.cures(model, rows)]


FAMILY = Family(
    "least squares",
    (LinearRegression,),
    paths=(DegreePath, DegreeAlphaPath, LeastSquaresPath),
    cures=cures,
    size=ridge.size,
    linear=True,
)
POLYNOMIAL_FEATURES = Family(
    "polynomial features", (PolynomialFeatures,), axes=(Axis("degree", 1, degrees, limits=(1, 1)),)
)
