"""The parts of the table where the model errs most."""

from collections.abc import Iterator

from goodfit.analysis.segments import LEAST_RATIO, Segment
from goodfit.core.choose_loss import SQUARED_ERROR
from goodfit.diagnosis.summary import Summary
from goodfit.show.display_unit import DisplayUnit
from goodfit.show.page import Block, Chart, Intervals, Marker, Section, Text
from goodfit.show.words import count, number

FAR = 1000  # times the error of the other rows, which is then next to nothing


def segments_section(report: Summary, pictures: bool) -> Iterator[Section]:
    if not report.segments or report.unit.is_negligible(report.error.value):
        return
    unit = _unit(report)
    blocks: list[Block] = [Text(_sentence(each, unit)) for each in report.segments]
    if pictures:
        note = "Each rule was found on half of the rows, and its error measured on the other half."
        blocks += [_chart(report, unit), Text(note, muted=True)]
    yield Section("Where it errs most", blocks)


def _unit(report: Summary) -> DisplayUnit:
    """The report's, unless that is a score or has no value for one row."""
    loss = report.segments[0].loss
    if loss == report.loss and not report.unit.is_score:
        return report.unit
    return DisplayUnit.of(SQUARED_ERROR) if loss == SQUARED_ERROR.name else DisplayUnit(loss)


def _sentence(segment: Segment, unit: DisplayUnit) -> str:
    ratio = segment.ratio**unit.power
    times = f"{number(ratio, 2)} times" if ratio < FAR else "far above"
    compared = f"{times} that of the other rows"
    if segment.ratio < LEAST_RATIO:
        compared = "which stands out once the worse rows are set aside"
    return (
        f"{segment.description} ({count(len(segment.rows), 'row')}): the {unit.name} is "
        f"{unit.text(segment.error.value)}, {compared}. {segment.explanation}"
    ).strip()


def _chart(report: Summary, unit: DisplayUnit) -> Chart:
    errors = [each.error for each in report.segments]
    labels = [each.description for each in report.segments]
    ends = [[each.value, each.low, min(each.high, 3 * each.value)] for each in errors]
    value, low, high = (
        [unit.convert(each) for each in column] for column in zip(*ends, strict=True)
    )
    marks = Intervals(labels, value, low, high, ["held_out"] * len(labels))
    if unit is report.unit:
        usual = Marker(unit.convert(report.validation_error.value), "all rows", "yours")
    else:
        worst = report.segments[0]
        usual = Marker(
            unit.convert(worst.error.value / worst.ratio), f"outside {worst.description}", "yours"
        )
    return Chart("The error is far from even", f"{unit.name} on new rows", "", [marks, usual])
