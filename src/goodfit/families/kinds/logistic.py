"""Logistic regression: every C at once for an L2 penalty, and warm starts for an L1 penalty."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_class_weight

from goodfit.core.data import Array, Inputs, Rows, dense
from goodfit.core.settings import Setting
from goodfit.families.base import (
    Axis,
    Cure,
    Declined,
    Family,
    Path,
    Size,
    in_blocks,
    is_count,
    is_positive,
)
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers import active_set
from goodfit.families.solvers.linear import (
    AGREEMENT,
    FEW_FITS,
    LOOSE,
    TOO_FEW,
    WIDEST_GRAM,
    Linear,
    is_single_precision,
    typical_variances,
    variances_of,
)
from goodfit.families.solvers.log_loss import FIRST_STEPS, LogLoss, RawLogLoss, probabilities
from goodfit.families.solvers.replay import MEMORY, SAFE_STEPS, replay

MANY_CLASSES = 10
# Where a solver needs no real fit to confirm it. Set from simulated fits, with some room.
HARDEST = {"lbfgs": 1e4, "newton-cg": 1e7, "newton-cholesky": 1e8}  # condition numbers
LBFGS_STEPS = 5  # times the root of the condition number
ERRATIC = 100  # times that condition number, past which lbfgs stops anywhere
MOST_MARGIN_ERROR = 0.003  # in log-odds, when the gradient has fallen to `tol`
LIKELY = 5  # times that error, up to which lbfgs seldom stops short
MOST_STEPS = 500
FEW_REPLAYS = 4  # the fewest that pay on a small table
SMALL = 100_000  # rows × columns × outputs
STEEPEST = 1e4  # squared size of the columns past which lbfgs takes too many steps to replay


@dataclass
class _Problem:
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
        model = self.model
        if self.exact and model.tol > LOOSE and not self._pays(train):
            raise Declined(TOO_FEW)
        if model.solver != "lbfgs":
            quick = model.solver in ("newton-cg", "liblinear")
            return self.optimum(train, self._patience() if quick else MOST_STEPS)
        # A replay gives the solver's own numbers. The optimum is cheaper, where lbfgs reaches it.
        problem, single = self._problem(train), is_single_precision(train)
        if single or self._is_steep(problem):
            solved, doubtful = self._optima_within_reach(problem, single)
            return replace(_predictor(solved, train), unconfirmed=doubtful)
        solved, ran_out = problem.unsolved(), np.zeros(len(self.settings), bool)
        if not (self.exact and problem.is_small and model.tol > LOOSE):
            solved, doubtful = self._optima_within_reach(problem, single)
            if doubtful and (problem.is_small or not self._confirms(problem, solved, doubtful[0])):
                solved[doubtful] = np.nan
        left = np.flatnonzero(np.isnan(solved[:, 0, 0]))
        if len(left) >= (FEW_REPLAYS if problem.is_small else 2):  # or else refits are as quick
            solved[left], ran_out[left] = self._replay(problem, left)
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
        sure = np.zeros(len(self.settings), bool)
        if model.l1_ratio:
            solved = self._l1(problem, most_steps)
        else:
            solved, condition, reach = self._l2(problem, most_steps)
            sure = self._is_sure(condition, reach)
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

    def _problem(self, train: Rows) -> _Problem:
        seen = train.seen
        if len(seen) < 2 or (len(seen) > 2 and self.model.solver == "liblinear"):
            raise Declined("the solver cannot fit this many classes")
        truth = (train.target == seen[1 if len(seen) == 2 else 0 :, None]).astype(float)
        weights = self._weights(train)
        penalties = 1 / (self.values("C") * weights.sum())
        share = weights / weights.sum()
        return _Problem(train.matrix, truth, share, penalties, bool(self.model.fit_intercept))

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

    def _is_sure(self, condition: Array, reach: Array) -> Array:
        return (condition <= self._hardest()) & (self.model.tol * reach <= MOST_MARGIN_ERROR)

    def _is_likely(self, condition: Array, reach: Array) -> Array:
        """Whether lbfgs gets there so often that one of its fits can vouch for easier ones."""
        near = self.model.tol * reach <= LIKELY * MOST_MARGIN_ERROR
        return near & (condition <= ERRATIC * self._hardest())

    def _is_steep(self, problem: _Problem) -> bool:
        """Whether lbfgs takes so many steps on these columns that rounding decides its answer."""
        means = problem.share @ problem.X
        most = STEEPEST if self.model.max_iter <= 100 else STEEPEST / 10
        return bool(means @ means + problem.variances.max() > most)

    def _precision(self) -> float:
        """A Newton decrement at which the path is far nearer to the optimum than the solver."""
        return max(self.model.tol**2, 1e-14) if self.exact else 1e-7

    def _patience(self) -> int:
        """The steps that an optimum is worth, if a quick solver may stop short of it."""
        return FIRST_STEPS if self.model.tol > LOOSE else MOST_STEPS

    def _optima_within_reach(self, problem: _Problem, single: bool) -> tuple[Array, list[int]]:
        """The optima that lbfgs likely reaches, else NaN; and those in doubt, hardest first."""
        (rows, width), outputs, penalties = problem.X.shape, len(problem.truth), problem.penalties
        # The principal axes must cost less than the steps that they save.
        if sparse.issparse(problem.X) or width > min(rows / 2, 30 * len(penalties) * outputs):
            return problem.unsolved(), []
        loss = LogLoss(problem.table, problem.truth, problem.share)
        # With no weights the curvature is at its greatest, and the problem at its easiest.
        zeros = np.zeros((1, outputs, width + 1))
        if not self._is_likely(*loss.conditioning(zeros, penalties, problem.shift)).all():
            return problem.unsolved(), []
        solved = loss.solve(penalties, self._precision(), self._patience())
        hardness = loss.conditioning(solved, penalties, problem.shift)
        solved[~self._is_likely(*hardness)] = np.nan
        doubtful = np.isfinite(solved[:, 0, 0]) & (single | ~self._is_sure(*hardness))
        return problem.uncentred(solved), problem.hardest_first(doubtful)

    def _confirms(self, problem: _Problem, solved: Array, place: int) -> bool:
        """Whether a replay of lbfgs ends at the optimum at `place`."""
        (stop,), (ran_out,) = self._replay(problem, np.array([place]))
        margins, errors = (
            each[:, :-1] @ problem.X.T + each[:, -1:] for each in (stop, stop - solved[place])
        )
        return not ran_out and np.sqrt(np.mean(errors**2)) <= AGREEMENT * margins.std(axis=1).mean()

    def _replay(self, problem: _Problem, places: Array) -> tuple[Array, Array]:
        """The weights at which lbfgs stops for some settings, and whether it ran out of steps."""
        model, outputs = self.model, len(problem.truth)
        loss = RawLogLoss(problem.X, problem.truth, problem.share, problem.penalties, problem.free)
        units = np.tile(np.append(np.sqrt(problem.variances), 0), outputs)
        alone = 1 if problem.is_small else SAFE_STEPS
        parts = in_blocks(places, 2 * MEMORY * len(units) + outputs * len(problem.share) // 10)
        found = [replay(loss, part, units, model.tol, model.max_iter, alone) for part in parts]
        weights, ran_out = map(np.concatenate, zip(*found, strict=True))
        return weights.reshape(len(places), outputs, -1), ran_out

    def _l2(self, problem: _Problem, most_steps: int) -> tuple[Array, Array, Array]:
        """(penalties, outputs, columns) weights, NaN where not found, and their conditioning."""
        table, means, span = problem.table, problem.shift, None
        if table.shape[1] > len(table) + 1:  # the weights lie in the span of the rows
            span, factor = linalg.qr(table[:, :-1].T, mode="economic", check_finite=False)
            table, means = np.column_stack([factor.T, table[:, -1]]), means @ span
        loss = LogLoss(table, problem.truth, problem.share)
        solved = loss.solve(problem.penalties, self._precision(), most_steps)
        condition, reach = loss.conditioning(solved, problem.penalties, means)
        if span is not None:
            solved = np.concatenate([solved[..., :-1] @ span.T, solved[..., -1:]], axis=2)
            condition *= 1 + problem.shift @ problem.shift / len(problem.shift)
        return solved, condition, reach

    def _l1(self, problem: _Problem, most_steps: int) -> Array:
        """Newton steps, each a weighted lasso, one class at a time and one C after another."""
        penalties, outputs = problem.penalties, len(problem.truth)
        tol = max(self._precision() / 100, 1e-13) if self.exact else 1e-5
        solved = np.full((len(penalties), outputs, problem.table.shape[1]), np.nan)
        current = np.zeros(solved.shape[1:])
        for position in np.argsort(-penalties, kind="stable"):
            for _ in range(min(most_steps, 200)):
                gain = sum(
                    self._newton_step(problem, penalties[position], current, output)
                    for output in range(outputs)
                )
                if not gain > tol:
                    break
            if not gain <= tol:
                break  # weaker penalties are harder still, and are left to the estimator
            solved[position] = current
        return solved

    def _newton_step(self, problem: _Problem, penalty: float, current: Array, output: int) -> float:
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
        tol, start = 1e-10 if self.exact else 1e-4, current[output, :-1]
        coef = active_set.minimise(lasso, penalty, self.model.l1_ratio, tol, start)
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
