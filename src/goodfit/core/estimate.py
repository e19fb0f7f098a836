"""A measured number with its uncertainty."""

from dataclasses import dataclass
from typing import SupportsFloat


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. It orders and formats as its value.

    Parameters
    ----------
    value : float
        The best guess.
    low, high : float
        The ends of the interval.

    See Also
    --------
    Diagnosis : Holds its errors and gains as estimates.

    Examples
    --------
    >>> gain = Estimate(0.2, 0.1, 0.3)
    >>> gain > 0.15, f"{gain:.0%}"
    (True, '20%')
    """

    value: float
    low: float
    high: float

    def complement(self) -> "Estimate":
        """One minus it, which turns a ratio of errors into a gain, and back."""
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)

    def __float__(self) -> float:
        return self.value

    def __lt__(self, other: SupportsFloat) -> bool:
        return self.value < float(other)

    def __le__(self, other: SupportsFloat) -> bool:
        return self.value <= float(other)

    def __gt__(self, other: SupportsFloat) -> bool:
        return self.value > float(other)

    def __ge__(self, other: SupportsFloat) -> bool:
        return self.value >= float(other)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __str__(self) -> str:
        return f"{self.value:.3g} (95% interval {self.low:.3g} to {self.high:.3g})"
