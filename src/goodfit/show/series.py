"""Clean and downsample a chart's numbers, for the terminal and for matplotlib."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goodfit.show.page import Chart, Slider

Floats = NDArray[np.float64]

# Past this, the arithmetic of an axis overflows.
_LARGEST = 1e100


def drawable(values: ArrayLike, log: bool = False) -> Floats:
    """A copy of `values` with NaN for each one that has no place on the axis."""
    floats = np.asarray(values, dtype=float)
    return np.where(
        (floats > (1 / _LARGEST if log else -_LARGEST)) & (floats < _LARGEST), floats, np.nan
    )


def downsample(x: Floats, y: Floats, most: int, log_x: bool) -> NDArray[np.intp]:
    """The positions of about `most` known points that keep a curve's shape, ends and spikes."""
    known = np.flatnonzero(~np.isnan(x + y))
    if len(known) <= most:
        return known
    spacing = np.geomspace if log_x else np.linspace
    edges = np.unique(spacing(1, len(known) + 1, max(most // 2, 2)).round().astype(int) - 1)
    runs = np.split(known, edges[1:-1])
    extremes = [run[pick(y[run])] for run in runs for pick in (np.argmin, np.argmax)]
    return np.unique([known[0], *extremes, known[-1]])


def at_start(slider: Slider) -> list[Chart]:
    """The slider's charts at its start position, for output that is not interactive."""
    added = slider.stops[slider.start].marks
    return [
        replace(chart, marks=[*chart.marks, *marks])
        for chart, marks in zip(slider.charts, added, strict=True)
    ]
