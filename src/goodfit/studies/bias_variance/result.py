"""The variance of a model on a table, and the rest of its error."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.deferred import Deferred
from goodfit.core.estimate import Estimate
from goodfit.show.page import Block, Chart, Page, Section, Text
from goodfit.show.result import Result
from goodfit.studies.bias_variance.parts import MEANINGS, Along, largest_part, parts_table


@dataclass(frozen=True, repr=False, eq=False)
class BiasVariance(Result):
    """`variance` and `bias_and_noise` add up to the error of the model on `rows` training rows."""

    variance: Estimate
    bias_and_noise: Estimate
    rows: int
    disagreement: Estimate | None  # how often two models trained on other rows differ in class
    loss: str
    draws: int
    method: str
    _along: Along
    _variances: Array
    _rests: Array
    _bound_noise: Deferred[Estimate]

    @property
    def noise_at_most(self) -> Estimate:
        """Measured on first use, since it takes other models."""
        return self._bound_noise.get()

    @property
    def conclusion(self) -> str:
        noise = min(self.noise_at_most.value, self.bias_and_noise.value)
        return largest_part(self.variance.value, self.bias_and_noise.value - noise, noise, False)

    def to_frame(self) -> pd.DataFrame:
        """One row per value of the axis."""
        variance, rest = self._variances, self._rests
        return self._along.frame(variance=variance, bias_and_noise=rest, error=variance + rest)

    def chart(self) -> Chart:
        return self._chart(f"{self.loss} with {self.rows:,} training rows", 1)

    def shares_chart(self) -> Chart:
        """In percentages, for a page whose errors are in another unit."""
        total = self.variance.value + self.bias_and_noise.value
        return self._chart("% of the total for your model", 100 / (total or 1))

    def _chart(self, y_label: str, factor: float) -> Chart:
        noise = np.minimum(self._rests, self.noise_at_most.value)
        return self._along.chart(
            self.conclusion,
            y_label,
            [
                ("noise, at most", "noise", factor * noise),
                ("bias², at least", "bias", factor * (self._rests - noise)),
                ("variance", "variance", factor * self._variances),
            ],
        )

    def page(self, pictures: bool = True) -> Page:
        parts = {
            "variance": self.variance,
            "bias² and noise": self.bias_and_noise,
            "noise alone, at most": self.noise_at_most,
        }
        total = self.variance.value + self.bias_and_noise.value
        summary: list[Block] = [parts_table(self.loss, parts, total)]
        if self.disagreement:
            text = "Two such models, trained on different rows, disagree on {:.0%} of new rows."
            summary.append(Text(text.format(self.disagreement.value)))
        method = (
            f"{self.draws} models were trained in pairs, on separate halves of the training rows, "
            f"and compared on held-out rows ({self.method}). So the figures describe a model "
            f"trained on {self.rows:,} rows; on the whole table its variance is usually lower. "
            "A table cannot tell noise from a bias that every model shares, so the noise has only "
            "an upper bound."
        )
        return Page(
            "BIAS AND VARIANCE",
            f"{self.conclusion}.",
            summary=[*summary, self.chart(), Text(MEANINGS, muted=True)],
            sections=[Section("Method", [Text(method, muted=True)])],
        )

    def _fields(self) -> Mapping[str, Any]:
        names = ("variance", "bias_and_noise", "noise_at_most", "rows", "disagreement", "loss")
        fields = {name: getattr(self, name) for name in (*names, "draws")}
        return fields | self._along.fields(self.to_frame())
