"""What a model can express, in figures and in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from goodfit.core.estimate import Estimate
from goodfit.show import words
from goodfit.show.page import Block, Chart, Intervals, Page, Section, Table, Text
from goodfit.show.result import Result


@dataclass(repr=False, eq=False)
class Capacity(Result):
    """A figure is None where theory gives none. These explain a fit; they do not judge it."""

    model: str
    rows: int
    loss: str
    parameters: int | None  # of the last step of a pipeline
    degrees_of_freedom: float
    freedom_is_measured: bool  # on the shuffled labels, for want of a formula
    vc_dimension: float | None
    vc_bound: float | None  # on the error rate, for two classes
    random_fit: Estimate  # the share of a constant's training loss removed, on shuffled labels
    real_fit: float  # the same on the real labels

    @property
    def conclusion(self) -> str:
        share = self.random_fit.value
        if share > 0.95:
            return f"{self.model} can memorise these {self.rows:,} rows, whatever their labels"
        if share < 0.05:
            return f"{self.model} has almost no room to memorise these {self.rows:,} rows"
        return f"{self.model} can fit {share:.0%} of pure noise on these {self.rows:,} rows"

    def chart(self) -> Chart:
        shares = 100 * np.array([self.real_fit, self.random_fit.value])
        labels = ["real labels", "shuffled labels"]
        bars = Intervals(labels, shares, [0, 0], shares, ["train", "noise"])
        return Chart(self.conclusion, "fit to the training rows, %", "", [bars])

    def page(self, pictures: bool = True) -> Page:
        freedom = words.number(self.degrees_of_freedom)
        rows = [
            ("parameters", "unknown" if self.parameters is None else f"{self.parameters:,}"),
            ("degrees of freedom", f"about {freedom}" if self.freedom_is_measured else freedom),
            ("VC dimension", _dimension(self.vc_dimension)),
            ("fit to the real labels", f"{self.real_fit:.0%}"),
            ("fit to shuffled labels", f"{max(self.random_fit.value, 0):.0%}"),
        ]
        summary: list[Block] = [Table(["", f"on {self.rows:,} rows"], rows), self.chart()]
        if self.vc_bound is not None:
            text = f"VC theory promises an error rate under {self.vc_bound:.0%} on new rows."
            if self.vc_bound >= 0.5:
                text = "On this many rows, VC theory promises no better than a coin toss."
            summary.append(Text(f"{text} The real rate is usually far below its bound."))
        notes = (
            f"The fit is the share of a constant's {self.loss} that the model removes on its own "
            "training rows. Shuffled labels hold nothing to learn, so whatever it fits of them it "
            "has memorised. Degrees of freedom count the parameters that are free to follow the "
            "labels. The VC dimension is the most points that the model can label in every way. "
            "A model that can memorise may still predict well: goodfit.diagnose tells."
        )
        sections = [Section("How to read this", [Text(notes, muted=True)])]
        return Page("CAPACITY", f"{self.conclusion}.", summary=summary, sections=sections)

    def _fields(self) -> Mapping[str, Any]:
        return vars(self)


def _dimension(value: float | None) -> str:
    return "unknown" if value is None else "infinite" if np.isinf(value) else f"{value:,.0f}"
