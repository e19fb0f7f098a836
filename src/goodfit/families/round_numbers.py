"""Round values along an axis, which people can read and type."""

import numpy as np


def round_decades(low: float, high: float, per_decade: int = 3) -> list[float]:
    """Round numbers, evenly spread on a log scale, that cover `low` to `high`."""
    steps = {1: (1,), 2: (1, 3), 3: (1, 2, 5), 6: (1, 1.5, 2, 3, 5, 7)}[per_decade]
    powers = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    values = np.array([float(f"{step}e{power}") for power in powers for step in steps])
    first = max(int(np.searchsorted(values, low, "right")) - 1, 0)
    return values[first : np.searchsorted(values, high) + 1].tolist()


def round_counts(low: int, high: int) -> list[int]:
    """Round whole numbers from `low` to `high`, about six to a decade."""
    inside = {round(value) for value in round_decades(max(low, 1), max(high, 1), 6)}
    return sorted(value for value in inside if low <= value <= high) or [low]


def counts_up_to(most: int) -> list[int]:
    """About six counts from 1, for an axis on which each costs a fit."""
    return np.unique(np.geomspace(1, max(most, 1), 6).round().astype(int)).tolist()
