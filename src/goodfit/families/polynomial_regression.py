"""Polynomial regression that keeps its digits where raw powers lose them."""

from collections.abc import Sequence
from math import comb
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.linalg import lapack
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from goodfit.core.data import Array, Data, Rows
from goodfit.core.errors import InputError
from goodfit.core.settings import Setting
from goodfit.core.validate import as_weights
from goodfit.families.base import Axis, Family, Size, in_blocks, is_count, is_positive
from goodfit.families.kinds import least_squares
from goodfit.families.polynomials import Basis
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.linear import Linear, typical_variances
from goodfit.families.solvers.triangles import Triangle, TrianglePath, condition

MOST_TERMS = 6_000
FEW_CELLS = 50_000  # for which the last digits cost next to nothing
RANK_CUTOFF = 1e-13  # directions this much weaker than the strongest are rounding


class PolynomialRegression(RegressorMixin, BaseEstimator):
    """Least squares on all products of the columns up to `degree`.

    Fits and predictions use a Chebyshev basis, so high degrees stay accurate.

    Parameters
    ----------
    degree : int, default=3
        The highest total power of a term.
    alpha : float, default=0.0
        Penalises the squares of `coef_`, as PolynomialFeatures followed by Ridge would.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms,) or (n_targets, n_terms)
        The coefficients of x, x², ... in the columns' own units.
    intercept_ : float or ndarray
        The constant term, which has no penalty.
    powers_ : ndarray of shape (n_terms, n_features)
        The exponents that each coefficient belongs to.

    See Also
    --------
    Splines : Smooth features that stay bounded outside the training range.

    Examples
    --------
    >>> model = PolynomialRegression(degree=2).fit([[0], [1], [2], [3]], [1, 6, 17, 34])
    >>> float(model.intercept_.round(9)), model.coef_.round(9).tolist()
    (1.0, [2.0, 3.0])
    """

    def __init__(self, degree: int = 3, alpha: float = 0.0) -> None:
        self.degree = degree
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if fault := _fault(self.get_params()):
            raise InputError(f"{fault}.")
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        if np.isscalar(sample_weight):
            sample_weight = np.full(len(X), sample_weight)
        weights = None if sample_weight is None else as_weights(sample_weight, len(X))
        if (width := comb(X.shape[1] + self.degree, self.degree)) > MOST_TERMS:
            raise InputError(
                f"Degree {self.degree} in {X.shape[1]} columns has {width:,} terms, and the limit "
                f"is {MOST_TERMS:,}. Lower the degree or use fewer columns."
            )
        self._basis = Basis(X, weights, self.degree)
        to_powers = self._basis.to_powers()
        factor = Triangle.of(self._basis, width, X, y, weights).factor
        penalty = np.sqrt(self.alpha) * to_powers.astype(float).toarray() if self.alpha else None
        solved = _solve(factor[:, :width], factor[:, width:], penalty)
        spread = np.inf if self.alpha else condition(factor[:width, :width])
        if spread < 1e7 and (
            len(X) * width < FEW_CELLS or _loses_digits(solved, to_powers, spread)
        ):
            solved = self._refined(solved, factor[:width, :width], X, y, weights)
        solved = solved.reshape(width, *y.shape[1:])
        self._weights = solved.astype(float)
        raw = (to_powers @ solved).astype(float)
        self.intercept_, self.coef_ = raw[0], raw[1:].T
        powers = [np.bincount(term, minlength=X.shape[1]) for term in self._basis.terms[1:]]
        self.powers_ = np.array(powers, int).reshape(-1, X.shape[1])
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        parts = in_blocks(np.arange(len(X)), len(self._weights))
        return np.concatenate([self._basis(X[part]) @ self._weights for part in parts])

    def _refined(
        self, solved: Array, factor: Array, X: Array, y: Array, weights: Array | None
    ) -> Array:
        """One correction in extended precision, since the step to raw units cancels digits."""
        solved, slope = solved.astype(np.longdouble), np.zeros(solved.shape, np.longdouble)
        for part in in_blocks(np.arange(len(X)), 2 * len(solved)):
            features = self._basis(X[part].astype(np.longdouble))
            residual = y[part].reshape(len(part), -1) - features @ solved
            slope += features.T @ (residual if weights is None else residual * weights[part, None])
        return solved + linalg.cho_solve((factor, False), slope.astype(float))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _fault(params: Setting) -> str | None:
    if not is_count(params["degree"], least=0):
        return f"degree must be a whole number from 0, not {params['degree']!r}"
    if not (is_positive(params["alpha"]) or (np.isscalar(params["alpha"]) and not params["alpha"])):
        return f"alpha must be a finite number from 0, not {params['alpha']!r}"
    return None


def _loses_digits(solved: Array, to_powers: Any, spread: float) -> bool:
    """Whether rounding, at condition number `spread`, may reach a raw coefficient's 8th digit."""
    slip = 1e-16 * spread * np.abs(solved).max() * abs(to_powers).sum(axis=1)[:, None]
    return bool((slip > 1e-8 * np.abs(to_powers @ solved)).any())


def _solve(design: Array, targets: Array, penalty: Array | None) -> Array:
    """Weights from the rows of a triangle. Only its first row involves the intercept."""
    if penalty is None and condition(design) < 0.01 / RANK_CUTOFF:
        return lapack.dtrtrs(design, targets)[0]
    solved = np.zeros((design.shape[1], targets.shape[1]))
    left, right, scale = design[1:, 1:], targets[1:], np.ones(design.shape[1] - 1)
    if penalty is not None:
        left = np.vstack([left, penalty[1:, 1:]])
        right = np.vstack([right, np.zeros((len(scale), right.shape[1]))])
        scale = np.abs(left).max(axis=0, initial=0)
        # Rows may differ hugely in size. With the largest first, pivoted QR keeps them all.
        order = np.argsort(-np.abs(left / scale).max(axis=1, initial=0), kind="stable")
        left, right = left[order] / scale, right[order]
    # Where every column is constant, what is left of them after centring is rounding.
    if penalty is not None or np.abs(left).max(initial=0) > RANK_CUTOFF * abs(design[0, 0]):
        found = linalg.lstsq(left, right, RANK_CUTOFF, check_finite=False, lapack_driver="gelsy")
        solved[1:] = found[0] / scale[:, None]
    solved[0] = (targets[0] - design[0, 1:] @ solved[1:]) / design[0, 0]
    return solved


class PolynomialPath(TrianglePath):
    types = (PolynomialRegression,)
    varies = ("degree", "alpha")
    basis: Basis  # of the whole table, once prepared

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        return _fault(params)

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        self.widest(data.matrix)
        self.basis = Basis(data.matrix, data.weights, int(self.degrees.max()))
        super().prepare(data, trains)

    def expand(self, X: Array) -> Array:
        return self.basis(X)

    def width(self, degree: int, inputs: int) -> int:
        return comb(inputs + degree, degree)

    def fit(self, train: Rows) -> Linear:
        # Any basis gives the same fit while the rows determine it. If they do not, the basis
        # must come from the training rows alone, as the estimator's does.
        shared = self.triangles.shared(train)
        if (
            shared
            and condition(shared.factor[: len(self.basis.terms), : len(self.basis.terms)]) < 1e6
        ):
            return self.predictor(self._weights(shared.factor, self.basis))
        self.widest(train.matrix)
        own = Basis(train.matrix, train.weights, int(self.degrees.max()))
        return self.predictor(self._weights(self.triangle(train, own).factor, own), own)

    def _weights(self, factor: Array, basis: Basis) -> Array:
        top, alphas = len(basis.terms), self.values("alpha")
        to_powers = basis.to_powers().astype(float).toarray() if alphas.any() else np.empty((0, 0))
        solved = np.zeros((len(alphas), top, factor.shape[1] - top))
        for weights, degree, alpha in zip(solved, self.degrees.tolist(), alphas, strict=True):
            width = self.width(degree, len(basis.centre))
            penalty = np.sqrt(alpha) * to_powers[:width, :width] if alpha else None
            weights[:width] = _solve(factor[:width, :width], factor[:width, top:], penalty)
        return solved


def alphas(model: Any, rows: Rows) -> list[float]:
    """From too small to touch the weakest term to large enough to flatten the strongest."""
    low, high = typical_variances(rows)
    least = 1e-7 * rows.mass * min(low, low**model.degree)
    most = 10 * rows.mass * max(high, high**model.degree)
    values = round_decades(max(least, 1e-100), min(most, 1e100), 1)
    return [0.0, *values[:: -(-len(values) // 12)]]


def size(model: Any, rows: Rows) -> Size:
    """Counts, and the trace of the hat matrix for each target."""
    basis = Basis(rows.matrix, rows.weights, model.degree)
    width, outputs = len(basis.terms), np.size(model.intercept_)
    design = Triangle.of(basis, width, rows.matrix, rows.target, rows.weights).factor[:, :width]
    penalty = np.sqrt(model.alpha) * basis.to_powers().astype(float).toarray()
    freedom = np.trace(_solve(design, design, penalty if model.alpha else None))
    return Size(outputs * width, outputs * float(freedom), width if outputs == 1 else None)


FAMILY = Family(
    "polynomial regression",
    (PolynomialRegression,),
    axes=(Axis("degree", 1, least_squares.degrees, limits=(1, 1)), Axis("alpha", -1, alphas)),
    paths=(PolynomialPath,),
    size=size,
)
