"""Logistic regression's loss, minimised for many L2 penalties at once."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import linalg, sparse

from goodfit.core.data import Array, Inputs
from goodfit.families.solvers.lbfgs import minimise

CACHED_VALUES = 40_000  # margins that are worked on together, so that they stay in the cache
CHEAP_HESSIAN = 2_000_000  # rows × weights², up to which Newton's steps pay on a hard problem
FIRST_STEPS = 15  # enough for an easy problem
SINGLE_PRECISION = 1e-12  # the least Newton decrement that it reaches


def probabilities(margins: Array) -> Array:
    """From (settings, outputs, rows) margins, which it overwrites. One output is two classes."""
    if margins.shape[1] == 1:
        margins *= -1
        with np.errstate(over="ignore"):
            np.exp(margins, out=margins)
        margins += 1
        return np.reciprocal(margins, out=margins)
    margins -= margins.max(axis=1, keepdims=True)
    np.exp(margins, out=margins)
    margins /= margins.sum(axis=1, keepdims=True)
    return margins


class RawLogLoss:
    """The loss on the columns as they are, which is how scikit-learn's solver meets it."""

    def __init__(
        self, X: Inputs, truth: Array, share: Array, penalties: Array, intercept: bool
    ) -> None:
        ones = np.full((X.shape[0], 1), float(intercept))
        table = sparse.hstack([X, ones], "csr") if sparse.issparse(X) else np.hstack([X, ones])
        self.table, self.share, self.penalties = table, share, penalties
        self.of_truth = ((truth * share) @ table).ravel()
        self.penalised = np.tile(np.append(np.ones(X.shape[1]), 0), len(truth))

    def __call__(self, points: Array, problems: Array) -> tuple[Array, Array]:
        """The value and the gradient at each point."""
        shrunk = points * self.penalised * self.penalties[problems, None]
        value, gradient = np.vecdot(shrunk / 2 - self.of_truth, points), shrunk - self.of_truth
        weights = points.reshape(-1, self.table.shape[1])
        whole = sparse.issparse(self.table)  # slicing it would copy
        step = len(self.share) if whole else max(CACHED_VALUES // len(weights), 200)
        for start in range(0, len(self.share), step):
            rows = slice(start, start + step)
            table, share = self.table if whole else self.table[rows], self.share[rows]
            margins = np.ascontiguousarray(weights @ table.T).reshape(len(points), -1, len(share))
            first = float(margins.shape[1] == 1)  # the odds of the class that has no output
            if margins.max() > 500:
                shift = margins.max(axis=1, initial=0)
                margins -= shift[:, None]
                value, first = value + shift @ share, first * np.exp(-shift)
            odds = np.exp(margins, out=margins)
            total = (odds[:, 0] if odds.shape[1] == 1 else odds.sum(axis=1)) + first
            value += np.log(total) @ share
            odds *= np.divide(share, total, out=total)[:, None]
            gradient += (odds.reshape(len(weights), -1) @ table).reshape(points.shape)
        return value, gradient


class LogLoss:
    """Weights are in principal axes: the Hessian is nearly diagonal there, and L2 is unchanged."""

    def __init__(self, table: Array, truth: Array, share: Array) -> None:
        """`table` is centred, and its last column is 1 for an intercept, or else 0."""
        self.table, self.truth, self.share = table, truth, share
        even = not np.ptp(share)
        weighted = table if even else table * np.sqrt(share / share.max())[:, None]
        gram = weighted.T @ weighted * share.max()
        self.axes = np.eye(len(gram))
        self.axes[:-1, :-1] = linalg.eigh(gram[:-1, :-1], check_finite=False, driver="evd")[1]
        self.spread = np.abs(np.vecdot(self.axes.T @ gram, self.axes.T))
        self.gross = gram.diagonal() @ self.axes**2  # each spread, if no columns cancelled in it
        self.penalised = np.append(np.ones(len(gram) - 1), 1 - table[0, -1])

    def solve(self, penalties: Array, tol: float, most_steps: int) -> Array:
        """(penalties, outputs, columns) weights, NaN where they were not found."""
        points = np.zeros((len(penalties), len(self.truth) * len(self.axes)))
        parts, stuck = [self.table, self.truth, self.share], np.arange(len(penalties))
        if len(self.table) * len(self.truth) * len(penalties) > CACHED_VALUES:
            # Single precision covers most of the way, or all of it, at under half the cost.
            rough = partial(self._slope, [part.astype(np.float32) for part in parts], penalties)
            points, left = minimise(rough, points, max(tol, SINGLE_PRECISION), FIRST_STEPS)
            points, most_steps = np.nan_to_num(points, posinf=0, neginf=0), most_steps - FIRST_STEPS
            stuck = left if tol >= SINGLE_PRECISION else stuck
        slope = partial(self._slope, parts)
        stages: list[tuple[Callable[..., tuple[Array, Array]], int]] = [(slope, most_steps)]
        if len(self.table) * points.shape[1] ** 2 <= CHEAP_HESSIAN:
            stages = [(slope, FIRST_STEPS), (self._with_hessian, 50)]
        for derivatives, steps in stages:
            if len(stuck) and steps:
                found = minimise(partial(derivatives, penalties[stuck]), points[stuck], tol, steps)
                points[stuck], stuck = found[0], stuck[found[1]]
        points[stuck] = np.nan
        return points.reshape(len(penalties), len(self.truth), -1) @ self.axes.T

    def conditioning(self, weights: Array, penalties: Array, means: Array) -> tuple[Array, Array]:
        """How hard each problem is for a solver that works on the uncentred columns.

        Returns about the Hessian's condition number, and how far from the optimum the margins may
        be for each unit of gradient, in log-odds or as a share of their spread if that is less.
        `means` are what the columns were centred by.
        """
        sample = self.table[:: len(self.table) // 500 + 1]
        margins = np.nan_to_num(weights) @ sample.T
        size = np.maximum(margins.std(axis=2).mean(axis=1), 1)
        proba = probabilities(margins)
        curvature = (proba * (1 - proba)).mean(axis=(1, 2))[:, None] + 1e-12
        spread, offsets = self.spread[:-1], (means @ self.axes[:-1, :-1]) ** 2
        # Along an axis on which every row is zero, the weights start at the optimum and stay there.
        used = spread + offsets > 1e-13 * spread.max()
        if used.any():
            spread, offsets = spread[used], offsets[used]
        along_axes = curvature * spread + penalties[:, None]
        # The intercept has no penalty, and columns far from zero nearly repeat it.
        of_intercept = 1 / (1 / curvature[:, 0] + (offsets / along_axes).sum(axis=1))
        steepest = along_axes.max(axis=1) + curvature[:, 0] * (1 + offsets.sum())
        reach = np.maximum(
            (spread / along_axes**2).max(axis=1), 1 / (curvature[:, 0] * of_intercept)
        )
        return steepest / np.minimum(along_axes.min(axis=1), of_intercept), np.sqrt(reach) / size

    def _slope(
        self, parts: list[Array], penalties: Array, points: Array, problems: Array
    ) -> tuple[Array, Array]:
        """The gradient at each point, and an estimate of the Hessian's diagonal."""
        (table, truth, share), outputs = parts, len(self.truth)
        distinct = points if points.any() else points[:1]
        weights = (distinct.reshape(-1, len(self.axes)) @ self.axes.T).astype(table.dtype)
        gradient, curvature = np.zeros(weights.shape), np.zeros((len(distinct), outputs))
        step = max(CACHED_VALUES // len(weights), 200)
        for start in range(0, len(table), step):
            rows = slice(start, start + step)
            proba = probabilities((weights @ table[rows].T).reshape(len(distinct), outputs, -1))
            shared = proba * share[rows]
            curvature += np.vecdot(shared, np.subtract(1, proba, out=proba))
            shared -= truth[:, rows] * share[rows]
            gradient += shared.reshape(len(weights), -1) @ table[rows]
        if outputs > 1:  # one figure for all classes keeps their weights summing to zero
            curvature[:] = curvature.sum(axis=1, keepdims=True) / (outputs - 1)
        penalty = penalties[problems, None, None] * self.penalised
        diagonal = (curvature[..., None] + 1e-10) * self.spread + penalty
        diagonal += 300 * np.finfo(table.dtype).eps * self.gross  # no long steps after rounding
        turned = (gradient @ self.axes).reshape(len(distinct), outputs, -1)
        total = turned + penalty * points.reshape(diagonal.shape)
        return total.reshape(points.shape), diagonal.reshape(points.shape)

    def _with_hessian(
        self, penalties: Array, points: Array, problems: Array
    ) -> tuple[Array, Array]:
        (turned, pairs), (count, size) = self._turned, points.shape
        outputs, width = len(self.truth), len(self.axes)
        proba = probabilities((points.reshape(-1, width) @ turned.T).reshape(count, outputs, -1))
        penalty = penalties[problems, None] * np.tile(self.penalised, outputs)
        residual = ((proba - self.truth) * self.share).reshape(-1, len(turned))
        bends = (proba * self.share)[:, :, None] * (np.eye(outputs)[..., None] - proba[:, None])
        hessian = (bends.reshape(-1, len(turned)) @ pairs).reshape(
            -1, outputs, outputs, width, width
        )
        hessian = hessian.transpose(0, 1, 3, 2, 4).reshape(count, size, size)
        # The floor fixes the one direction that changes nothing: all intercepts moving together.
        hessian[:, range(size), range(size)] += penalty + 1e-12 * np.tile(self.spread, outputs)
        return (residual @ turned).reshape(points.shape) + penalty * points, hessian

    @cached_property
    def _turned(self) -> tuple[Array, Array]:
        """The table in principal axes, and the product of each pair of its columns."""
        turned = self.table @ self.axes
        return turned, (turned[:, :, None] * turned[:, None]).reshape(len(turned), -1)
