"""How a log numbers its steps, where several fits go on from each other."""

from bisect import bisect_right
from dataclasses import dataclass


@dataclass(frozen=True)
class Numbering:
    """Curves count on through the fits, while the log starts to count again in each."""

    unit: str
    starts: tuple[float, ...] = ()  # the first step of each fit after the first
    offsets: tuple[float, ...] = ()  # and what was added to that fit's own steps

    def logged(self, step: float) -> float:
        """The step as the log has it."""
        return as_step(step - (0, *self.offsets)[bisect_right(self.starts, step)])

    def label(self, step: float) -> str:
        """Such as "4", or "4 of fit 2"."""
        fit = f" of fit {bisect_right(self.starts, step) + 1}" if any(self.offsets) else ""
        return f"{self.logged(step):.12g}{fit}"

    def place(self, step: float | None) -> str:
        """Such as "epoch 4"."""
        return "n/a" if step is None else f"{self.unit} {self.label(step)}"


def as_step(step: float) -> float:
    return int(step) if float(step).is_integer() else float(step)
