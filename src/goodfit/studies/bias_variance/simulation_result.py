"""The three parts of the error, point by point and along an axis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.estimate import Estimate
from goodfit.show.page import Block, Chart, Line, Mark, Page, Section, Text
from goodfit.show.result import Result
from goodfit.studies.bias_variance.parts import (
    MEANINGS,
    Along,
    largest_part,
    parts_table,
)

FITS_DRAWN = 25


@dataclass(repr=False, eq=False)
class Simulation(Result):
    """`bias` is squared, so that the three parts add up to the error. Intervals reflect `draws`."""

    bias: Estimate
    variance: Estimate
    noise: float
    rows: int
    loss: str
    at: Array  # the points, (points, columns)
    truth: Array  # the mean target or the class probabilities at each
    fits: Array  # each draw's predictions, (draws, *truth.shape)
    per_point: pd.DataFrame  # bias, variance and noise
    _along: Along
    _biases: Array
    _variances: Array

    @property
    def error(self) -> float:
        return self.bias.value + self.variance.value + self.noise

    @property
    def conclusion(self) -> str:
        return largest_part(self.variance.value, self.bias.value, self.noise, True)

    def to_frame(self) -> pd.DataFrame:
        """One row per value of the axis."""
        noise = np.full(len(self._biases), self.noise)
        frame = self._along.frame(bias=self._biases, variance=self._variances, noise=noise)
        return frame.assign(error=frame.sum(axis=1, skipna=False))

    def chart(self) -> Chart:
        frame = self.to_frame()
        return self._along.chart(
            self.conclusion,
            f"{self.loss} with {self.rows:,} training rows",
            [
                ("noise", "noise", frame["noise"].to_numpy()),
                ("bias²", "bias", self._biases),
                ("variance", "variance", self._variances),
            ],
        )

    def fits_chart(self) -> Chart | None:
        """Some of the fits, their average and the truth, if there is one input and one output."""
        if self.at.shape[1] > 1 or self.truth.ndim > 1:
            return None
        order = np.argsort(self.at[:, 0], kind="stable")
        x, truth, fits = self.at[order, 0], self.truth[order], self.fits[:, order]
        marks: list[Mark] = [
            Line(x, fit, "" if number else "single fits", "variance", faint=True)
            for number, fit in enumerate(fits[:FITS_DRAWN])
        ]
        marks.append(Line(x, truth, "truth", "truth", dashed=True))
        marks.append(Line(x, fits.mean(axis=0), "average fit", "bias"))
        title = "The fits agree with each other more than with the truth: that is bias"
        if self.variance > self.bias:
            title = "The fits scatter more than their average misses: that is variance"
        low, high = np.quantile(np.vstack([truth, fits]), [0.02, 0.98])
        low, high = min(low, truth.min()), max(high, truth.max())
        margin = (high - low) / 4 or 1
        return Chart(title, "input", "prediction", marks, y_range=(low - margin, high + margin))

    def page(self, pictures: bool = True) -> Page:
        noise = Estimate(self.noise, self.noise, self.noise)
        parts = {"variance": self.variance, "bias²": self.bias, "noise": noise}
        summary: list[Block] = [parts_table(self.loss, parts, self.error), self.chart()]
        summary += [*filter(None, [self.fits_chart()]), Text(MEANINGS, muted=True)]
        method = (
            f"The model was trained on {len(self.fits):,} simulated sets of {self.rows:,} rows, "
            f"and compared with the truth at {len(self.at):,} points."
        )
        sections = [Section("Method", [Text(method, muted=True)])]
        return Page("BIAS AND VARIANCE", f"{self.conclusion}.", summary=summary, sections=sections)

    def _fields(self) -> Mapping[str, Any]:
        names = ("bias", "variance", "noise", "error", "rows", "loss", "at")
        fields = {name: getattr(self, name) for name in names}
        fields |= {"draws": len(self.fits), "per_point": self.per_point.to_dict("list")}
        return fields | self._along.fields(self.to_frame())
