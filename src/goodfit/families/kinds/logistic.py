"""Logistic regression: every C at once for an L2 penalty, and warm starts for an L1 penalty."""

from typing import Any, ClassVar

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_class_weight

from goodfit.core.data import Array, Rows, dense
from goodfit.core.settings import Setting
from goodfit.families.base import Axis, Cure, Declined, Family, Path, Size, is_positive
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers import active_set
from goodfit.families.solvers.linear import (
    WIDEST_GRAM,
    Linear,
    is_single_precision,
    typical_variances,
)
from goodfit.families.solvers.log_loss import LogLoss, probabilities

MANY_CLASSES = 10
# Where a solver needs no real fit to confirm it. Set from simulated fits, with some room.
HARDEST = {"lbfgs": 1e4, "newton-cg": 1e7, "newton-cholesky": 1e8}  # condition numbers
LBFGS_STEPS = 5  # times the root of the condition number
ERRATIC = 100  # times that condition number, past which lbfgs stops anywhere
MOST_MARGIN_ERROR = 0.003  # in log-odds, when the gradient has fallen to `tol`


class LogisticPath(Path):
    types = (LogisticRegression,)
    varies = ("C",)
    iterative = True
    trial: ClassVar[Setting] = {}

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_positive(params["C"]):
            return "C is not a positive, finite number"
        if params.get("penalty", "deprecated") != "deprecated":
            return "the deprecated penalty argument is set; use l1_ratio"
        l1_ratio, solver = params["l1_ratio"], params["solver"]
        allowed = solver == "saga" or l1_ratio == 0 or (solver, l1_ratio) == ("liblinear", 1)
        if l1_ratio is None or not 0 <= l1_ratio <= 1 or not allowed or params["dual"]:
            return "the solver and the penalty are not a plain pair"
        if params["max_iter"] < 100 or params["tol"] > 1e-4:
            return "max_iter or tol stops the solver early on purpose"
        return None

    def fit(self, train: Rows) -> Linear:
        model, seen, (rows, width) = self.model, train.seen, train.matrix.shape
        if len(seen) < 2 or (len(seen) > 2 and model.solver == "liblinear"):
            raise Declined("the solver cannot fit this many classes")
        too_sparse = sparse.issparse(train.matrix) and rows * width > 20 * train.matrix.nnz + 1e6
        # Finding the principal axes must cost less than the fits that it saves.
        size = min(rows, width)
        too_few_fits = size * (1 + 10 * size / max(rows, width)) > 1500 * len(self.settings)
        if size > WIDEST_GRAM or too_sparse or (too_few_fits and not model.l1_ratio):
            raise Declined("the table is too large to decompose")
        X, weights = dense(train.matrix), self._weights(train)
        truth = (train.target == seen[1 if len(seen) == 2 else 0 :, None]).astype(float)
        # liblinear penalises the intercept, as the weight of one more column.
        as_column = model.fit_intercept and model.solver == "liblinear"
        free = model.fit_intercept and not as_column
        if as_column:
            X = np.column_stack([X, np.full(rows, float(model.intercept_scaling))])
        share = weights / weights.sum()
        shift = share @ X * free
        penalties = 1 / (self.values("C") * weights.sum())
        table = np.empty((rows, X.shape[1] + 1))  # the last column carries the intercept
        np.subtract(X, shift, out=table[:, :-1])
        table[:, -1] = free
        sure, erratic = np.zeros(len(penalties), bool), False
        if model.l1_ratio:
            solved = self._l1(table, truth, share, penalties)
        else:
            solved, condition, reach = self._l2(table, truth, share, penalties, shift)
            sure = (condition <= self._hardest()) & (model.tol * reach <= MOST_MARGIN_ERROR)
            erratic = model.solver == "lbfgs" and condition.max() > ERRATIC * self._hardest()
        if model.solver == "saga":  # with no weights left, it stops before it finds the intercept
            solved[~solved[..., :-1].any(axis=(1, 2))] = np.nan
        sure &= not is_single_precision(train)
        unconfirmed = [at for at in np.argsort(penalties, kind="stable").tolist() if not sure[at]]
        coef, intercept = solved[..., :-1].transpose(0, 2, 1), solved[..., -1].copy()
        intercept -= shift @ coef
        if as_column:
            coef, intercept = coef[:, :-1], coef[:, -1] * model.intercept_scaling
        return Linear(
            coef, intercept, seen=seen, logistic=True, unconfirmed=unconfirmed, erratic=erratic
        )

    def _weights(self, train: Rows) -> Array:
        weights = train.masses
        if self.model.class_weight is None:
            return weights
        labels = np.asarray(train.data.classes)[train.seen]
        by_class = compute_class_weight(
            self.model.class_weight, classes=labels, y=train.y, sample_weight=weights
        )
        return weights * by_class[np.searchsorted(train.seen, train.target)]

    def _hardest(self) -> float:
        """The condition number up to which the estimator's own solver surely converges."""
        model = self.model
        in_time = (model.max_iter / LBFGS_STEPS) ** 2 if model.solver == "lbfgs" else np.inf
        return min(HARDEST.get(model.solver, 0), in_time)

    def _l2(
        self, table: Array, truth: Array, share: Array, penalties: Array, means: Array
    ) -> tuple[Array, Array, Array]:
        """(penalties, outputs, columns) weights, NaN where not found, and their conditioning."""
        if table.shape[1] > len(table) + 1:  # the weights lie in the span of the rows
            span, factor = linalg.qr(table[:, :-1].T, mode="economic", check_finite=False)
            narrow = np.column_stack([factor.T, table[:, -1]])
            solved, condition, reach = self._l2(narrow, truth, share, penalties, means @ span)
            solved = np.concatenate([solved[..., :-1] @ span.T, solved[..., -1:]], axis=2)
            return solved, condition * (1 + means @ means / len(means)), reach
        loss = LogLoss(table, truth, share)
        solved = loss.solve(penalties, *((1e-14, 1000) if self.exact else (1e-7, 200)))
        return solved, *loss.conditioning(solved, penalties, means)

    def _l1(self, table: Array, truth: Array, share: Array, penalties: Array) -> Array:
        """Newton steps, each a weighted lasso, one class at a time and one C after another."""
        X, free = table[:, :-1], bool(table[0, -1])
        outputs, tol = len(truth), 1e-13 if self.exact else 1e-5
        solved = np.full((len(penalties), outputs, table.shape[1]), np.nan)
        current = np.zeros(solved.shape[1:])
        for position in np.argsort(-penalties, kind="stable"):
            for _ in range(200):
                gain = sum(
                    self._newton_step(X, truth, share, penalties[position], free, current, output)
                    for output in range(outputs)
                )
                if not gain > tol:
                    break
            if not gain <= tol:
                break  # weaker penalties are harder still, and are left to the estimator
            solved[position] = current
        return solved

    def _newton_step(
        self,
        X: Array,
        truth: Array,
        share: Array,
        penalty: float,
        free: bool,
        current: Array,
        output: int,
    ) -> float:
        """Improve one class's row of `current`, and return about how much the loss fell."""
        margins = current[:, :-1] @ X.T + current[:, -1:]
        proba = probabilities(margins[None].copy())[0, output]
        curvature = np.maximum(proba * (1 - proba), 1e-7)
        weights = share * curvature
        table = np.column_stack([X, margins[output] + (truth[output] - proba) / curvature])
        mean = weights @ table / weights.sum() * free
        table = (table - mean) * np.sqrt(weights)[:, None]
        problem: active_set.Problem
        if X.shape[1] <= len(X):
            gram = table.T @ table
            problem = active_set.ByProducts(gram[:-1, :-1], gram[:-1, -1])
        else:
            problem = active_set.ByRows(table[:, :-1], table[:, -1])
        tol, start = 1e-10 if self.exact else 1e-4, current[output, :-1]
        coef = active_set.minimise(problem, penalty, self.model.l1_ratio, tol, start)
        step = np.append(coef, mean[-1] - mean[:-1] @ coef) - current[output]
        moved = X @ step[:-1] + step[-1]
        gain = float(weights @ moved**2)
        # Far from the optimum the quadratic model overshoots, so long steps are shortened.
        current[output] += step / max(1, np.sqrt(gain / weights.sum()) / 2)
        return gain


def strengths(model: Any, rows: Rows) -> list[float]:
    mass = rows.mass
    low, high = typical_variances(rows)
    if model.l1_ratio:
        return round_decades(3 / mass / high**0.5, 10 / (mass * high) ** 0.5)
    if len(rows.seen) > MANY_CLASSES:  # the cost grows with the classes, and most for a large C
        return round_decades(10 / mass / high, 1e3 / mass / low, 1)
    return round_decades(0.1 / mass / high, 3e4 / mass / low, 2)


def cures(model: Any, rows: Rows) -> list[Cure]:
    shared = {"class_weight": model.class_weight, "fit_intercept": model.fit_intercept}
    if model.l1_ratio or getattr(model, "penalty", "deprecated") not in ("deprecated", "l2"):
        return [Cure("an L2 penalty", True, replacement=l2_logistic().set_params(**shared))]
    if len(rows.seen) > 2:
        return []  # only saga has an L1 penalty for more classes, and it seldom converges
    return [Cure("an L1 penalty", True, replacement=l1_logistic().set_params(**shared))]


def l2_logistic() -> LogisticRegression:
    """With a solver that converges on nearly collinear features, so that the path serves it."""
    return LogisticRegression(solver="newton-cg", tol=1e-6)


def l1_logistic() -> LogisticRegression:
    """For two classes. The scaling leaves the intercept almost without a penalty."""
    return LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=10, random_state=0)


def size(model: Any, rows: Rows) -> Size:
    outputs, width = model.coef_.shape
    each = width + model.fit_intercept
    freedom = None
    if model.l1_ratio == 1:
        freedom = np.count_nonzero(model.coef_) + outputs * model.fit_intercept
    elif outputs == 1 and len(rows) * width <= 20_000_000:
        curvature = model.predict_proba(rows.X).prod(axis=1) + 1e-300
        X = dense(rows.matrix)
        X = X - np.average(X, axis=0, weights=curvature) * model.fit_intercept
        spectrum = linalg.svdvals(X * np.sqrt(curvature)[:, None]) ** 2
        freedom = (spectrum / (spectrum + 1 / model.C + 1e-12)).sum() + model.fit_intercept
    return Size(outputs * each, freedom, each if outputs == 1 else None)


FAMILY = Family(
    "logistic regression",
    (LogisticRegression,),
    axes=(Axis("C", 1, strengths),),
    paths=(LogisticPath,),
    cures=cures,
    size=size,
    needs_scaling=True,
    linear=True,
)
