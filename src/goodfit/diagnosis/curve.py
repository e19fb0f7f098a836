"""The curve along the main axis, put together from what the race measured."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goodfit.analysis.results import Standings
from goodfit.core.losses import Loss
from goodfit.core.settings import short_name
from goodfit.diagnosis.gains import Gains
from goodfit.engine.ranges import Range
from goodfit.search.candidate import Candidate
from goodfit.stats.selection import simplest_within
from goodfit.studies.sweep.axis_curve import AS_GOOD, AxisCurve


def on_axis(main: Range, standings: Standings[Candidate]) -> list[Candidate]:
    """The candidates along the main axis, simplest first."""
    found = (each for each in standings.ratios if each.group == main.name or each is standings.own)
    return sorted(
        found, key=lambda each: main.axis.flexibility(each.setting.get(main.name, main.own))
    )


def axis_curve(main: Range, gains: Gains, train_error: float, loss: Loss) -> AxisCurve | None:
    """None if the report is about a model that does not lie on the axis."""
    line = on_axis(main, gains.standings)
    if len(line) < 2 or gains.about not in line:
        return None
    values = [each.setting.get(main.name, main.own) for each in line]
    curve = curve_along(short_name(main.name), values, line, gains, loss)
    # The model's own point is the one in the report's table: from its fit on all the rows.
    curve.train[line.index(gains.about)] = train_error
    return curve


def curve_along(
    param: str, values: Sequence[Any], line: Sequence[Candidate], gains: Gains, loss: Loss
) -> AxisCurve:
    standings, error = gains.standings, gains.error
    held_out = error.value * np.array([standings.value(each) for each in line])
    relative = np.log(error.value / error.low) / 1.96 if error.low else 0
    # The comparisons are paired, so they are far surer than any one error is.
    margins = held_out * min(relative, AS_GOOD - 1)
    return AxisCurve(
        param,
        values,
        loss.name,
        np.maximum([standings.train_losses[each] for each in line], 0) ** loss.power,
        held_out,
        held_out * error.low / (error.value or 1),
        held_out * error.high / (error.value or 1),
        int(held_out.argmin()),
        simplest_within(held_out, margins, np.arange(len(line))[:, None]),
        line.index(gains.about) if gains.about in line else None,
    )
