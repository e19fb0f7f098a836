"""The curve along the main axis, put together from what the race measured."""

from collections.abc import Mapping

import numpy as np

from goodfit.core.estimate import Estimate
from goodfit.core.settings import short_name
from goodfit.diagnosis.candidate import Candidate
from goodfit.diagnosis.search import Search
from goodfit.diagnosis.subject import Glimpse, Subject
from goodfit.stats.held_out import Ratio
from goodfit.stats.selection import simplest_within
from goodfit.studies.sweep.axis_curve import AxisCurve


def curve_through(
    search: Search,
    about: Candidate,
    standings: Mapping[Candidate, Ratio],
    error: Estimate,
    subject: Subject,
) -> AxisCurve | None:
    """None without an axis, or if the report is about a model that does not lie on it."""
    race, main = search.race, search.main
    if main is None:
        return None
    line = [each for each in standings if each.line == main.name or each is race.own]
    if len(line) < 2 or about not in line:
        return None
    values = {each: each.setting.get(main.name, main.own) for each in line}
    line.sort(key=lambda each: main.axis.flexibility(values[each]))
    held_out = error.value * np.array([standings[each].value for each in line])
    best = int(held_out.argmin())
    standard_error = (
        held_out * np.log(error.value / error.low) / 1.96 if error.low else 0 * held_out
    )
    subject.along = race.own.model, [each.setting for each in line]
    subject.glimpses |= {place: Glimpse.of(race, each) for place, each in enumerate(line)}
    return AxisCurve(
        short_name(main.name),
        [values[each] for each in line],
        race.lab.loss.name,
        np.maximum([each.train_loss for each in line], 0) ** race.lab.loss.power,
        held_out,
        held_out * error.low / (error.value or 1),
        held_out * error.high / (error.value or 1),
        best,
        simplest_within(held_out, standard_error, np.arange(len(line))[:, None]),
        line.index(about),
    )
