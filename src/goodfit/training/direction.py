"""Whether a metric is better when higher: by its name, unless the run plainly disagrees."""

from typing import Literal

import numpy as np

from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.training.history import LARGEST, History
from goodfit.training.names import metric
from goodfit.training.trend import Floats, median, noise

Mode = Literal["min", "max"]


def check_mode(mode: str | None) -> None:
    if mode not in (None, "min", "max"):
        raise InputError(f"mode must be 'min' or 'max', not {mode!r}.")


def higher_is_better(history: History, name: str, counterpart: str | None = None) -> bool:
    """`counterpart` is the same metric on the training rows, where it can only improve."""
    own, values = _finite(history, name), _finite(history, counterpart or name)
    climb = median(values[1 : len(values) // 3 + 2]) - values[0] if len(values) > 1 else 0.0
    named = metric(name).higher_is_better
    if named is None:
        return bool(climb > 0)
    if not named and len(values) > 2 and values.max() <= 0 and climb > 4 * noise(values):
        return True  # a loss that was logged with its sign reversed
    # A held-out curve alone may worsen from the start, and so may a loss that explodes.
    if counterpart is None or (metric(name).kind == "loss" and values.max(initial=0) > 1):
        return named
    sign = 1 if named else -1
    return named != (_learning_curve(sign * values) and _learning_curve(sign * own))


def direction_finding(name: str, higher: bool) -> Finding:
    despite = ", despite its name" if metric(name).known else ""
    return Finding(
        "inferred_direction",
        f"{'Higher' if higher else 'Lower'} {name} is taken as better{despite}, from how the run "
        "began.",
        (name,),
        advice=f"If not, use --mode {'min' if higher else 'max'}.",
    )


def _finite(history: History, name: str) -> Floats:
    values = history.columns[name].values
    return values[np.abs(values) < LARGEST]


def _learning_curve(values: Floats) -> bool:
    """Whether `values` fall as a loss does: from the start, far, gradually, and fastest early."""
    if len(values) < 5:
        return False
    fall = values[0] - median(values[-max(len(values) // 5, 1) :])
    by_half = values[0] - median(values[len(values) // 2 - 1 : len(values) // 2 + 2])
    return bool(
        fall > max(8 * noise(values), 0.1 * abs(values[0]))
        and values.max() < values[0] + 0.1 * fall
        and np.diff(values).min() > -0.8 * fall
        and by_half > 0.55 * fall
    )
