"""What the checks leave in doubt: a leak that the user has not ruled on, or a check that failed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.verdict import Judgement
from goodfit.search.candidate import Candidate
from goodfit.show.words import listing


def suspected_leaks(findings: Iterable[Finding]) -> list[str]:
    return [name for each in findings if each.kind == "target_leak" for name in each.columns]


def without_remedies(judgement: Judgement, model: Candidate) -> Judgement:
    """A remedy that was chosen with a leak in the table only uses the leak better."""
    return replace(judgement, fix=model, winner=model, single=model)


def with_doubts(report: Diagnosis, checked: Sequence[Finding], unable: Sequence[str]) -> Diagnosis:
    """`report`, as far as the checks' findings and those that were `unable` to run support it."""
    report = replace(report, could_not_check=unable)
    if leaks := suspected_leaks(checked):
        it = "it" if len(leaks) == 1 else "them"
        return replace(
            report,
            verdict=Verdict.INCONCLUSIVE,
            headline=f"{report.model} cannot be judged while {listing(map(repr, leaks))} may give "
            f"the target away. Drop {it}, or vouch for {it}.",
            leaning=None,
            rows_needed=None,
            remedies=[],
            findings=[each for each in report.findings if each in checked],
            forecast=None,
            bias_variance=None,
            segments=[],
        )
    naive = next((each for each in report.findings if each.kind == "naive_baseline"), None)
    if report.verdict is Verdict.GOOD and naive and naive.serious:
        headline = (
            f"No setting of {report.model} helps much, but a forecast with no model beats it."
        )
        return replace(report, verdict=Verdict.OUTCLASSED, headline=headline)
    if report.verdict is Verdict.GOOD and report.has("failed_check"):
        headline = f"{report.model} looks fine, but a check of the data failed."
        return replace(
            report, verdict=Verdict.INCONCLUSIVE, leaning=Verdict.GOOD, headline=headline
        )
    return report
