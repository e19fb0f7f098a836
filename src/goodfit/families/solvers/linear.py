"""What the linear paths share: their predictor, and a problem posed by its cross-products."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler

from goodfit.core.data import Array, Data, Inputs, Rows, dense, take
from goodfit.core.predictions import Margins, PredictionBlock
from goodfit.core.settings import Setting
from goodfit.families.base import Blocks, Declined, Path, in_blocks
from goodfit.families.solvers.blocks import Summaries
from goodfit.families.solvers.moments import Moments, moments_of

WIDEST_GRAM = 3_000
# How far a real fit's outputs may lie from a path's: shares of their spread, and of the residuals'.
AGREEMENT = 0.003
CLOSE_FIT_AGREEMENT = 0.05
LOOSE = 1e-5  # a `tol` above this stops short of the optimum wherever that is hard to reach
FEW_FITS = 7  # up to which the hardest, which must confirm a path, takes most of their time
TOO_FEW = "so few refits are as quick as the path"
RAN_OUT = "lbfgs failed to converge. Increase max_iter, or scale the data."


class Summary(Protocol):
    def squared_error(self, coef: Array, intercept: Array) -> Array | None:
        """The mean squared error of linear fits on the rows summarised, if it can tell."""


@dataclass
class Linear:
    """The predictor of every linear path. A setting that was not solved has NaN weights."""

    coef: Array  # (settings, inputs, outputs), for the inputs as the path received them
    intercept: Array  # (settings, outputs)
    scale: Array | float = 1.0  # what a scaler inside the path divided the inputs by
    seen: Array | None = None  # the classes, for a classifier
    logistic: bool = False
    summary: Callable[[Rows], Summary | None] | None = None
    features: Callable[[Rows], Inputs] | None = None  # if not the rows' own inputs
    # Settings at which the estimator's own solver may stop short of these weights, hardest first.
    # The engine refits them in turn, until a real fit confirms one.
    unconfirmed: Sequence[int] = ()
    ran_out: Array | None = None  # for each setting, whether its solver stops at `max_iter`

    def __call__(self, rows: Rows) -> Blocks:
        solved = np.flatnonzero(np.isfinite(self.intercept).all(axis=1))
        for positions in in_blocks(solved, len(rows) * self.coef.shape[2]):
            if self.seen is None:
                yield positions, _Regression(self, positions, rows)
            else:
                margins = self.outputs(positions, rows)
                margins = margins[..., 0] if margins.shape[2] == 1 else margins
                block = Margins(margins, self.seen, self.logistic)
                if self.ran_out is not None and self.ran_out[positions].any():
                    block.unconverged = self.ran_out[positions]
                    warnings.warn(RAN_OUT, ConvergenceWarning, stacklevel=1)
                yield positions, block

    def matches(self, position: int, real: PredictionBlock, train: Rows, test: Rows) -> bool:
        """Whether `real` says of the `test` rows what the weights at `position` do."""
        found = self.outputs(np.array([position]), test)[0]
        wanted = (real.predict() if self.seen is None else real.decision()).reshape(found.shape)
        fitted = self.outputs(np.array([position]), train)[0]
        tolerance = AGREEMENT * fitted.std(axis=0).mean() + 1e-9 * np.abs(fitted).mean()
        if self.seen is None:
            residual = fitted - train.target.reshape(fitted.shape)
            tolerance = min(tolerance, CLOSE_FIT_AGREEMENT * np.sqrt(np.mean(residual**2)))
        elif self.logistic and found.shape[1] > 1:  # a shift of all the classes changes nothing
            found = found + (wanted - found).mean(axis=1, keepdims=True)
        return bool(np.sqrt(np.mean((found - wanted) ** 2)) <= tolerance)

    def outputs(self, positions: Array, rows: Rows) -> Array:
        X = self.features(rows) if self.features else rows.matrix
        weights = np.concatenate(self.coef[positions].transpose(0, 2, 1))
        product = (X @ weights.T).T if sparse.issparse(X) else weights @ X.T
        product = product.reshape(len(positions), -1, len(rows))
        product += self.intercept[positions, :, None]
        return product.transpose(0, 2, 1)


class _Regression(PredictionBlock):
    def __init__(self, fit: Linear, positions: Array, rows: Rows) -> None:
        self.fit, self.positions, self.rows = fit, positions, rows

    @cached_property
    def _values(self) -> Array:
        return self.fit.outputs(self.positions, self.rows).reshape(-1, *self.rows.target.shape)

    def predict(self) -> Array:
        return self._values

    def squared_error(self, rows: Rows, weighted: bool) -> Array:
        fit, found = self.fit, None
        if fit.summary and (weighted or rows.weights is None) and (summary := fit.summary(rows)):
            found = summary.squared_error(fit.coef[self.positions], fit.intercept[self.positions])
        return super().squared_error(rows, weighted) if found is None else found


@dataclass(frozen=True)
class Frame:
    """How a fit shifts and scales its inputs, and shifts its targets, before it solves."""

    shift: Array
    scale: Array
    target_shift: Array

    def restore(self, solved: Array, **extras: Any) -> Linear:
        """The predictor for weights that were solved inside this frame."""
        coef = solved / self.scale[:, None]
        return Linear(coef, self.target_shift - self.shift @ coef, self.scale, **extras)


class SquaredErrorPath(Path):
    """A path that solves from cross-products. A StandardScaler in front folds into them."""

    shares_rows = True
    trial: ClassVar[Setting] = {}

    def __init__(self, steps: Sequence[Any], settings: Sequence[Setting], exact: bool) -> None:
        super().__init__(steps, settings, exact)
        self.scaled = len(steps) == 2
        self.products = Summaries(self._products, Moments.merge)
        self.spreads = Summaries(self._spreads, Moments.merge)

    @classmethod
    def covers(cls, steps: Sequence[Any]) -> int:
        if type(steps[-1]) not in cls.types:
            return 0
        scaler = steps[-2] if len(steps) > 1 and type(steps[-2]) is StandardScaler else None
        folds_in = scaler and scaler.with_mean is scaler.with_std is steps[-1].fit_intercept is True
        return 2 if folds_in else 1

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        width = data.matrix.shape[1]
        if width <= min(WIDEST_GRAM, max(map(len, trains))):
            self.products.prepare(data, trains, width**2)
            if self.scaled and data.weights is not None:
                self.spreads.prepare(data, trains, width)

    def is_wide(self, train: Rows) -> bool:
        inputs = train.data.matrix if train.transformed is None else train.matrix
        if self.scaled and sparse.issparse(inputs):
            raise Declined("a sparse matrix cannot be centred")
        size, fits = min(inputs.shape[1], len(train)), len(self.settings)
        if sparse.issparse(inputs) and min(fits, 12) * size**3 > fits * 5e3 * (inputs.nnz + 1e5):
            raise Declined("the matrix is so sparse that the estimator's own solver is quicker")
        if size > WIDEST_GRAM:
            raise Declined(f"both rows and columns exceed {WIDEST_GRAM:,}")
        return bool(inputs.shape[1] > len(train))

    def gram(self, train: Rows) -> tuple[Array, Frame]:
        """The cross-products of [inputs, targets] as the estimator would see them."""
        moments = self.products.of(train)
        width = len(moments.mean) - self.targets(train).shape[1]
        scale = np.ones(len(moments.mean))
        if self.scaled:  # a pipeline's scaler gets no weights
            plain = moments if train.weights is None else self.spreads.of(train)
            scale[:width] = plain.scale()[:width]
        centred = self.model.fit_intercept
        shift = moments.mean * centred
        gram = (moments.scatter if centred else moments.uncentred()) / np.outer(scale, scale)
        return gram, Frame(shift[:width], scale[:width], shift[width:])

    def design(self, train: Rows) -> tuple[Array, Array, Frame]:
        """Inputs and targets as the estimator would see them, times the root of the weights."""
        if len(train) * train.matrix.shape[1] > 50_000_000 and sparse.issparse(train.matrix):
            raise Declined("the sparse matrix is too large to make dense")
        X, targets = dense(train.matrix), self.targets(train)
        scale = self._spreads(train).scale() if self.scaled else np.ones(X.shape[1])
        shift, target_shift = (
            np.average(part, axis=0, weights=train.weights) * self.model.fit_intercept
            for part in (X, targets)
        )
        X, targets = X - shift, targets - target_shift
        if self.scaled:
            X /= scale
        if train.weights is not None:
            X *= np.sqrt(train.weights)[:, None]
            targets *= np.sqrt(train.weights)[:, None]
        return X, targets, Frame(shift, scale, target_shift)

    def targets(self, rows: Rows) -> Array:
        """One column per output. A classifier regresses on -1 and 1."""
        if rows.data.classes is None:
            return rows.target.reshape(len(rows), -1)
        signs = np.where(rows.target[:, None] == np.arange(len(rows.data.classes)), 1.0, -1.0)
        return signs[:, 1:] if signs.shape[1] == 2 else signs

    def predictor(self, solved: Array, frame: Frame, train: Rows) -> Linear:
        inputs = train.data.X if train.transformed is None else train.transformed
        # Ridge solves sparse problems by conjugate gradients, which may stop early too.
        doubtful = self.iterative or sparse.issparse(inputs) or is_single_precision(train)
        unconfirmed = np.argsort(self.values("alpha"), kind="stable").tolist() * doubtful
        if not is_classifier(self.model):
            return frame.restore(solved, summary=self.products.shared, unconfirmed=unconfirmed)
        if len(train.seen) < len(np.asarray(train.data.classes)):
            raise Declined("a class is missing from the training rows")
        return frame.restore(solved, seen=train.seen, unconfirmed=unconfirmed)

    def _products(self, rows: Rows) -> Moments:
        return moments_of(rows, self.targets(rows), rows.weights, diagonal=False)

    def _spreads(self, rows: Rows) -> Moments:
        return moments_of(rows, np.empty((len(rows), 0)), None, diagonal=True)


def refit_flops(rows: int, width: int) -> float:
    """What a linear estimator spends on checking and copying, as flops of a matrix product."""
    return 400.0 * rows * width + 5e7


def is_single_precision(rows: Rows) -> bool:
    """Whether scikit-learn's linear models work in float32 on these rows, as no path does."""
    inputs = rows.data.X if rows.transformed is None else rows.transformed
    first = take(inputs, np.arange(1))
    return bool((first if sparse.issparse(first) else np.asarray(first)).dtype == np.float32)


def column_variances(rows: Rows) -> Array:
    return variances_of(rows.matrix)


def variances_of(X: Inputs) -> Array:
    if sparse.issparse(X):
        return np.maximum(X.power(2).mean(axis=0) - X.mean(axis=0) ** 2, 0)
    return X.var(axis=0)


def typical_variances(rows: Rows) -> tuple[float, float]:
    """A low and a high variance among the columns that vary, which set a penalty's range."""
    variances = column_variances(rows)
    varying = variances[variances > 1e-24 * variances.max()]
    if not len(varying):
        return 1.0, 1.0
    high = float(np.quantile(varying, 0.9))
    return max(float(np.quantile(varying, 0.25)), 1e-8 * high), high
