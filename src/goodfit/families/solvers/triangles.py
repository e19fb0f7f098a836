"""Least squares by QR decomposition, for features too collinear for their cross-products."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from goodfit.core.data import Array, Data, Rows
from goodfit.core.settings import Setting
from goodfit.families.base import Declined, Path, in_blocks
from goodfit.families.solvers.blocks import Summaries
from goodfit.families.solvers.linear import WIDEST_GRAM, Linear

Expand = Callable[[Array], Array]  # inputs to features, of which the first is the constant


@dataclass(frozen=True)
class Triangle:
    """The R of [features, targets]: as few rows as pose the same least-squares problems."""

    factor: Array

    @staticmethod
    def of(expand: Expand, width: int, X: Array, y: Array, weights: Array | None) -> "Triangle":
        """Read in slices, so that the features of a long table are never held whole."""
        y = y.reshape(len(X), -1)
        factor = np.empty((0, width + y.shape[1]))
        for part in in_blocks(np.arange(len(X)), min(factor.shape[1], 100) * 8):
            table = np.empty((len(factor) + len(part), factor.shape[1]), order="F")
            table[: len(factor)], new = factor, table[len(factor) :]
            new[:, :width], new[:, width:] = expand(X[part]), y[part]
            if weights is not None:
                new *= np.sqrt(weights[part])[:, None]
            factor = _reduced(table)
        return Triangle(factor)

    @staticmethod
    def merge(parts: Sequence["Triangle"]) -> "Triangle":
        if len(parts) == 1:
            return parts[0]
        return Triangle(_reduced(np.vstack([part.factor for part in parts])))

    def squared_error(self, coef: Array, intercept: Array) -> Array:
        width = coef.shape[1] + 1
        residual = self.factor[:, 1:width] @ coef - self.factor[:, width:]
        residual[:, 0] += self.factor[0, 0] * intercept
        return (residual**2).sum(axis=1) / self.factor[0, 0] ** 2


def condition(triangle: Array) -> float:
    """About the condition number of the leading part of a factor; infinite unless it is square."""
    if triangle.shape[0] != triangle.shape[1]:
        return np.inf
    inverse = lapack.dtrcon(triangle, norm="1")[0] * lapack.dtrcon(triangle, norm="I")[0]
    return inverse**-0.5 if inverse > 0 else np.inf


def _reduced(table: Array) -> Array:
    packed = lapack.dgeqrf(table, lwork=64 * table.shape[1], overwrite_a=True)[0]
    return np.triu(packed[: table.shape[1]])


class TrianglePath(Path):
    """The features of a lower degree come first, so one decomposition serves every degree."""

    shares_rows = True

    def __init__(self, steps: Sequence[Any], settings: Sequence[Setting], exact: bool) -> None:
        super().__init__(steps, settings, exact)
        self.triangles = Summaries(self.triangle, Triangle.merge)
        self.degrees = np.array([each.get("degree", 1) for each in settings])

    @abstractmethod
    def expand(self, X: Array) -> Array: ...

    @abstractmethod
    def width(self, degree: int, inputs: int) -> int:
        """The number of features, with the constant."""

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        if 2 * (width := self.widest(data.matrix)) < len(data):  # or else merging saves nothing
            self.triangles.prepare(data, trains, width**2)

    def widest(self, X: Array) -> int:
        if sparse.issparse(X):
            raise Declined("sparse least squares is iterative")
        if (width := self.width(int(self.degrees.max()), X.shape[1])) > WIDEST_GRAM:
            raise Declined(f"there are more than {WIDEST_GRAM:,} features")
        return width

    def triangle(self, rows: Rows, expand: Expand | None = None) -> Triangle:
        width = self.widest(rows.matrix)
        return Triangle.of(expand or self.expand, width, rows.matrix, rows.target, rows.weights)

    def predictor(self, solved: Array, expand: Expand | None = None, **extras: Any) -> Linear:
        """From (settings, features, targets) weights, on the path's own features by default."""
        return Linear(
            solved[:, 1:],
            solved[:, 0],
            features=lambda rows: (expand or self.expand)(rows.matrix)[:, 1:],
            summary=None if expand else self.triangles.shared,
            **extras,
        )
