"""The parts of the error along one axis, and the picture of them stacked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.estimate import Estimate
from goodfit.core.settings import Setting
from goodfit.show import words
from goodfit.show.page import Chart, Intervals, Mark, Marker, Role, Stack, Table
from goodfit.show.words import short

MEANINGS = (
    "Variance is how much the predictions change with the rows that the model happens to train "
    "on; a simpler model or averaging lowers it. Bias is what the model gets wrong whichever rows "
    "it sees; a more flexible model lowers it. Noise is what no model can predict from the inputs."
)


@dataclass(frozen=True)
class Along:
    """The settings to measure, the model's own among them."""

    param: str
    values: Sequence[Any]
    settings: Sequence[Setting]
    own: int

    def frame(self, **columns: Array) -> pd.DataFrame:
        index = pd.Index(self.values, name=self.param or None, dtype=object, tupleize_cols=False)
        return pd.DataFrame(columns, index)

    def fields(self, frame: pd.DataFrame) -> dict[str, Any]:
        records = frame.reset_index(names="value").to_dict("records")
        return {"param": self.param or None, "along": records}

    def chart(self, title: str, loss: str, layers: Sequence[tuple[str, Role, Array]]) -> Chart:
        if len(self.values) == 1:
            labels, roles, heights = zip(*layers[::-1], strict=True)
            ends = np.concatenate(heights)
            return Chart(title, loss, "", [Intervals(labels, ends, 0 * ends, ends, roles)])
        x, total = np.arange(len(self.values)), np.sum([layer[2] for layer in layers], axis=0)
        best = int(np.nanargmin(total))
        marks: list[Mark] = [
            Stack(x, layers),
            Marker(self.own, "yours", "yours"),
            Marker(best, "lowest total", "best"),
        ]
        # A setting that goes wild must not flatten the rest of the picture.
        top = min(np.nanmax(total), 6 * total[best])
        top = 1.08 * max(top, min(total[self.own], 100 * total[best]))
        return Chart(
            title,
            self.param,
            loss,
            marks,
            x_ticks=[(float(at), short(value)) for at, value in enumerate(self.values)],
            y_range=(0, float(top)) if top > 0 else None,
        )


def largest_part(variance: float, bias: float, noise: float, noise_is_known: bool) -> str:
    """A conclusion that names the larger of the two parts that a better model could remove."""
    total = variance + bias + noise
    if not total:
        return "The model makes no error, so there is nothing to split"
    if noise > 0.8 * total:
        if noise_is_known:
            return f"{noise / total:.0%} of the error is noise, which no model can remove"
        return f"{noise / total:.0%} of the error may be noise: no model tried avoids it"
    if variance >= bias:
        return f"{variance / total:.0%} of the error is variance: the fit shifts with its rows"
    return f"{bias / total:.0%} of the error is bias: the model misses part of the pattern"


def parts_table(loss: str, parts: Mapping[str, Estimate], total: float) -> Table:
    rows = [
        (
            name,
            words.number(part.value),
            f"{words.number(part.low)} to {words.number(part.high)}" * (part.low < part.high),
            f"{min(part.value / (total or 1), 1):.0%}",
        )
        for name, part in parts.items()
    ]
    return Table(["", loss, "95% interval", "share"], rows)
