"""Least squares with L1 and L2 penalties, solved exactly on a guess of the weights that are not 0.

Coordinate descent needs thousands of passes on correlated columns. From a warm start, this needs
about two Cholesky factors.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg import lapack

from goodfit.core.data import Array

DAMPING = 1e-11  # lets a singular guess be factored; later steps undo its effect
MOST_STEPS = 60


class Problem(ABC):
    """Half the sum of squared residuals, as a function of the weights."""

    norms: Array  # of the columns
    rank: int  # at most
    allowance = np.inf  # of arithmetic, in flops; once it is spent, nothing more is solved

    @abstractmethod
    def products(self, active: Array) -> Array:
        """A new matrix with the cross-products of some columns."""

    @abstractmethod
    def pull(self, coef: Array) -> Array:
        """Minus the gradient."""


class ByProducts(Problem):
    def __init__(self, gram: Array, with_target: Array) -> None:
        self.gram, self.with_target = np.ascontiguousarray(gram), with_target
        self.norms, self.rank = np.sqrt(gram.diagonal()), len(gram)

    def products(self, active: Array) -> Array:
        return self.gram.take(active, axis=0).take(active, axis=1)

    def pull(self, coef: Array) -> Array:
        return self.with_target - self.gram @ coef


class ByRows(Problem):
    """For more columns than rows, where most cross-products are never needed."""

    def __init__(self, X: Array, y: Array) -> None:
        self.columns, self.y = np.ascontiguousarray(X.T), y
        self.norms, self.rank = np.sqrt(np.vecdot(self.columns, self.columns)), len(y)

    def products(self, active: Array) -> Array:
        chosen = self.columns[active]
        return chosen @ chosen.T

    def pull(self, coef: Array) -> Array:
        active = coef.nonzero()[0]
        return self.columns @ (self.y - coef[active] @ self.columns[active])


def along(
    problem: Problem, penalties: Array, l1_ratio: float, tol: float, allowance: float
) -> Array:
    """The weights for each penalty, strongest first; NaN from the first that is not solved."""
    problem.allowance = allowance
    distinct, places = np.unique(-penalties, return_inverse=True)
    solved = np.full((len(distinct), len(problem.norms)), np.nan)
    start = np.zeros(len(problem.norms))
    for step, penalty in enumerate(-distinct):
        if step > 1:  # the lasso's path is piecewise linear, so the last stretch points ahead
            gaps = np.diff(distinct[step - 2 : step + 1])
            start = start + (start - solved[step - 2]) * min(gaps[1] / gaps[0], 1)
            start[start * solved[step - 1] <= 0] = 0
        start = solved[step] = minimise(problem, penalty, l1_ratio, tol, start)
        if np.isnan(start[0]):
            break
    return solved[places]


def minimise(problem: Problem, penalty: float, l1_ratio: float, tol: float, start: Array) -> Array:
    """The weights at which the conditions for an optimum hold to `tol`, or else NaN."""
    l1, l2, coef = penalty * l1_ratio, penalty * (1 - l1_ratio), start.copy()
    norms = np.sqrt(problem.norms**2 + l2)
    for _ in range(MOST_STEPS + problem.rank):
        pull, signs = problem.pull(coef) - l2 * coef, np.sign(coef)
        excess = np.abs(pull) - l1
        slack = tol * l1 + 1e-14 * (norms @ np.abs(coef)) * norms
        kept, entering = signs.nonzero()[0], ((excess > slack) & (signs == 0)).nonzero()[0]
        if not len(entering) and (np.abs(pull[kept] - l1 * signs[kept]) <= slack[kept]).all():
            return coef
        room = max(len(kept), 20)
        room = room if l2 else min(room, max(problem.rank - len(kept), 1))
        if len(entering) > room:
            entering = entering[np.argsort(-excess[entering] / norms[entering])[:room]]
        signs[entering] = np.sign(pull[entering])
        active = signs.nonzero()[0]
        if len(active) > max(2 * problem.rank, 400):
            break  # an elastic net that keeps this many columns suits coordinate descent
        problem.allowance -= len(active) ** 2 * (len(active) / 3 + 200)
        if problem.allowance < 0:
            break
        matrix = problem.products(active)
        matrix.flat[:: len(active) + 1] += l2 + DAMPING * norms[active] ** 2
        factor, failed = lapack.dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)
        if failed:
            break
        step = lapack.dpotrs(factor, pull[active] - l1 * signs[active], lower=1)[0]
        coef[active] = _within_signs(coef[active], coef[active] + step, signs[active], factor)
        problem.allowance -= 60 * len(active) ** 2 * np.count_nonzero(coef[active] == 0)
    return np.full(len(coef), np.nan)


def _within_signs(point: Array, goal: Array, signs: Array, factor: Array) -> Array:
    """Walk towards `goal`. A weight that reaches zero is held there, which moves the goal."""
    held: list[int] = []
    directions = np.empty((len(point), len(point)))
    while len(wrong := (goal * signs < 0).nonzero()[0]):
        shares = point[wrong] / (point[wrong] - goal[wrong])
        first = wrong[shares.argmin()]
        point += shares.min() * (goal - point)
        unit, earlier = np.zeros(len(point)), directions[: len(held)]
        unit[first] = 1
        direction = lapack.dpotrs(factor, unit, lower=1)[0] - earlier[:, first] @ earlier
        if not direction[first] > 0:
            return np.where(point * signs > 0, point, 0)
        goal -= direction * (goal[first] / direction[first])
        directions[len(held)] = direction / np.sqrt(direction[first])
        held.append(first)
        goal[held] = point[held] = 0
    return goal
