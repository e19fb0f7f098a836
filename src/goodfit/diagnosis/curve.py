"""The curve along the main axis, put together from what the race measured."""

import numpy as np

from goodfit.analysis.results import Standings
from goodfit.core.estimate import Estimate
from goodfit.core.losses import Loss
from goodfit.core.settings import short_name
from goodfit.engine.ranges import Range
from goodfit.search.candidate import Candidate
from goodfit.stats.selection import simplest_within
from goodfit.studies.sweep.axis_curve import AxisCurve


def on_axis(main: Range, standings: Standings[Candidate]) -> list[Candidate]:
    """The candidates along the main axis, simplest first."""
    found = (each for each in standings.ratios if each.group == main.name or each is standings.own)
    return sorted(
        found, key=lambda each: main.axis.flexibility(each.setting.get(main.name, main.own))
    )


def axis_curve(
    main: Range, standings: Standings[Candidate], about: Candidate, error: Estimate, loss: Loss
) -> AxisCurve | None:
    """None if the report is `about` a model that does not lie on the axis."""
    line = on_axis(main, standings)
    if len(line) < 2 or about not in line:
        return None
    held_out = error.value * np.array([standings.value(each) for each in line])
    standard_error = held_out * (np.log(error.value / error.low) / 1.96 if error.low else 0)
    return AxisCurve(
        short_name(main.name),
        [each.setting.get(main.name, main.own) for each in line],
        loss.name,
        np.maximum([standings.train_losses[each] for each in line], 0) ** loss.power,
        held_out,
        held_out * error.low / (error.value or 1),
        held_out * error.high / (error.value or 1),
        int(held_out.argmin()),
        simplest_within(held_out, standard_error, np.arange(len(line))[:, None]),
        line.index(about),
    )
