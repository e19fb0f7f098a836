"""Plain least squares, and the degree of the polynomial features in front of it or of ridge."""

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from goodfit.core.data import Array, Data, Rows
from goodfit.core.pipelines import Setting, configured
from goodfit.families import ridge
from goodfit.families.base import Axis, Cure, Declined, Family, Path, is_count
from goodfit.families.blocks import Summaries
from goodfit.families.linear import WIDEST_GRAM, Linear
from goodfit.families.moments import Moments


def triangle(table: Array) -> Array:
    """The R of a QR decomposition: as few rows as pose the same least-squares problem."""
    return linalg.qr(table, mode="raw", overwrite_a=True, check_finite=False)[1]


class DegreePath(Path):
    """The columns of a lower degree come first, so one QR decomposition serves every degree."""

    types = (LinearRegression,)
    varies: tuple[str, ...] = ("degree",)  # type: ignore[misc]
    shares_rows = True

    def __init__(self, steps: Sequence[Any], settings: Sequence[Setting], exact: bool) -> None:
        super().__init__(steps, settings, exact)
        self.triangles = Summaries(self._triangle, lambda parts: triangle(np.vstack(parts)))
        self.expanded: Array | None = None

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
        if params["positive"]:
            return "positive weights need the estimator's own solver"
        if "with_mean" in params and not all(
            params[name] for name in ("with_mean", "with_std", "fit_intercept")
        ):
            return "the scaler does not centre and scale before an intercept"
        return None

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        self.expanded = self.features(data.rows())
        self.triangles.prepare(data, trains, self.expanded.shape[1] ** 2)

    def features(self, rows: Rows) -> Array:
        if self.expanded is not None:
            return self.expanded[rows.index]
        if sparse.issparse(rows.matrix):
            raise Declined("sparse least squares is iterative")
        top = int(self.values("degree").max())
        if (width := self.width(top, rows.matrix.shape[1])) * len(rows) > 25_000_000:
            raise Declined(f"{width:,} polynomial features would not fit in memory at once")
        return np.asarray(configured(self.steps[0], {"degree": top}).fit_transform(rows.matrix))

    def width(self, degree: int, inputs: int) -> int:
        expander = self.steps[0]
        if expander.interaction_only:
            return (
                sum(comb(inputs, order) for order in range(degree + 1)) - 1 + expander.include_bias
            )
        return int(comb(inputs + degree, degree) - 1 + expander.include_bias)

    def fit(self, train: Rows) -> Linear:
        factor = self.triangles.of(train)
        outputs = train.target.size // len(train)
        top = factor.shape[1] - 1 - outputs
        # The first column is constant, so the first row holds the means and the rest is centred.
        mean = factor[0, 1:] / factor[0, 0] * self.model.fit_intercept
        factor = factor[int(self.model.fit_intercept) :, 1:]
        scale = np.ones(top)
        if len(self.steps) == 3:
            scale = Moments.of(self.features(train), diagonal=True).scale()
        coef = np.zeros((len(self.settings), top, outputs))
        degrees = self.values("degree")
        for degree in np.unique(degrees):
            width = self.width(int(degree), train.matrix.shape[1])
            positions = np.flatnonzero(degrees == degree)
            design = factor[: width + 1, :width] / scale[:width]
            solved = self.solve(design, factor[: width + 1, top:], positions)
            coef[positions, :width] = solved / scale[:width, None]
        return Linear(coef, mean[top:] - mean[:top] @ coef, scale, features=self.features)

    def solve(self, design: Array, targets: Array, positions: Array) -> Array:
        # The same cut-off as the estimator's, even where that drops real directions.
        return linalg.lstsq(design, targets, cond=self.model.tol, check_finite=False)[0]

    def _triangle(self, rows: Rows) -> Array:
        features = self.features(rows)
        if features.shape[1] > WIDEST_GRAM:
            raise Declined(f"there are more than {WIDEST_GRAM:,} polynomial features")
        table = np.asfortranarray(np.column_stack([np.ones(len(rows)), features, rows.target]))
        if rows.weights is not None:
            table *= np.sqrt(rows.weights)[:, None]
        return triangle(table)


class DegreeAlphaPath(DegreePath):
    types = (Ridge,)
    varies = ("degree", "alpha")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        return super().objection(params, exact) or ridge.RidgePath.objection(params, exact)

    def solve(self, design: Array, targets: Array, positions: Array) -> Array:
        alphas = self.values("alpha")[positions]
        return ridge.solve_shifted(design.T @ design, design.T @ targets, alphas)


def degrees(expander: Any, rows: Rows) -> list[int]:
    """From 1 up to where the features far outnumber the rows, or become too many to fit."""
    inputs = rows.matrix.shape[1]
    most = min(max(3 * len(rows), 60), 1000, 20_000_000 // len(rows))
    return [1, *(degree for degree in range(2, 16) if comb(inputs + degree, degree) <= most)]


def cures(model: Any, rows: Rows) -> list[Cure]:
    with_l2 = Cure("an L2 penalty", True, replacement=Ridge(fit_intercept=model.fit_intercept))
    return [with_l2, *ridge.cures(model, rows)]


FAMILY = Family(
    "least squares",
    (LinearRegression,),
    paths=(DegreePath, DegreeAlphaPath),
    cures=cures,
    size=ridge.size,
    linear=True,
)
POLYNOMIAL_FEATURES = Family(
    "polynomial features", (PolynomialFeatures,), axes=(Axis("degree", 1, degrees, limits=(1, 1)),)
)
