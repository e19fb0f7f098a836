"""A logistic regression on some rows, and its converged weights for each penalty."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from goodfit.core.data import Array, Inputs, dense
from goodfit.families.solvers import active_set
from goodfit.families.solvers.linear import variances_of
from goodfit.families.solvers.log_loss import LogLoss, probabilities

SMALL = 100_000  # rows × columns × outputs


@dataclass
class LogisticProblem:
    X: Inputs
    truth: Array  # (outputs, rows); one output is two classes
    share: Array  # of each row in the loss
    penalties: Array
    free: bool  # whether there is an intercept without a penalty

    @cached_property
    def shift(self) -> Array:
        return self.share @ self.X * self.free

    @cached_property
    def table(self) -> Array:
        """The centred columns, and one that carries the intercept."""
        table = np.empty((self.X.shape[0], self.X.shape[1] + 1))
        np.subtract(dense(self.X), self.shift, out=table[:, :-1])
        table[:, -1] = self.free
        return table

    @cached_property
    def variances(self) -> Array:
        """Roughly, from some of the rows."""
        return variances_of(self.X[:: self.X.shape[0] // 500 + 1])

    @property
    def is_small(self) -> bool:
        """Whether the calls of a step cost more than its arithmetic."""
        return bool(np.prod(self.X.shape) * len(self.truth) <= SMALL)

    def unsolved(self) -> Array:
        return np.full((len(self.penalties), len(self.truth), self.X.shape[1] + 1), np.nan)

    def hardest_first(self, chosen: Array) -> list[int]:
        return [at for at in np.argsort(self.penalties, kind="stable").tolist() if chosen[at]]

    def uncentred(self, solved: Array) -> Array:
        solved[..., -1] -= solved[..., :-1] @ self.shift
        return solved


def l2_optima(problem: LogisticProblem, tol: float, most_steps: int) -> tuple[Array, Array, Array]:
    """(penalties, outputs, columns) weights, NaN where not found, and their conditioning."""
    table, means, span = problem.table, problem.shift, None
    if table.shape[1] > len(table) + 1:  # the weights lie in the span of the rows
        span, factor = linalg.qr(table[:, :-1].T, mode="economic", check_finite=False)
        table, means = np.column_stack([factor.T, table[:, -1]]), means @ span
    loss = LogLoss(table, problem.truth, problem.share)
    solved = loss.solve(problem.penalties, tol, most_steps)
    condition, reach = loss.conditioning(solved, problem.penalties, means)
    if span is not None:
        solved = np.concatenate([solved[..., :-1] @ span.T, solved[..., -1:]], axis=2)
        condition *= 1 + problem.shift @ problem.shift / len(problem.shift)
    return solved, condition, reach


def l1_optima(problem: LogisticProblem, l1_ratio: float, tol: float, most_steps: int) -> Array:
    """Newton steps, each a weighted lasso, one class at a time and one C after another."""
    penalties, outputs = problem.penalties, len(problem.truth)
    solved = np.full((len(penalties), outputs, problem.table.shape[1]), np.nan)
    current = np.zeros(solved.shape[1:])
    for position in np.argsort(-penalties, kind="stable"):
        for _ in range(min(most_steps, 200)):
            gain = sum(
                _newton_step(problem, penalties[position], l1_ratio, tol, current, output)
                for output in range(outputs)
            )
            if not gain > tol:
                break
        if not gain <= tol:
            break  # weaker penalties are harder still, and are left to the estimator
        solved[position] = current
    return solved


def _newton_step(
    problem: LogisticProblem,
    penalty: float,
    l1_ratio: float,
    tol: float,
    current: Array,
    output: int,
) -> float:
    """Improve one class's row of `current`, and return about how much the loss fell."""
    X, truth, share, free = problem.table[:, :-1], problem.truth, problem.share, problem.free
    margins = current[:, :-1] @ X.T + current[:, -1:]
    proba = probabilities(margins[None].copy())[0, output]
    curvature = np.maximum(proba * (1 - proba), 1e-7)
    weights = share * curvature
    table = np.column_stack([X, margins[output] + (truth[output] - proba) / curvature])
    mean = weights @ table / weights.sum() * free
    table = (table - mean) * np.sqrt(weights)[:, None]
    lasso: active_set.Problem
    if X.shape[1] <= len(X):
        gram = table.T @ table
        lasso = active_set.ByProducts(gram[:-1, :-1], gram[:-1, -1])
    else:
        lasso = active_set.ByRows(table[:, :-1], table[:, -1])
    coef = active_set.minimise(lasso, penalty, l1_ratio, min(1e3 * tol, 1e-4), current[output, :-1])
    step = np.append(coef, mean[-1] - mean[:-1] @ coef) - current[output]
    moved = X @ step[:-1] + step[-1]
    gain = float(weights @ moved**2)
    # Far from the optimum the quadratic model overshoots, so long steps are shortened.
    current[output] += step / max(1, np.sqrt(gain / weights.sum()) / 2)
    return gain
