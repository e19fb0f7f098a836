"""Logistic regression: every C at once for an L2 penalty, and warm starts for an L1 penalty."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_class_weight

from goodfit.core.data import Array, Rows, dense
from goodfit.core.settings import Setting
from goodfit.families.base import (
    Axis,
    Cure,
    Declined,
    Family,
    Path,
    Size,
    is_count,
    is_positive,
)
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.linear import (
    FEW_FITS,
    LOOSE,
    TOO_FEW,
    WIDEST_GRAM,
    Linear,
    is_single_precision,
    typical_variances,
)
from goodfit.families.solvers.logistic_optima import SMALL, LogisticProblem, l1_optima, l2_optima
from goodfit.families.solvers.logistic_stops import MOST_STEPS, LogisticSolver

MANY_CLASSES = 10
FEW_REPLAYS = 4  # the fewest that pay on a small table


def _predictor(solved: Array, train: Rows) -> Linear:
    coef = solved[..., :-1].transpose(0, 2, 1)
    return Linear(coef, solved[..., -1].copy(), seen=train.seen, logistic=True)


class LogisticPath(Path):
    types = (LogisticRegression,)
    varies = ("C",)
    iterative = True
    trial: ClassVar[Setting] = {"max_iter": 1}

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
        if not is_count(params["max_iter"], 100) or params["tol"] > 1e-4:
            return "max_iter or tol stops the solver early on purpose"
        return None

    def fit(self, train: Rows) -> Linear:
        model, solver = self.model, LogisticSolver(self.model, self.exact)
        if self.exact and model.tol > LOOSE and not self._pays(train):
            raise Declined(TOO_FEW)
        if model.solver != "lbfgs":
            quick = model.solver in ("newton-cg", "liblinear")
            return self.optimum(train, solver.patience() if quick else MOST_STEPS)
        # A replay gives the solver's own numbers. The optimum is cheaper, where lbfgs reaches it.
        problem, single = self._problem(train), is_single_precision(train)
        if single or solver.is_steep(problem):
            solved, doubtful = solver.optima_within_reach(problem, single)
            return replace(_predictor(solved, train), unconfirmed=doubtful)
        solved, ran_out = problem.unsolved(), np.zeros(len(self.settings), bool)
        if not (self.exact and problem.is_small and model.tol > LOOSE):
            solved, doubtful = solver.optima_within_reach(problem, single)
            if doubtful and (problem.is_small or not solver.confirms(problem, solved, doubtful[0])):
                solved[doubtful] = np.nan
        left = np.flatnonzero(np.isnan(solved[:, 0, 0]))
        if len(left) >= (FEW_REPLAYS if problem.is_small else 2):  # or else refits are as quick
            solved[left], ran_out[left] = solver.replay(problem, left)
        return replace(_predictor(solved, train), ran_out=ran_out)

    def optimum(self, train: Rows, most_steps: int = MOST_STEPS) -> Linear:
        """The converged fits, whether or not the estimator's solver reaches them."""
        model, problem, (rows, width) = self.model, self._problem(train), train.matrix.shape
        too_sparse = sparse.issparse(train.matrix) and rows * width > 20 * train.matrix.nnz + 1e6
        # Finding the principal axes must cost less than the fits that it saves.
        size = min(rows, width)
        too_few_fits = size * (1 + 10 * size / max(rows, width)) > 1500 * len(self.settings)
        if size > WIDEST_GRAM or too_sparse or (too_few_fits and not model.l1_ratio):
            raise Declined("the table is too large to decompose")
        # liblinear penalises the intercept, as the weight of one more column.
        as_column = model.fit_intercept and model.solver == "liblinear"
        if as_column:
            constant = np.full(rows, float(model.intercept_scaling))
            problem = replace(problem, X=np.column_stack([dense(problem.X), constant]), free=False)
        solver, sure = LogisticSolver(model, self.exact), np.zeros(len(self.settings), bool)
        if model.l1_ratio:
            tol = max(solver.precision() / 100, 1e-13) if self.exact else 1e-5
            solved = l1_optima(problem, model.l1_ratio, tol, most_steps)
        else:
            solved, condition, reach = l2_optima(problem, solver.precision(), most_steps)
            sure = solver.is_sure(condition, reach)
        if model.solver == "saga":  # with no weights left, it stops before it finds the intercept
            solved[~solved[..., :-1].any(axis=(1, 2))] = np.nan
        sure &= not is_single_precision(train)
        solved = problem.uncentred(solved)
        if as_column:
            solved = solved[..., :-1]
            solved[..., -1] *= model.intercept_scaling
        return replace(_predictor(solved, train), unconfirmed=problem.hardest_first(~sure))

    def _pays(self, train: Rows) -> bool:
        """Whether the path beats refits that a loose `tol` makes quick, and may call for anyway."""
        (rows, width), fits = train.matrix.shape, len(self.settings)
        if self.model.solver == "lbfgs":
            return fits >= FEW_REPLAYS or rows * width * len(train.seen) > 2 * SMALL
        if self.model.l1_ratio:
            return fits > FEW_FITS and width < rows and len(train.seen) == 2
        return fits > FEW_FITS or width < min(rows, 100 * fits)

    def _problem(self, train: Rows) -> LogisticProblem:
        seen = train.seen
        if len(seen) < 2 or (len(seen) > 2 and self.model.solver == "liblinear"):
            raise Declined("the solver cannot fit this many classes")
        truth = (train.target == seen[1 if len(seen) == 2 else 0 :, None]).astype(float)
        weights = self._weights(train)
        penalties = 1 / (self.values("C") * weights.sum())
        share = weights / weights.sum()
        return LogisticProblem(
            train.matrix, truth, share, penalties, bool(self.model.fit_intercept)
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
