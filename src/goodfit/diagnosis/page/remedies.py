"""The remedies that were tried, each with its error and the change that this amounts to."""

from collections.abc import Iterator, Sequence

from goodfit.core.estimate import Estimate
from goodfit.diagnosis.summary import Remedy, Summary
from goodfit.show.page import Bar, Block, Chart, Intervals, Marker, Role, Table, Text

MOST_IN_BRIEF = 3
MOST_IN_CHART = 8
CONSTANT = "constant"  # the group of the remedy that the baseline stands for

Row = tuple[str, Estimate]  # a label and a gain


def error_after(report: Summary, gain: Estimate) -> float:
    return report.validation_error.value * (1 - gain.value)


def what_helps(report: Summary) -> Iterator[Block]:
    """The few remedies that matter, for the terminal."""
    listed = _listed(report)
    shown = [each for each in listed if each in _chosen(report)] or listed[:MOST_IN_BRIEF]
    if rows := [(each.description, each.gain) for each in shown] + _more_rows(report):
        title = "What helps" if report.winner else "What else was tried"
        yield _table(report, title + ", on validation rows" * report.has_test_rows, rows)


def every_remedy(report: Summary) -> Iterator[Block]:
    listed = _listed(report)
    if not (rows := [(each.description, each.gain) for each in listed] + _more_rows(report)):
        return
    changes = [_relative(report, gain) for _, gain in rows]
    reach = max(0.05, *(-low for _, low, _ in changes), *(min(at, 0.3) for at, _, _ in changes))
    roles = [_role(report, each) for each in listed] + ["data"] * (len(rows) - len(listed))
    bars = [
        Bar(value / reach, low / reach, high / reach, role)
        for (value, low, high), role in zip(changes, roles, strict=True)
    ]
    table = _table(report, "", rows)
    yield Table(table.header, table.rows, bars)
    rows_of = "validation rows" if report.has_test_rows else "new rows"
    yield Text(
        f"Each change is from the {report.unit.text(report.validation_error.value)} on {rows_of}, "
        "less the luck of choosing among many. Where an interval spans zero, the change may be "
        "chance.",
        muted=True,
    )


def remedies_chart(report: Summary) -> Chart:
    listed, unit = _listed(report), report.unit
    shown = [
        each for at, each in enumerate(listed) if at < MOST_IN_CHART or each in _chosen(report)
    ]
    error, title = report.validation_error.value, "No remedy lowers the error clearly"
    if winner := report.winner:
        title = f"The best remedy has {unit.gain(1 - winner.gain.value, error)}"
    ratios = [each.gain.complement() for each in shown]
    marks = Intervals(
        [each.description for each in shown],
        [unit.convert(error * each.value) for each in ratios],
        [unit.convert(error * each.low) for each in ratios],
        [unit.convert(error * min(each.high, 2 * each.value)) for each in ratios],
        [_role(report, each) for each in shown],
    )
    as_it_is = Marker(unit.convert(error), "as it is", "yours")
    return Chart(title, f"{unit.name} on new rows", "", [marks, as_it_is])


def _chosen(report: Summary) -> list[Remedy]:
    wanted = (report.winner, report.best_single, report.fix, report.quick_fix)
    return [each for each in wanted if each and report.winner]


def _listed(report: Summary) -> list[Remedy]:
    """One of each group. A rival may also be the very model that another remedy leads to."""
    if not report.winner and report.unit.is_negligible(report.error.value):
        return []

    def keys(remedy: Remedy) -> set[object]:
        return {remedy.group, (round(remedy.gain.value, 4), round(remedy.gain.low, 4))}

    chosen, listed = _chosen(report), []
    seen = {CONSTANT, (0, 0)}.union(*map(keys, chosen))
    for each in report.remedies:
        if each in chosen or not keys(each) & seen:
            listed.append(each)
            seen |= keys(each)
    return listed


def _more_rows(report: Summary) -> list[Row]:
    forecast = report.forecast
    perfect = report.measures["new"].get("accuracy") == 1
    if (
        not (forecast and forecast.signal)
        or perfect
        or report.unit.is_negligible(report.error.value)
    ):
        return []
    label = f"all {forecast.rows:,} rows" if report.has("sampled") else "four times the rows"
    label += " (a guess)" if forecast.caveat else " (a forecast)"
    return [(label, forecast.ratio.complement())]


def _table(report: Summary, corner: str, rows: Sequence[Row]) -> Table:
    unit, error, cells = report.unit, report.validation_error.value, []
    for label, gain in rows:
        change, *ends = (unit.change(1 - each, error) for each in (gain.value, gain.high, gain.low))
        interval = " to ".join(ends[::-1] if unit.is_score else ends) * (ends[0] != ends[1])
        cells.append([label, unit.text(error_after(report, gain)), change, interval])
    return Table([corner, unit.name, "change", "95% interval"], cells)


def _relative(report: Summary, gain: Estimate) -> list[float]:
    """The change in the error as it is shown, and the low and the high end of that."""
    return [max(1 - each, 0) ** report.unit.power - 1 for each in (gain.value, gain.high, gain.low)]


def _role(report: Summary, remedy: Remedy) -> Role:
    return "best" if remedy in _chosen(report) and remedy.gain > 0 else "data"
