"""Several runs, ranked by their best held-out value."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, takewhile
from pathlib import Path
from typing import Any

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.show.page import Block, Chart, Marker, Page, Section, Text
from goodfit.show.result import Result
from goodfit.show.words import TONES, count, listing, notice
from goodfit.training.choice import preference
from goodfit.training.curve import AS_GOOD
from goodfit.training.names import metric
from goodfit.training.reasons import Reason
from goodfit.training.report import LabelledCurve, LogReport, curves_chart, readings_table
from goodfit.training.wording import CAVEAT, figure

MOST_NAMED = 7  # curves, each in a colour of its own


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
    best : LogReport or None
        The first ranked run. None if the runs share no held-out metric.
    verdict : Verdict
        The verdict on the best run, or inconclusive if there is none.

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
    def of(
        cls, reports: Sequence[LogReport], shared: Sequence[bool], findings: tuple[Finding, ...]
    ) -> "Comparison":
        ranked = sorted(compress(reports, shared), key=lambda run: (_best_loss(run), run.source))
        unranked = compress(reports, (not each for each in shared))
        return cls(tuple(ranked), tuple(unranked), findings)

    @property
    def runs(self) -> tuple[LogReport, ...]:
        return self.ranked + self.unranked

    @property
    def best(self) -> LogReport | None:
        return self.ranked[0] if self.ranked else None

    @property
    def verdict(self) -> Verdict:
        return self.best.verdict if self.best else Verdict.INCONCLUSIVE

    def _fields(self) -> Mapping[str, Any]:
        return {
            "verdict": self.verdict,
            "best": self.best.source if self.best else None,
            "runs": [
                {"rank": rank if rank <= len(self.ranked) else None, **run.to_dict()}
                for rank, run in enumerate(self.runs, start=1)
            ],
            "findings": self.findings,
        }

    def chart(self) -> Chart:
        if not (best := self.best) or best.reading.best_step is None:
            return self.runs[0].chart()
        drawn = [
            (run.held_out, run) for run in self.ranked if run.held_out and run.unit == best.unit
        ]
        others = count(len(drawn) - MOST_NAMED, "other run")
        curves: list[LabelledCurve] = [
            (curve, self._label(run), "series") if rank < MOST_NAMED else (curve, others, "data")
            for rank, (curve, run) in enumerate(drawn)
        ]
        step = best.reading.best_step
        marker = Marker(step, f"best: {best.numbering.place(step)}", "best")
        title = f"{self._label(best)} reaches the best {best.monitor}"
        return curves_chart(title, best.unit, curves, [marker])

    def page(self, pictures: bool = True) -> Page:
        best = self.best
        sections = []
        for title, runs in (("Best first", self.ranked), ("Not comparable", self.unranked)):
            if runs:
                table = readings_table([self._label(r) for r in runs], (r.reading for r in runs))
                used = dict.fromkeys(f"{r.monitor or 'none'} (by {r.unit})" for r in runs)
                columns = Text(f"Held out: {listing(used)}.", muted=True)
                sections.append(Section(title, [table, columns]))
        if best:
            steps = [Text(best.headline), *map(Text, best.advice), Text(CAVEAT, muted=True)]
            sections.append(Section(f"What to try for {self._label(best)}", steps))
        if findings := (best.findings if best else ()) + self.findings:
            sections.append(Section("Also noticed", [notice(each) for each in findings]))
        preface = (
            f"Read {len(self.runs)} runs. The ranking holds if they share their held-out rows."
        )
        tone = TONES[self.verdict]
        summary: list[Block] = [self.chart(), *self._not_drawn(pictures)]
        return Page(self.verdict, self._headline, tone, summary, sections, preface=preface)

    def _not_drawn(self, pictures: bool) -> list[Block]:
        if not (best := self.best):
            return [Text(f"Only {self._label(self.runs[0])} is drawn.", muted=True)]
        drawn = [run for run in self.ranked if run.unit == best.unit][
            : None if pictures else MOST_NAMED
        ]
        left = [self._label(run) for run in self.runs if not any(run is each for each in drawn)]
        return [Text(f"Not drawn: {listing(left)}.", muted=True)] if left else []

    @property
    def _headline(self) -> str:
        best = self.best
        if not best or not best.held_out:
            return "These runs share no held-out metric to rank them by."
        place = best.numbering.place(best.reading.best_step)
        reached = f"{best.monitor} {figure(best.best_value)} at {place}"
        if len(self.ranked) == 1:
            return f"Only {self._label(best)} has a held-out metric to go by: {reached}."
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


def shared_monitors(reports: Sequence[LogReport], among_others: bool) -> list[str | None]:
    """For each run, its column of the metric that most runs share, or None if it has none."""
    columns = [_usable_columns(report, among_others) for report in reports]
    counts = Counter(key for each in columns for key in each)
    monitors = Counter(next(iter(each)) for each in columns if each)
    order = {key: preference(metric(name)) for each in columns for key, name in each.items()}
    # The order of the runs must not break a tie.
    common = min(counts, key=lambda k: (-counts[k], -monitors[k], order[k], k), default=None)
    if common is None or (counts[common] == 1 and monitors.total() > 1):
        return [None] * len(reports)
    return [each.get(common) for each in columns]


def _usable_columns(report: LogReport, among_others: bool) -> dict[tuple[str, ...], str]:
    """A run's held-out columns by what they measure, its monitor first."""
    if report.monitor is None or report.reading.reason == Reason.BROKEN_VALIDATION:
        return {}
    split = metric(report.monitor).split
    columns: dict[tuple[str, ...], str] = {}
    for reading in (report.reading, *report.others * among_others):
        m = metric(str(reading.name))
        # Validation rows in one run are not set against test rows in another that has both.
        if reading.best_value is not None and m.split in (split, None):
            higher = report.higher_is_better if reading is report.reading else m.higher_is_better
            columns.setdefault((*m.quantity, str(higher)), m.name)
    return columns


def _best_loss(report: LogReport) -> float:
    return (report.best_value or 0.0) * (-1 if report.higher_is_better else 1)
