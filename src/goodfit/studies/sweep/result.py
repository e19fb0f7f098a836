"""The errors along an axis, with the best and the simplest setting."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.deferred import Deferred
from goodfit.core.estimate import Estimate
from goodfit.core.finding import Finding
from goodfit.show import words
from goodfit.show.page import Block, Chart, Code, Page, Section, Table, Text
from goodfit.show.result import Result
from goodfit.show.source import set_params_call
from goodfit.studies.sweep.axis_curve import AxisCurve
from goodfit.studies.sweep.weights import weights_chart


@dataclass(repr=False, eq=False)
class Tuning(Result):
    """`best` and `simplest` are ready for `set_params`."""

    best: dict[str, Any]
    simplest: dict[str, Any]  # the simplest setting within one standard error of the best
    best_error: Estimate  # corrected for having been chosen
    used_path: bool
    reason: str  # why some settings were refitted; empty if a path served them all
    findings: list[Finding]
    curve: AxisCurve  # with several parameters, along the first, the others at their best
    _frame: pd.DataFrame
    _method: str
    _weights: Deferred[pd.DataFrame | None]

    @property
    def flat(self) -> bool:
        """Whether every setting is within 3% of the best."""
        return self.curve.flat

    @property
    def still_gaining(self) -> bool:
        lowest = np.sort(self.curve.held_out)[:3]
        return bool(lowest[0] < 0.999 * lowest[-1])

    @cached_property
    def weights(self) -> pd.DataFrame | None:
        """For a linear model, its weights at each value of the curve; otherwise None."""
        weights = self._weights.get()
        index = pd.Index(list(self.curve.values), name=self.curve.param, tupleize_cols=False)
        return None if weights is None else weights.set_axis(index)

    def to_frame(self) -> pd.DataFrame:
        """One row per setting: its errors, its rank, and its status with any failure's cause."""
        return self._frame.copy()

    def chart(self) -> Chart:
        return self.curve.chart()

    def page(self, pictures: bool = True) -> Page:
        curve = self.curve
        rows = [
            (
                curve.label(at) + "".join(f" ({name})" for name in names),
                words.number(curve.train[at]),
                words.number(curve.held_out[at]),
                f"{words.number(curve.low[at])} to {words.number(curve.high[at])}",
            )
            for at in range(len(curve.values))
            if (names := [n for n in ("own", "best", "simplest") if getattr(curve, n) == at])
        ]
        how = (
            "A fast path served every setting." if not self.reason else f"Refitted: {self.reason}."
        )
        summary: list[Block] = [
            Table((curve.loss, "training", "new rows", "95% interval"), rows),
            Code(set_params_call("model", self.simplest)),
            curve.chart(in_terminal=True),
        ]
        if pictures and self.weights is not None:
            summary.append(weights_chart(self.weights, curve))
        notes: list[Block] = [words.notice(finding) for finding in self.findings]
        method = Section("Method", [*notes, Text(f"Measured by {self._method}. {how}", muted=True)])
        return Page("SWEEP", f"{curve.conclusion}.", summary=summary, sections=[method])

    def _fields(self) -> Mapping[str, Any]:
        names = ("best", "simplest", "best_error", "flat", "used_path", "reason", "findings")
        return {name: getattr(self, name) for name in names} | {
            "loss": self.curve.loss,
            "settings": self._frame.to_dict("records"),
        }
