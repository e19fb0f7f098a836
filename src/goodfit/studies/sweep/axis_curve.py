"""Training and held-out error along one axis, from the simplest setting to the most flexible."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goodfit.core.data import Array
from goodfit.show.display_unit import DisplayUnit
from goodfit.show.page import Chart, Cursor, Line, Mark, Marker, Matrix, Region, Slider, Stop
from goodfit.show.words import short

AS_GOOD = 1.03  # an error within this factor of the lowest


@dataclass(frozen=True)
class AxisCurve:
    param: str
    values: Sequence[Any]
    loss: str
    train: Array
    held_out: Array
    low: Array
    high: Array
    best: int  # these three are positions among the values
    simplest: int
    own: int | None
    ordered: bool = True  # whether the values are known to run from simple to flexible

    @property
    def flat(self) -> bool:
        return bool(np.nanmax(self.held_out) <= AS_GOOD * self.held_out[self.best])

    def label(self, position: int) -> str:
        return f"{self.param}={short(self.values[position])}"

    @property
    def conclusion(self) -> str:
        if self.flat:
            return f"The error is flat along {self.param}: its value hardly matters"
        if self.own is not None and self.held_out[self.own] <= AS_GOOD * self.held_out[self.best]:
            return f"{self.label(self.own)} is about as good as {self.param} gets"
        text = f"New rows are predicted best at {self.label(self.best)}"
        if self.own is None or not self.ordered or self.simplest <= self.own < self.best:
            return text
        fault = "flexible" if self.own > self.best else "simple"
        return f"{text}; {self.label(self.own)} is too {fault}"

    def chart(self, unit: DisplayUnit | None = None, in_terminal: bool = False) -> Chart:
        unit, x = unit or DisplayUnit(self.loss), np.arange(len(self.values))
        train, *held_out = map(unit.convert, (self.train, self.held_out, self.low, self.high))
        marks: list[Mark] = [
            *self._regions(),
            Line(x, train, "training rows" * bool(np.isfinite(train).any()), "train"),
            Line(x, held_out[0], "new rows", "held_out", *held_out[1:]),
            Marker(self.best, "best", "best"),
        ]
        if self.own is not None:
            marks.append(Marker(self.own, "yours", "yours"))
        if self.simplest != self.best:
            marks.append(Marker(self.simplest, "simplest as good", "simplest"))
        # A setting that goes wild must not flatten the rest of the picture.
        top = min(1.15 * np.nanmax(self.held_out), 3 * np.nanmedian(self.held_out))
        if self.own is not None:
            top = max(top, min(1.15 * self.held_out[self.own], 30 * self.held_out[self.best]))
        return Chart(
            self.conclusion,
            self.param + (" (simpler to the left)" if self.ordered else ""),
            unit.name,
            marks,
            x_ticks=[(float(at), short(value)) for at, value in enumerate(self.values)],
            y_range=unit.range(top),
            in_terminal=in_terminal,
        )

    def slider(
        self, unit: DisplayUnit, frame: Chart | None, fits: Sequence[Sequence[Mark] | Matrix]
    ) -> Slider:
        """This curve, beside the fit at each value: marks to draw in `frame`, or a matrix."""
        stops = []
        for at, fit in enumerate(fits):
            train, held_out = self.train[at], self.held_out[at]
            caption = f"{unit.name}: {unit.text(held_out)} on new rows"
            if np.isfinite(train):
                caption += f", {unit.text(train)} on the training rows"
            cursor = [Cursor(at, [unit.convert(train), unit.convert(held_out)])]
            label = short(self.values[at])
            if isinstance(fit, Matrix):
                stops.append(Stop(label, caption, [cursor], fit))
            else:
                stops.append(Stop(label, caption, [cursor, fit] if frame else [cursor]))
        charts = [self.chart(unit), *filter(None, [frame])]
        return Slider(self.param, charts, stops, self.best if self.own is None else self.own)

    def _regions(self) -> list[Region]:
        if not self.ordered:
            return []
        good = np.flatnonzero(self.held_out <= AS_GOOD * self.held_out[self.best])
        first = min(good[0], self.simplest)
        edges = (-0.5, first - 0.5, good[-1] + 0.5, len(self.values) - 0.5)
        regions = [
            Region(edges[0], edges[1], "underfit", "underfit"),
            Region(edges[1], edges[2], "good", "good"),
            Region(edges[2], edges[3], "overfit", "overfit"),
        ]
        return [region for region in regions if region.stop > region.start]
