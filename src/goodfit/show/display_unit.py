"""The one unit in which a report writes its errors and their changes."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from goodfit.core.estimate import Estimate
from goodfit.show.words import change, number

if TYPE_CHECKING:
    from goodfit.core.losses import Loss

# Shares of the baseline's error, as it is shown.
ROUNDING = 1e-12
NEGLIGIBLE = 1e-5


@dataclass(frozen=True)
class DisplayUnit:
    """A squared error is shown as its root, and the shortfall in a score as that score."""

    name: str
    power: float = 1.0
    is_score: bool = False
    baseline: float = 0.0  # the error of a constant, which tells what is next to nothing

    @staticmethod
    def of(loss: "Loss", baseline: float = 0.0) -> "DisplayUnit":
        baseline = baseline if math.isfinite(baseline) else 0.0
        if loss.target_power * loss.power == 2:
            return DisplayUnit("RMSE", 0.5, baseline=baseline)
        if loss.complement_of and not loss.counts_mistakes:
            return DisplayUnit(loss.complement_of, is_score=True, baseline=baseline)
        return DisplayUnit(loss.name, baseline=baseline)

    def convert(self, error: Any) -> Any:
        """A number or an array of them."""
        return 1 - error if self.is_score else error**self.power

    def range(self, worst: float) -> tuple[float, float] | None:
        """The ends of an axis that runs from no error to `worst`."""
        low, high = sorted((self.convert(0.0), float(self.convert(worst))))
        return (low, high) if worst > 0 else None

    def is_negligible(self, error: float) -> bool:
        return not self.is_score and self.convert(error) <= self._smallest

    def text(self, error: float) -> str:
        shown = self.convert(error)
        if self.is_score:
            return f"{round(shown, 3) + 0:.3f}" if abs(shown) < 10 else number(shown)
        if not self.is_negligible(error):
            return number(shown)
        return (
            "0"
            if shown <= ROUNDING * self.convert(self.baseline)
            else f"<{number(self._smallest, 1)}"
        )

    def interval(self, error: Estimate) -> str:
        low, high = map(
            self.text, (error.high, error.low) if self.is_score else (error.low, error.high)
        )
        return "" if low == high else f"{low} to {high}"

    def change(self, ratio: float, error: float) -> str:
        """From `error` to `ratio` times as much. There is no percentage of next to nothing."""
        if self.is_score:
            rise = round((1 - ratio) * error, 3)
            return number(rise) if abs(rise) >= 10 else f"{rise:+.3f}" if rise else "0"
        return "" if self.is_negligible(error) else change(ratio**self.power - 1)

    def gain(self, ratio: float, error: float) -> str:
        """A fall from `error` to `ratio` times as much, as it follows "has"."""
        if self.is_score:
            rise = (1 - ratio) * error
            return (
                f"{rise:.3f} more {self.name}" if rise >= 0.0005 else f"much the same {self.name}"
            )
        share = 1 - ratio**self.power
        if self.is_negligible(error) or share < 0.005:
            return "much the same error"
        return f"{share:.0%} less error"

    @property
    def _smallest(self) -> float:
        limit = NEGLIGIBLE * self.convert(self.baseline)
        return 10.0 ** math.floor(math.log10(limit)) if limit > 0 else 0.0
