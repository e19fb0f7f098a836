"""The one thing to do next, and the other ways on, for a reader who has the report in Python."""

from collections.abc import Sequence
from typing import NamedTuple

from goodfit.core.verdict import Verdict
from goodfit.diagnosis.summary import Remedy, Summary
from goodfit.show.page import Code, Text

LONGEST_CODE = 12  # lines, in a terminal
WORTH_CODE = 0.03  # the least gain of a fix that is offered beside a better remedy
ENOUGH = 0.25  # of the winner's gain, for a smaller change to be the one to make
_BEFORE_CODE = {
    "target_leak": "Drop the suspected leak, and run again to get a verdict:",
    "oversampled": "Oversample inside each fold, by giving the real rows to this:",
}


class Steps(NamedTuple):
    first: Sequence[Text | Code]
    others: Sequence[Text | Code] = ()


def first_remedy(report: Summary) -> Remedy | None:
    """The smallest change that gets much of the gain."""
    if not (winner := report.winner):
        return None
    fixes = filter(None, (report.quick_fix, report.fix))
    return next((each for each in fixes if each.gain >= ENOUGH * winner.gain.value), winner)


def urgent_codes(report: Summary) -> list[Code]:
    """The cures for serious findings, which come before any remedy."""
    return [
        Code(each.code, _BEFORE_CODE.get(each.kind, "First deal with the warning above:"))
        for each in report.findings
        if each.serious and each.code
    ]


def without_code(report: Summary) -> list[Text]:
    """What to do, where that is not to type something."""
    if urgent_codes(report):
        return []
    if report.has("no_signal"):
        return [Text("Next: look at the data, since no model can help until it holds a pattern.")]
    if report.rows_needed:
        return [Text(f"Next: get about {report.rows_needed:,} rows, and run this again.")]
    if report.verdict is Verdict.INCONCLUSIVE and report.has("incomplete"):
        return [Text("Next: run this again with more time.")]
    if any(each.serious and not each.code for each in report.findings):
        return [Text("Next: deal with the warning above.")]
    if report.verdict is Verdict.GOOD:
        return [Text("Nothing needs to change.")]
    return []


def purpose(report: Summary, remedy: Remedy) -> str:
    """How a label for the remedy's code begins."""
    if remedy is not report.winner:
        return "To keep this kind of model" if remedy.cures else "For the best single model"
    return "For the last small gain" if report.verdict is Verdict.GOOD else "For the lowest error"


def other_remedies(report: Summary) -> list[Remedy]:
    """Those worth having code for, beside the first."""
    first, fix = first_remedy(report), report.quick_fix or report.fix
    wanted = (
        [fix if fix and fix.gain > WORTH_CODE else None, report.winner, report.best_single]
        if first
        else []
    )
    return [each for each in dict.fromkeys(wanted) if each and each is not first and each.gain > 0]


def in_order(report: Summary, codes: Sequence[Code]) -> Steps:
    """The first of `codes` is the next step, unless no model can learn from these rows."""
    first = 0 if report.has("no_signal") and not urgent_codes(report) else 1
    return Steps([*without_code(report), *codes[:first]], codes[first:])


def python_steps(report: Summary, pictures: bool) -> Steps:
    first, codes = first_remedy(report), urgent_codes(report)
    for remedy in filter(None, [first, *other_remedies(report)]):
        lead, lines = purpose(report, remedy), remedy.code.count("\n") + 1
        if lines <= (LONGEST_CODE if remedy is first else 1):
            codes.append(Code(remedy.code, f"{lead}, type:"))
            continue
        if remedy is first or remedy is report.winner or not pictures:
            codes.append(_from_the_report(report, remedy))
        if pictures:
            codes.append(Code(remedy.code, f"{lead}, the source of {remedy.change}:", folded=True))
    return in_order(report, codes)


def _from_the_report(report: Summary, remedy: Remedy) -> Code:
    lead = purpose(report, remedy)
    if remedy is report.winner:
        source = "model = report.best_estimator  # its source is report.winner.code"
        return Code(source, f"{lead}, take the best remedy, ready fitted:")
    name = next(n for n in ("quick_fix", "fix", "best_single") if getattr(report, n) is remedy)
    source = f"model = report.{name}.estimator  # its source is report.{name}.code"
    return Code(source, f"{lead}, unfitted:")
