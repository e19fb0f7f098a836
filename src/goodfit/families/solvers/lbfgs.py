"""L-BFGS for many smooth convex problems at once, so that they share each matrix product."""

from collections.abc import Callable

import numpy as np

from goodfit.core.data import Array

MEMORY = 12

# Given points (problems, size) and which problems they belong to: the gradients there, and an
# estimate of each Hessian's diagonal. With whole Hessians in its place, the steps are Newton's.
Slope = Callable[[Array, Array], tuple[Array, Array]]


def minimise(slope: Slope, start: Array, tol: float, most_steps: int) -> tuple[Array, Array]:
    """The points reached, and the problems whose Newton decrement never fell below `tol`."""
    solved = np.empty(start.shape)
    live, point = np.arange(len(start)), start
    gradient, hessian = slope(point, live)
    history: list[tuple[Array, Array, Array]] = []
    for _ in range(most_steps):
        step = -_times_inverse_hessian(gradient, hessian, history)
        decrement = -_dot(gradient, step)
        if (done := decrement[:, 0] <= tol).any():
            solved[live[done]] = (point + step)[done]
            state = (live, point, gradient, step, decrement)
            live, point, gradient, step, decrement = (part[~done] for part in state)
            history = [(s[~done], y[~done], rho[~done]) for s, y, rho in history]
            if not len(live):
                break
        new_gradient, hessian = slope(point + step, live)
        # The problems are convex, so the slope at the far end tells if a step went too far.
        for _ in range(30):
            rise = _dot(new_gradient, step) / decrement
            far = np.flatnonzero(~(rise[:, 0] < 0.6))
            if not len(far):
                break
            shrink = np.clip(np.nan_to_num(1 / (1 + rise[far])), 0.1, 0.6)
            step[far] *= shrink
            decrement[far] *= shrink
            new_gradient[far], hessian[far] = slope(point[far] + step[far], live[far])
        change = new_gradient - gradient
        curvature = _dot(change, step)
        rho = np.divide(1, curvature, out=np.zeros_like(curvature), where=curvature > 0)
        history = [*history[1 - MEMORY :], (step, change, rho)]
        point, gradient = point + step, new_gradient
    solved[live] = point
    return solved, live


def _times_inverse_hessian(
    gradient: Array, hessian: Array, history: list[tuple[Array, Array, Array]]
) -> Array:
    if hessian.ndim == 3:
        return np.linalg.solve(hessian, gradient[..., None])[..., 0]
    vector, pulls = gradient.copy(), []
    for step, change, rho in reversed(history):
        pulls.append(rho * _dot(step, vector))
        vector -= pulls[-1] * change
    vector /= hessian
    for (step, change, rho), pull in zip(history, reversed(pulls), strict=True):
        vector += (pull - rho * _dot(change, vector)) * step
    return vector


def _dot(left: Array, right: Array) -> Array:
    return np.vecdot(left, right)[:, None]
