"""The colour scale that a chart's fields and shaded points share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goodfit.show.page import Field, Mark, Points
from goodfit.show.palette import RAMP, SERIES
from goodfit.show.series import drawable
from goodfit.show.words import number


@dataclass(frozen=True)
class Shading:
    """Values between neighbouring `edges` share a colour. `names` are for the legend."""

    colours: Sequence[str]
    edges: ArrayLike
    names: Mapping[int, str]

    def levels(self, values: ArrayLike) -> NDArray[np.intp]:
        """Each value's position in `colours`, or -1 if it is missing."""
        floats = drawable(values)
        return np.where(np.isnan(floats), -1, np.searchsorted(self.edges, floats))


def shading(marks: Sequence[Mark], palette: Mapping[str, str]) -> Shading:
    fields = [mark for mark in marks if isinstance(mark, Field)]
    if classes := next((list(field.classes) for field in fields if len(field.classes)), []):
        distinct = [*(palette[name] for name in SERIES), RAMP[0], RAMP[-1], palette["ink"]]
        colours = list(islice(cycle(distinct), len(classes)))
        return Shading(colours, np.arange(len(classes) - 1) + 0.5, dict(enumerate(classes)))

    # The points set the scale: far from them, an overfitted surface takes wild values.
    shades = [mark.shade for mark in marks if isinstance(mark, Points) and mark.shade is not None]
    sources = shades or [field.z for field in fields]
    values = np.concatenate([[], *(drawable(source).ravel() for source in sources)])
    values = values[~np.isnan(values)]
    if not len(values):
        return Shading(RAMP, [], {})
    steps = np.linspace(values.min(), values.max(), len(RAMP))
    named = (0, len(RAMP) // 2, len(RAMP) - 1) if steps[0] < steps[-1] else (0,)
    return Shading(RAMP, (steps[:-1] + steps[1:]) / 2, {at: number(steps[at]) for at in named})
