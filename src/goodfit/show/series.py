"""What both the character charts and the drawn charts do to their numbers."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goodfit.show.page import Chart, Slider

Floats = NDArray[np.float64]

# Past this, the arithmetic of an axis overflows.
_LARGEST = 1e150


def drawable(values: ArrayLike, log: bool = False) -> Floats:
    """A copy of `values` with NaN for each one that has no place on the axis."""
    floats = np.asarray(values, dtype=float)
    return np.where((floats > (0 if log else -_LARGEST)) & (floats < _LARGEST), floats, np.nan)


def outline(y: Floats, most: int) -> NDArray[np.intp]:
    """The positions of about `most` points that keep the shape, ends and spikes of a curve."""
    if len(y) <= most:
        return np.arange(len(y))
    size = -(-2 * len(y) // most)
    runs = np.pad(y, (0, -len(y) % size), mode="edge").reshape(-1, size)
    starts = size * np.arange(len(runs))
    lowest = starts + np.where(np.isnan(runs), np.inf, runs).argmin(axis=1)
    highest = starts + np.where(np.isnan(runs), -np.inf, runs).argmax(axis=1)
    return np.unique(np.r_[0, lowest, highest, len(y) - 1])


def at_start(slider: Slider) -> list[Chart]:
    """The slider's charts as they stand where nothing can move."""
    added = slider.stops[slider.start].marks
    return [
        replace(chart, marks=[*chart.marks, *marks])
        for chart, marks in zip(slider.charts, added, strict=True)
    ]
