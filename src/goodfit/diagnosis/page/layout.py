"""The order of a diagnosis's page: the answer, what to do, and then the evidence."""

from collections.abc import Iterator

from goodfit.diagnosis.page.errors import errors_table, measures_explained
from goodfit.diagnosis.page.next_step import Steps, python_steps
from goodfit.diagnosis.page.remedies import every_remedy, what_helps
from goodfit.diagnosis.page.segments import segments_section
from goodfit.diagnosis.page.severity import severity
from goodfit.diagnosis.summary import Summary
from goodfit.show import words
from goodfit.show.finding_titles import title_of
from goodfit.show.page import Block, Code, Page, Section, Text
from goodfit.studies.bias_variance.parts import MEANINGS
from goodfit.studies.forecast.page import chart as forecast_chart


def describe(report: Summary, pictures: bool, steps: Steps | None = None) -> Page:
    """`steps` replaces the Python that applies the remedies."""
    steps = steps or python_steps(report, pictures)
    summary: list[Block] = [*_unchecked(report), errors_table(report), measures_explained(report)]
    sections = [*segments_section(report, pictures), Section("Also noticed", [*_notes(report)])]
    if pictures:
        title = "What helps" if report.winner else "What else was tried"
        remedies = Section(title, [*every_remedy(report)])
        summary += steps.others
        # With a leak, the pictures would be of the leak and not of the model.
        evidence = () if report.has("target_leak") else _evidence(report)
        sections = [remedies, *sections, *evidence, Section("Method", [*_method(report)])]
    else:
        summary += what_helps(report)
    return Page(
        report.verdict.upper(),
        report.headline,
        words.TONES[report.verdict],
        summary,
        sections,
        [words.notice(each) for each in report.findings if each.serious],
        lead=severity(report),
        next_step=steps.first if pictures else [*steps.first, *steps.others],
    )


def _unchecked(report: Summary) -> Iterator[Block]:
    for check in report.could_not_check:
        yield _not_checked(check, report.not_checked[check])


def _not_checked(check: str, reason: str) -> Text:
    title = title_of(check)
    return Text(f"Not checked for {title[0].lower()}{title[1:]}: {reason.rstrip('.')}.", muted=True)


def _notes(report: Summary) -> Iterator[Block]:
    for finding in report.findings:
        if not finding.serious:
            yield words.notice(finding)
            if finding.code:
                yield Code(finding.code)
    if report.tuning and not report.tuning.overfit:
        yield Text(str(report.tuning))


def _evidence(report: Summary) -> Iterator[Section]:
    pictures, unit = report.pictures, report.unit
    if report.curve:
        explained = Text(
            "A model that is too simple errs on its training rows and on new rows alike. One that "
            "is too flexible fits its training rows ever better while it gets worse on new ones. "
            "Settings that fell behind early were measured on fewer splits.",
            muted=True,
        )
        slider = report.curve.slider(unit, pictures.frame, pictures.along_axis)
        yield Section("From simple to flexible", [slider, explained, *pictures.of_weights])
    yield Section("Several parameters at once", pictures.of_shapes)
    yield Section("The best other kind of model", pictures.of_rival)
    yield Section("Right and wrong answers", pictures.of_classes)
    yield Section("The fit", pictures.of_fit)
    studies: list[Block] = [forecast_chart(report.forecast, unit)] if report.forecast else []
    if report.bias_variance:
        squares = " The parts add up as squares." * (unit.power != 1)
        studies += [report.bias_variance.shares_chart(), Text(MEANINGS + squares, muted=True)]
    if not unit.is_negligible(report.error.value):
        yield Section("More data, bias and variance", studies)


def _method(report: Summary) -> Iterator[Block]:
    yield Text(
        f"The {report.unit.name} was measured by {report.method}; the model had "
        f"{words.count(report.rows, 'row')} to learn from. Every remedy faced the same held-out "
        "rows. The verdict comes from what the remedies gained there, never from the gap between "
        "training and held-out error. The best of many remedies is partly lucky, so every gain "
        "is corrected for that."
        + " The pictures are of the validation rows."
        * report.has_test_rows
    )
    for check, reason in report.not_checked.items():
        if check not in report.could_not_check:
            yield _not_checked(check, reason)
