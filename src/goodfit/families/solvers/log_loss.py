"""Logistic regression's loss, minimised for many L2 penalties at once."""

from functools import cached_property, partial

import numpy as np
from scipy import linalg

from goodfit.core.data import Array
from goodfit.families.solvers.lbfgs import minimise

CACHED_VALUES = 40_000  # margins that are worked on together, so that they stay in the cache
CHEAP_HESSIAN = 2_000_000  # rows × weights², up to which Newton's steps pay on a hard problem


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
        parts = [self.table, self.truth, self.share]
        if len(self.table) * len(penalties) > CACHED_VALUES:
            # Single precision covers most of the way, at under half the cost.
            rough = partial(self._slope, [part.astype(np.float32) for part in parts], penalties)
            points = np.nan_to_num(
                minimise(rough, points, max(tol, 1e-12), 12)[0], posinf=0, neginf=0
            )
        cheap = len(self.table) * points.shape[1] ** 2 <= CHEAP_HESSIAN
        slope = partial(self._slope, parts, penalties)
        points, stuck = minimise(slope, points, tol, 12 if cheap else most_steps)
        if cheap and len(stuck):
            newton = partial(self._with_hessian, penalties[stuck])
            points[stuck], still = minimise(newton, points[stuck], tol, 50)
            stuck = stuck[still]
        points[stuck] = np.nan
        return points.reshape(len(penalties), len(self.truth), -1) @ self.axes.T

    def conditioning(self, weights: Array, penalties: Array, means: Array) -> tuple[Array, Array]:
        """How hard each problem is for a solver that works on the uncentred columns.

        Returns about the Hessian's condition number, and how far from the optimum the margins may
        be for each unit of gradient. `means` are what the columns were centred by.
        """
        sample = self.table[:: len(self.table) // 500 + 1]
        proba = probabilities(np.nan_to_num(weights) @ sample.T)
        curvature = (proba * (1 - proba)).mean(axis=(1, 2))[:, None] + 1e-12
        spread, offsets = self.spread[:-1], (means @ self.axes[:-1, :-1]) ** 2
        along_axes = curvature * spread + penalties[:, None]
        # The intercept has no penalty, and columns far from zero nearly repeat it.
        of_intercept = 1 / (1 / curvature[:, 0] + (offsets / along_axes).sum(axis=1))
        steepest = along_axes.max(axis=1) + curvature[:, 0] * (1 + offsets.sum())
        reach = np.maximum(
            (spread / along_axes**2).max(axis=1), 1 / (curvature[:, 0] * of_intercept)
        )
        return steepest / np.minimum(along_axes.min(axis=1), of_intercept), np.sqrt(reach)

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
