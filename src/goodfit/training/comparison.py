"""Several runs, ranked by their best held-out value."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.show.page import Chart, Marker, Page, Section, Text
from goodfit.show.result import Result
from goodfit.show.words import TONES, listing, notice
from goodfit.training.curve import AS_GOOD
from goodfit.training.names import metric
from goodfit.training.report import LabelledCurve, LogReport, curves_chart, readings_table
from goodfit.training.wording import CAVEAT, figure, place

MAX_CURVES = 5


@dataclass(frozen=True)
class Comparison(Result):
    """Several training runs, ranked by the best value of the metric that most of them share.

    The ranking holds only if the runs were validated on the same rows.

    Parameters
    ----------
    ranked : tuple of LogReport
        The runs that share the metric, best first.
    unranked : tuple of LogReport
        The other runs.
    findings : tuple of Finding
        The files that could not be read.

    Attributes
    ----------
    runs : tuple of LogReport
        The ranked runs, then the others.
    best : LogReport
        The first run.
    verdict : Verdict
        The verdict on the best run.

    See Also
    --------
    diagnose_log : Make a comparison from several logs.
    LogReport : The report on one run.

    Examples
    --------
    >>> from goodfit import diagnose_log
    >>> comparison = diagnose_log("lightning_logs")  # doctest: +SKIP
    >>> comparison.best.source  # doctest: +SKIP
    'lightning_logs/version_3/metrics.csv'
    """

    ranked: tuple[LogReport, ...]
    unranked: tuple[LogReport, ...]
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, reports: Sequence[LogReport], findings: tuple[Finding, ...]) -> "Comparison":
        counts = Counter(filter(None, map(_metric_key, reports)))
        common = max(counts, key=counts.__getitem__, default=())
        ranked = sorted((each for each in reports if _metric_key(each) == common), key=_best_loss)
        return cls(tuple(ranked), tuple(r for r in reports if _metric_key(r) != common), findings)

    @property
    def runs(self) -> tuple[LogReport, ...]:
        return self.ranked + self.unranked

    @property
    def best(self) -> LogReport:
        return self.runs[0]

    @property
    def verdict(self) -> Verdict:
        return self.best.verdict

    def _fields(self) -> Mapping[str, Any]:
        return {
            "verdict": self.verdict,
            "best": self.best.source if self.ranked else None,
            "runs": [
                {"rank": rank if rank <= len(self.ranked) else None, **run.to_dict()}
                for rank, run in enumerate(self.runs, start=1)
            ],
            "findings": self.findings,
        }

    def chart(self) -> Chart:
        best = self.best
        curves: list[LabelledCurve] = [
            (run.held_out, self._label(run), "series")
            for run in self.ranked
            if run.held_out and run.unit == best.unit
        ]
        if not curves or best.best_step is None:
            return best.chart()
        marker = Marker(best.best_step, f"best: {place(best.unit, best.best_step)}", "best")
        title = f"{self._label(best)} reaches the best {best.monitor}"
        return curves_chart(title, best.unit, curves[:MAX_CURVES], [marker])

    def page(self, pictures: bool = True) -> Page:
        best = self.best
        sections = []
        for title, runs in (("Best first", self.ranked), ("Not comparable", self.unranked)):
            if runs:
                table = readings_table([self._label(r) for r in runs], (r.reading for r in runs))
                used = dict.fromkeys(f"{r.monitor or 'none'} (by {r.unit})" for r in runs)
                columns = Text(f"Held out: {listing(used)}.", muted=True)
                sections.append(Section(title, [table, columns]))
        steps = [Text(best.headline), *map(Text, best.advice), Text(CAVEAT, muted=True)]
        sections.append(Section(f"What to try for {self._label(best)}", steps))
        if findings := best.findings + self.findings:
            sections.append(Section("Also noticed", [notice(each) for each in findings]))
        preface = (
            f"Read {len(self.runs)} runs. The ranking holds if they share their held-out rows."
        )
        tone = TONES[self.verdict]
        return Page(self.verdict, self._headline, tone, [self.chart()], sections, preface=preface)

    @property
    def _headline(self) -> str:
        best = self.best
        if not self.ranked or not best.held_out:
            return "No run has a held-out value to rank by."
        reached = f"{best.monitor} {figure(best.best_value)} at {place(best.unit, best.best_step)}"
        slack = max(AS_GOOD * best.held_out.scale, 2 * best.held_out.trend.noise)
        close = [
            self._label(r) for r in self.ranked[1:] if _best_loss(r) - _best_loss(best) <= slack
        ]
        tie = f" Too close to call: {listing(close)}." if close else ""
        return f"{self._label(best)} is best, with {reached}.{tie}"

    def _label(self, run: LogReport) -> str:
        """A run's path without the folders that all runs share."""
        return Path(*Path(run.source).absolute().parts[self._shared_depth :]).as_posix()

    @cached_property
    def _shared_depth(self) -> int:
        folders = [Path(run.source).absolute().parent.parts for run in self.runs]
        return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))


def _metric_key(report: LogReport) -> tuple[object, ...] | None:
    if report.monitor is None or report.best_value is None:
        return None
    return metric(report.monitor).quantity, report.higher_is_better


def _best_loss(report: LogReport) -> float:
    return (report.best_value or 0.0) * (-1 if report.higher_is_better else 1)
