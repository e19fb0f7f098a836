"""The time that a diagnosis may take."""

import time
from dataclasses import dataclass, field
from math import inf
from numbers import Real

from goodfit.core.errors import InputError


@dataclass(frozen=True)
class Budget:
    seconds: float | None = None
    started: float = field(default_factory=time.time)  # wall time, which workers share

    def __post_init__(self) -> None:
        seconds = self.seconds
        if seconds is not None and not (isinstance(seconds, Real) and 0 < float(seconds) < inf):
            raise InputError(f"The time budget must be seconds above 0, not {seconds!r}.")

    def deadline(self, share: float) -> float:
        """When this share of the budget is spent."""
        return inf if self.seconds is None else self.started + share * self.seconds


def has_passed(deadline: float) -> bool:
    return time.time() >= deadline
