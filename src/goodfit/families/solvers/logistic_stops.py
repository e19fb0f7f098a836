"""Where the solver of a LogisticRegression stops: at the optimum, or where a replay of it does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from goodfit.core.data import Array
from goodfit.families.base import in_blocks
from goodfit.families.solvers.linear import AGREEMENT, LOOSE
from goodfit.families.solvers.log_loss import FIRST_STEPS, LogLoss, RawLogLoss
from goodfit.families.solvers.logistic_optima import LogisticProblem
from goodfit.families.solvers.replay import MEMORY, SAFE_STEPS, replay

# Where a solver needs no real fit to confirm it. Set from simulated fits, with some room.
HARDEST = {"lbfgs": 1e4, "newton-cg": 1e7, "newton-cholesky": 1e8}  # condition numbers
LBFGS_STEPS = 5  # times the root of the condition number
ERRATIC = 100  # times that condition number, past which lbfgs stops anywhere
MOST_MARGIN_ERROR = 0.003  # in log-odds, when the gradient has fallen to `tol`
LIKELY = 5  # times that error, up to which lbfgs seldom stops short
MOST_STEPS = 500
STEEPEST = 1e4  # squared size of the columns past which lbfgs takes too many steps to replay


@dataclass(frozen=True)
class LogisticSolver:
    model: Any
    exact: bool

    def _hardest(self) -> float:
        """The condition number up to which the estimator's own solver surely converges."""
        model = self.model
        in_time = (model.max_iter / LBFGS_STEPS) ** 2 if model.solver == "lbfgs" else np.inf
        return min(HARDEST.get(model.solver, 0), in_time)

    def is_sure(self, condition: Array, reach: Array) -> Array:
        return (condition <= self._hardest()) & (self.model.tol * reach <= MOST_MARGIN_ERROR)

    def _is_likely(self, condition: Array, reach: Array) -> Array:
        """Whether lbfgs gets there so often that one of its fits can vouch for easier ones."""
        near = self.model.tol * reach <= LIKELY * MOST_MARGIN_ERROR
        return near & (condition <= ERRATIC * self._hardest())

    def is_steep(self, problem: LogisticProblem) -> bool:
        """Whether lbfgs takes so many steps on these columns that rounding decides its answer."""
        means = problem.share @ problem.X
        most = STEEPEST if self.model.max_iter <= 100 else STEEPEST / 10
        return bool(means @ means + problem.variances.max() > most)

    def precision(self) -> float:
        """A Newton decrement at which the path is far nearer to the optimum than the solver."""
        return max(self.model.tol**2, 1e-14) if self.exact else 1e-7

    def patience(self) -> int:
        """The steps that an optimum is worth, if a quick solver may stop short of it."""
        return FIRST_STEPS if self.model.tol > LOOSE else MOST_STEPS

    def optima_within_reach(
        self, problem: LogisticProblem, single: bool
    ) -> tuple[Array, list[int]]:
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
        solved = loss.solve(penalties, self.precision(), self.patience())
        hardness = loss.conditioning(solved, penalties, problem.shift)
        solved[~self._is_likely(*hardness)] = np.nan
        doubtful = np.isfinite(solved[:, 0, 0]) & (single | ~self.is_sure(*hardness))
        return problem.uncentred(solved), problem.hardest_first(doubtful)

    def confirms(self, problem: LogisticProblem, solved: Array, place: int) -> bool:
        """Whether a replay of lbfgs ends at the optimum at `place`."""
        (stop,), (ran_out,) = self.replay(problem, np.array([place]))
        margins, errors = (
            each[:, :-1] @ problem.X.T + each[:, -1:] for each in (stop, stop - solved[place])
        )
        return not ran_out and np.sqrt(np.mean(errors**2)) <= AGREEMENT * margins.std(axis=1).mean()

    def replay(self, problem: LogisticProblem, places: Array) -> tuple[Array, Array]:
        """The weights at which lbfgs stops for some settings, and whether it ran out of steps."""
        model, outputs = self.model, len(problem.truth)
        loss = RawLogLoss(problem.X, problem.truth, problem.share, problem.penalties, problem.free)
        units = np.tile(np.append(np.sqrt(problem.variances), 0), outputs)
        alone = 1 if problem.is_small else SAFE_STEPS
        parts = in_blocks(places, 2 * MEMORY * len(units) + outputs * len(problem.share) // 10)
        found = [replay(loss, part, units, model.tol, model.max_iter, alone) for part in parts]
        weights, ran_out = map(np.concatenate, zip(*found, strict=True))
        return weights.reshape(len(places), outputs, -1), ran_out
