"""A diagnosis as a page: the answer, then the evidence, then what to type."""

from collections.abc import Iterator, Sequence

from goodfit.analysis.measures import RARE
from goodfit.core.estimate import Estimate
from goodfit.diagnosis.summary import Remedy, Summary
from goodfit.show import words
from goodfit.show.page import (
    Block,
    Chart,
    Code,
    Intervals,
    Marker,
    Page,
    Role,
    Section,
    Table,
    Text,
)

_SHORT = {"average precision": "AP", "accuracy": "acc.", "precision": "prec."}
LONGEST_CODE = 9  # lines, on the first screen
_BEFORE_CODE = {
    "target_leak": "To drop the suspected leak and get a verdict:",
    "oversampled": "To oversample inside each fold, give the real rows to this:",
}


def describe(report: Summary, pictures: bool, to_type: Sequence[Block] | None = None) -> Page:
    """`to_type` replaces the Python that applies the remedies."""
    notes: list[Block] = [words.notice(each) for each in report.findings if not each.serious]
    sections = [*_evidence(report)] if pictures else []
    if report.segments:
        sections.append(Section("Where it errs most", [*_segments(report)]))
    if report.tuning and not report.tuning.overfit:
        notes.append(Text(str(report.tuning)))
    if notes:
        sections.append(Section("Also noticed", notes))
    sections.append(Section("Method", [*_method(report)], in_terminal=False))
    code = _python(report) if to_type is None else to_type
    return Page(
        report.verdict.upper(),
        report.headline,
        words.TONES[report.verdict],
        [
            *_unchecked(report),
            _errors(report),
            *_why_this_loss(report),
            *_what_helps(report),
            *code,
            *_cures(report),
        ],
        sections,
        [words.notice(each) for each in report.findings if each.serious],
    )


def remedies_chart(report: Summary) -> Chart:
    shown = [each for each in report.remedies if each.gain.value > -0.5][:10] or report.remedies[:3]
    shown += [each for each in (report.fix, report.winner) if each and each not in shown]
    lead = report.winner or report.fix
    title = "No remedy lowers the error clearly"
    if lead:
        title = f"The error falls by {lead.gain.value:.0%} with {lead.change}"
    roles: list[Role] = ["best" if each is lead else "held_out" for each in shown]
    gains = [each.gain for each in shown]
    marks = Intervals(
        [each.description for each in shown],
        [-100 * gain.value for gain in gains],
        [-100 * gain.high for gain in gains],
        [min(-100 * gain.low, max(100, -150 * gain.value)) for gain in gains],
        roles,
    )
    unchanged = Marker(0, "no change", "yours")
    return Chart(title, f"change in the {report.loss}, % (lower is better)", "", [marks, unchanged])


def _unchecked(report: Summary) -> Iterator[Block]:
    for check in report.could_not_check:
        yield Text(f"Not checked for {check}: {report.not_checked[check]}.", muted=True)


def _cures(report: Summary) -> Iterator[Block]:
    for finding in report.findings:
        if finding.code:
            yield Text(_BEFORE_CODE.get(finding.kind, f"For {finding.kind}:"))
            yield Code(finding.code)


def _errors(report: Summary) -> Table:
    rooted, score = report.shown_as_root, report.score * (report.score != "accuracy")
    lead = "RMSE" if rooted else score or report.loss
    baseline = report.measures.get("baseline", {})
    rare = "recall" in baseline and baseline["accuracy"] > 1 - RARE
    # A terminal has room for few columns, so the AUC gives way to average precision.
    hidden = [lead, *(("AUC",) if rare else ("recall", "precision", "average precision"))]
    beside = [name for name in report.measures["new"] if name not in hidden]

    def row(label: str, error: Estimate | float | None, measures: str) -> list[str]:
        ends = [] if error is None else [float(error)]
        if isinstance(error, Estimate):
            ends += [error.high, error.low] if score else [error.low, error.high]
        shown = [words.number(end**0.5 if rooted else 1 - end if score else end) for end in ends]
        figures = report.measures[measures]
        return [
            label,
            "".join(shown[:1]) or (words.number(figures[lead]) if lead in figures else ""),
            " to ".join(shown[1:]),
            *(_measure(name, figures[name]) if name in figures else "" for name in beside),
        ]

    # A perfect fit leaves rounding behind, which is no figure to print.
    train_error = report.train_error if report.train_error > 1e-12 * report.error.value else 0.0
    rows = [row("training rows", train_error, "training")]
    if report.shuffled_error:
        rows.append(row("shuffled rows", report.shuffled_error, "shuffled"))
    rows.append(row("new rows", report.error, "new"))
    if report.winner:
        rows.append(
            row("best remedy" if rare else "new rows, best remedy", report.best_error, "best")
        )
    if rare:
        rows.append(row("commonest class", None, "baseline"))
    if rare and len(lead) > 6:  # its full name heads the next table
        lead = "score" if score else "error"
    return Table(
        ["", lead, "95% interval", *(_SHORT.get(name, name) if rare else name for name in beside)],
        rows,
    )


def _measure(name: str, value: float) -> str:
    return words.number(value) if name == "RMSE" else f"{value:.2f}"


def _why_this_loss(report: Summary) -> Iterator[Block]:
    if report.loss_reason:
        yield Text(f"Judged by the {report.loss}, because {report.loss_reason}.", muted=True)


def _what_helps(report: Summary) -> Iterator[Block]:
    shown = _distinct(report.remedies)[:3]
    if report.winner:
        wanted = (report.winner, report.best_single, report.fix, report.quick_fix)
        shown = [each for each in report.remedies if each in wanted]
    rows = [_change_row(report, each.description, each.gain) for each in shown]
    perfect = min(report.measures["new"].get(name, 1) for name in ("R²", "accuracy")) > 1 - 1e-9
    if (forecast := report.forecast) and forecast.signal and not perfect:
        label = f"all {forecast.rows:,} rows" if report.has("sampled") else "four times the rows"
        label += " (a guess)" if forecast.caveat else " (a forecast)"
        rows.append(_change_row(report, label, forecast.ratio.complement()))
    if rows:
        title = "What helps" if report.winner else "What else was tried"
        yield Table([title, _changing(report), "95% interval"], rows)


def _distinct(remedies: Sequence[Remedy]) -> list[Remedy]:
    """A rival may be the very model that a cure leads to, or the one that the report is about."""
    seen: dict[tuple[float, float], Remedy | None] = {(0, 0): None}
    for each in remedies:
        seen.setdefault((round(each.gain.value, 3), round(each.gain.low, 3)), each)
    return list(filter(None, seen.values())) or list(remedies)


def _changing(report: Summary) -> str:
    return report.loss if report.score in ("", "accuracy") else report.score


def _change_row(report: Summary, label: str, gain: Estimate) -> list[str]:
    if _changing(report) != report.loss:  # a score rises by the share of its shortfall that goes
        shares = (gain.value, gain.low, gain.high)
        value, low, high = (f"{share * report.validation_error.value:+.3f}" for share in shares)
        return [label, value, f"{low} to {high}"]
    interval = f"{words.change(-gain.high)} to {words.change(-gain.low)}"
    return [label, words.change(-gain.value), interval]


def _python(report: Summary) -> Iterator[Block]:
    winner, fix = report.winner, report.quick_fix or report.fix
    if winner is None:
        return
    if fix and fix is not winner:
        yield Text("To keep this kind of model, type:")
        yield Code(fix.code)
    if winner.code.count("\n") < LONGEST_CODE and fix in (None, winner):
        yield Text("Type this, or take it ready fitted as report.best_estimator:")
        yield Code(winner.code)
    else:
        yield Text("For the lowest error, take the best remedy, ready fitted:")
        yield Code("model = report.best_estimator  # its source is report.winner.code")
    if report.best_single and report.best_single not in (winner, fix):
        yield Text("For the best single model, unfitted:")
        yield Code("model = report.best_single.estimator  # its source is report.best_single.code")


def _segments(report: Summary) -> Iterator[Block]:
    for each in report.segments:
        times = f"{each.ratio:.1f} times that of" if each.ratio < 1000 else "far above that of"
        yield Text(
            f"{each.description} ({words.count(len(each.rows), 'row')}): the {each.loss} is "
            f"{words.number(each.error.value)}, {times} the other rows. {each.explanation}".strip()
        )


def _evidence(report: Summary) -> Iterator[Section]:
    if report.pictures.along_axis:
        slider, *weights = report.pictures.along_axis
        explained = Text(
            "A model that is too simple errs on its training rows and on new rows alike. One that "
            "is too flexible fits its training rows ever better while it gets worse on new ones.",
            muted=True,
        )
        blocks: list[Block] = [slider, explained, *weights]
        yield Section("From simple to flexible", blocks, in_terminal=False)
    if report.remedies:
        rows = [_change_row(report, each.description, each.gain) for each in report.remedies]
        table = Table(["Remedy", _changing(report), "95% interval"], rows)
        code: list[Block] = (
            [Text("The best remedy in Python:"), Code(report.winner.code)] if report.winner else []
        )
        yield Section("Every remedy that was tried", [remedies_chart(report), table, *code], False)
    yield Section("The fit", report.pictures.of_fit, in_terminal=False)
    if studies := [each.chart() for each in (report.forecast, report.bias_variance) if each]:
        yield Section("More data, bias and variance", studies, in_terminal=False)


def _method(report: Summary) -> Iterator[Block]:
    yield Text(
        f"The {report.loss} was measured by {report.method}, on {report.rows:,} rows. Every remedy "
        "faced the same splits. The verdict comes from what the remedies gained on held-out rows, "
        "never from the gap between training and held-out error. The best remedy's error is "
        "corrected for its having been chosen among many."
    )
    for check, reason in report.not_checked.items():
        if check not in report.could_not_check:
            yield Text(f"Not checked for {check}: {reason}", muted=True)
