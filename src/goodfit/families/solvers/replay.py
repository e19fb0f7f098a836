"""The very steps of scikit-learn's lbfgs solver, for many problems at once.

That solver often stops well short of the optimum, so only its own steps give its answer. It is
SciPy's L-BFGS-B from zero, which without bounds is plain L-BFGS.
"""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, fields

import numpy as np

from goodfit.core.data import Array
from goodfit.families.solvers.line_search import Trial, is_accepted, next_steps

MEMORY = 10
LEAST_FALL = 64 * np.finfo(float).eps
# Steps magnify rounding, about tenfold in 13 on a hard problem. So each run goes on beside a twin
# that is nudged by that much, and is given up if they drift apart. Set from simulated fits.
NUDGE = 1e-13
MOST_DRIFT = 3e-4
SAFE_STEPS = 45  # that seldom need a twin

# Given points (problems, size) and which problems they belong to: the values and gradients there.
Objective = Callable[[Array, Array], tuple[Array, Array]]


@dataclass
class _Runs:
    """The first axis is the run. The history is the compact form of Byrd, Nocedal and Schnabel."""

    problems: Array
    point: Array
    value: Array
    gradient: Array
    steps: Array  # a ring of the latest
    changes: Array  # of the gradient, over each step
    inverse: Array  # of the triangle of the products of steps and changes
    curvatures: Array  # that triangle's diagonal
    scale: Array

    def __getitem__(self, chosen: Array) -> "_Runs":
        return _Runs(*(getattr(self, each.name)[chosen] for each in fields(self)))

    def direction(self) -> Array:
        pulls = np.matvec(self.inverse, np.matvec(self.steps, self.gradient))
        rest = self.scale * (self.gradient - np.vecmat(pulls, self.changes))
        pushes = np.vecmat(self.curvatures * pulls - np.matvec(self.changes, rest), self.inverse)
        return -(rest + np.vecmat(pushes, self.steps))

    def move(self, slot: int, step: Array, value: Array, gradient: Array) -> None:
        change = gradient - self.gradient
        self.point, self.value, self.gradient = self.point + step, value, gradient
        self.steps[:, slot], self.changes[:, slot] = step, change
        products = np.matvec(self.steps, change)
        curvature = products[:, slot, None]
        self.inverse[:, slot] = self.inverse[:, :, slot] = 0
        self.inverse[:, :, slot] = -np.matvec(self.inverse, products) / curvature
        self.inverse[:, slot, slot], self.curvatures[:, slot] = 1 / curvature[:, 0], curvature[:, 0]
        self.scale = curvature / np.vecdot(change, change)[:, None]


@np.errstate(all="ignore")
def replay(
    objective: Objective, problems: Array, units: Array, tol: float, most_steps: int, alone: int
) -> tuple[Array, Array]:
    """The points at which the solver stops, NaN where rounding decides; and which ran out of steps.

    `units` are about how much each coordinate of a point matters. A twin joins each run after
    it has taken `alone` steps.
    """
    count, size = len(problems), len(units)
    value, gradient = objective(np.zeros((1, size)), problems[:1])
    runs = _Runs(
        np.arange(count),
        np.zeros((count, size)),
        value.repeat(count),
        gradient.repeat(count, axis=0),
        np.zeros((count, MEMORY, size)),
        np.zeros((count, MEMORY, size)),
        np.zeros((count, MEMORY, MEMORY)),
        np.zeros((count, MEMORY)),
        np.ones((count, 1)),
    )
    reached, ran_out = runs.point.copy(), np.zeros(count, bool)
    for taken in range(most_steps if np.abs(gradient).max() > tol else 0):
        if taken == alone:
            runs = runs[np.arange(len(runs.point)).repeat(2)]
            runs.point[1::2] *= 1 + NUDGE * 10 ** (taken / 13) * np.cos(np.arange(size))
        before, direction = runs.value, runs.direction()
        length = np.ones(len(before)) if taken else 1 / np.linalg.norm(direction, axis=1)
        found = _search(objective, problems[runs.problems], runs, direction, length)
        runs.move(taken % MEMORY, *found)
        steep = np.abs(runs.gradient).max(axis=1) > tol
        going = steep & (before - runs.value > LEAST_FALL * np.maximum(before, 1))
        if taken >= alone:
            own, twin = runs.point[::2] * units, runs.point[1::2] * units
            close = np.vecdot(own - twin, own - twin) <= MOST_DRIFT**2 * np.vecdot(own, own)
            close &= steep[::2] == steep[1::2]
            runs.point[~close.repeat(2)] = np.nan
            going = (close & going[::2] & going[1::2]).repeat(2)
        if taken + 1 == most_steps:
            ran_out[runs.problems], going[:] = True, False
        if not going.all():
            ended = np.flatnonzero(~going)[:: 2 if taken >= alone else 1]
            reached[runs.problems[ended]] = runs.point[ended]
            if not len((runs := runs[going]).problems):
                break
    return reached, ran_out


def _search(
    objective: Objective, problems: Array, runs: _Runs, direction: Array, length: Array
) -> tuple[Array, Array, Array]:
    """The step that each run takes, NaN if none is found, and the value and gradient after it."""
    value, gradient = objective(runs.point + length[:, None] * direction, problems)
    start = Trial(0 * length, runs.value, np.vecdot(runs.gradient, direction))
    trial = Trial(length, value, np.vecdot(gradient, direction))
    searches: dict[int, Generator[float, Trial, None]] = {}
    while len(again := np.flatnonzero(~is_accepted(start, trial) & np.isfinite(length))):
        for run in again.tolist():
            latest, proposed = trial.of(run), np.nan
            with suppress(StopIteration):
                if run in searches:
                    proposed = searches[run].send(latest)
                else:
                    searches[run] = next_steps(start.of(run), latest)
                    proposed = next(searches[run])
            length[run] = proposed
        points = runs.point[again] + length[again, None] * direction[again]
        value[again], gradient[again] = objective(points, problems[again])
        trial.slope[again] = np.vecdot(gradient[again], direction[again])
    return length[:, None] * direction, value, gradient
