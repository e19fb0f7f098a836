"""One topic of the tour, and the slider that most topics have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goodfit.show.display_unit import DisplayUnit
from goodfit.show.page import Chart, Mark, Marker, Region, Slider
from goodfit.show.series import at_start
from goodfit.studies.sweep.axis_curve import AxisCurve

Rows = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Example:
    """Two sentences and their pictures. The first chart is also sketched in the terminal."""

    explanation: str
    blocks: Sequence[Chart | Slider]

    @property
    def chart(self) -> Chart:
        first = self.blocks[0]
        return first if isinstance(first, Chart) else at_start(first)[0]

    @property
    def pictures(self) -> list[Chart | Slider]:
        first, *rest = self.blocks
        if isinstance(first, Chart):
            return [replace(first, in_terminal=True), *rest]
        sketched, *others = first.charts
        return [replace(first, charts=[replace(sketched, in_terminal=True), *others]), *rest]


def error(predicted: np.ndarray, y: np.ndarray) -> float:
    """The RMSE; for classes, the percentage that is wrong."""
    if y.dtype.kind == "f":
        return float(np.sqrt(np.mean((predicted - y) ** 2)))
    return 100 * float(np.mean(predicted != y))


def measure(param: str, fits: dict[Any, Any], rows: Rows, new: Rows) -> AxisCurve:
    """The errors of models that were fitted on `rows`, given from the simplest on."""
    train, held_out = (
        np.array([error(fit.predict(X), y) for fit in fits.values()]) for X, y in (rows, new)
    )
    return curve_of(param, list(fits), train, held_out, classes=rows[1].dtype.kind != "f")


def curve_of(
    param: str,
    values: Sequence[Any],
    train: np.ndarray,
    held_out: np.ndarray,
    classes: bool = False,
) -> AxisCurve:
    best, loss = int(held_out.argmin()), "% wrong" if classes else "RMSE"
    return AxisCurve(param, values, loss, train, held_out, held_out, held_out, best, best, None)


def slider(
    curve: AxisCurve, frame: Chart | None, fits: Sequence[Sequence[Mark]], start: int = -1
) -> Slider:
    """It starts at the most flexible setting, which is the trouble that most topics describe."""
    unit = DisplayUnit(curve.loss, baseline=1)
    return replace(curve.slider(unit, frame, fits), start=start % len(fits))


def unzoned(of: Slider, title: str, x_label: str) -> Slider:
    """For an axis that does not run from simple to flexible, and so has no zones and no best."""
    errors, *others = of.charts
    marks = [mark for mark in errors.marks if not isinstance(mark, Region | Marker)]
    return replace(of, charts=[replace(errors, title=title, x_label=x_label, marks=marks), *others])
