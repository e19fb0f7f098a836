"""The search beyond the main axis: parameters moved together, and a winning rival's own axis."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from goodfit.analysis.results import Results
from goodfit.core.settings import short_name
from goodfit.diagnosis.curve import curve_along
from goodfit.diagnosis.gains import Gains
from goodfit.search.candidate import Candidate, Kind, by_group
from goodfit.show.page import Block, Chart, Intervals, Line, Marker, Role, Table, Text
from goodfit.show.words import count, short

MOST_SHAPES = 12


def shapes_picture(gains: Gains, fix: Candidate) -> Iterator[Block]:
    """The best point of each shape of the model's own kind, and the parameters of the best."""
    standings, unit = gains.standings, gains.unit
    groups = by_group(each for each in standings.ratios if each.joint and each.kind.own_kind)
    leaders = [
        fix if fix in group else min(group, key=standings.value) for group in groups.values()
    ]
    if len(leaders) < 2:
        return
    shown = sorted(leaders, key=standings.value)[:MOST_SHAPES]
    best, error = fix if fix in shown else shown[0], gains.error.value
    ends = np.array([[standings.ratios[each].bound(z) for z in (0, -1.96, 1.96)] for each in shown])
    ends = np.minimum(ends, 2 * ends[:, :1])  # a wild interval must not flatten the others
    value, low, high = unit.convert(error * ends.T)
    roles: list[Role] = ["best" if each is best else "data" for each in shown]
    labels = [f"{each.group}: {_varying(each, shown)}" for each in shown]
    ahead = sum(standings.value(each) < 1 for each in leaders)
    yield Chart(
        f"{ahead} of {count(len(leaders), 'shape')} of {best.name} did better on new rows",
        f"{unit.name} on new rows",
        "",
        [
            Intervals(labels, value, low, high, roles),
            Marker(unit.convert(error), "the model of this report", "yours"),
        ],
    )
    now = standings.own.estimator.get_params()
    rows = [
        [short_name(name), "not set" if now.get(name) is None else str(now[name]), str(value)]
        for name, value in best.setting.items()
        if repr(value) != repr(now.get(name))
    ]
    if rows:
        yield Table(["Parameter", "at the start", best.group], rows)
    yield Text(
        "A shape sets several parameters at once, since depth, leaf size, sampling and rounds work "
        "only together. Each is shown at its best.",
        muted=True,
    )


def rival_picture(results: Results[Candidate], gains: Gains, best: Candidate) -> Iterator[Block]:
    """Along the one parameter that varies in the group of `best`, if that is a rival."""
    rival = best.cut.member if best.cut else best
    line = [each for each in results.held_out if each.group == rival.group]
    line = [each for each in line if each in gains.standings.ratios]
    names = [name for name in rival.setting if _differs(name, line)]
    if rival.kind is not Kind.RIVAL or len(names) != 1 or len(line) < 3:
        return
    values = [each.setting[names[0]] for each in line]
    curve = curve_along(short_name(names[0]), values, line, gains, results.validation.loss)
    chart = replace(curve, own=None, best=line.index(rival), simplest=line.index(rival)).chart(
        gains.unit
    )
    title = f"{rival.name[:1].upper()}{rival.name[1:]}: best at {curve.label(line.index(rival))}"
    if gains.about in line:
        yield replace(chart, title=title)
        return
    level = [gains.unit.convert(gains.error.value)] * 2
    own = Line([0, len(line) - 1], level, f"{gains.about.name} on new rows", "yours", dashed=True)
    worst = max(1.1 * gains.error.value, min(1.15 * curve.held_out.max(), 3 * curve.held_out.min()))
    yield replace(chart, title=title, marks=[*chart.marks, own], y_range=gains.unit.range(worst))


def _differs(name: str, candidates: list[Candidate]) -> bool:
    return len({repr(each.setting.get(name)) for each in candidates}) > 1


def _varying(candidate: Candidate, among: list[Candidate]) -> str:
    names = [name for name in candidate.setting if _differs(name, among)][:2]
    return ", ".join(f"{short_name(name)}={short(candidate.setting[name])}" for name in names)
