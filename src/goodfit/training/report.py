"""The report on one training log."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.show.page import (
    Block,
    Chart,
    Code,
    Line,
    Mark,
    Marker,
    Page,
    Region,
    Role,
    Section,
    Table,
    Text,
)
from goodfit.show.result import Result
from goodfit.show.words import TONES, count, notice
from goodfit.training.checkpoints import Checkpoint
from goodfit.training.choice import same_quantity
from goodfit.training.curve import MetricCurve
from goodfit.training.history import INDEX
from goodfit.training.numbering import Numbering
from goodfit.training.reasons import Reason
from goodfit.training.trend import downsample
from goodfit.training.verdict import CurveVerdict
from goodfit.training.wording import CAVEAT, advice, figure

LabelledCurve = tuple[MetricCurve, str, Role]


@dataclass(frozen=True)
class LogReport(Result):
    """The diagnosis of one training run, as `diagnose_log` returns it.

    It prints, plots and saves like any result. Steps are in the log's own numbering.

    Parameters
    ----------
    source : str
        The path of the log.
    numbering : Numbering
        How the log counts its steps.
    headline : str
        The verdict in words, with the checkpoint to keep.
    checkpoint : Checkpoint or None
        The weights to keep: their `step`, the framework's `name` for them, and their `path` if
        they lie beside the log. None if the log cannot tell.
    reading : CurveVerdict
        The verdict on the monitor, with its figures.
    runs : tuple of CurveVerdict
        The verdict on each restart in the log.
    others : tuple of CurveVerdict
        The verdict on each other held-out column.
    findings : tuple of Finding
        What else the log shows.
    held_out, training : MetricCurve or None
        The curves that were judged.

    Attributes
    ----------
    verdict : Verdict
        Overfit, underfit, good, diverged or inconclusive.
    unit : {"epoch", "step", "iteration", "index"}
        What a step is. A log without a counter is indexed from 0.
    advice : list of str
        What to try next. None of it was tried.
    monitor, train : str or None
        The names of the held-out and the training column.
    higher_is_better : bool or None
        The monitor's direction.
    best_step, best_value : float or None
        Where the monitor is best, and its value there.
    points : int
        How many values of the monitor the judged run has.

    See Also
    --------
    diagnose_log : Make this report from a log.
    Comparison : The report on several runs.

    Examples
    --------
    >>> from goodfit import diagnose_log
    >>> report = diagnose_log({"val_loss": [0.5, 0.4, 0.42, 0.48, 0.55]})
    >>> report.monitor, report.best_step, report.best_value
    ('val_loss', 1, 0.4)
    """

    source: str
    numbering: Numbering = field(repr=False)
    headline: str
    checkpoint: Checkpoint | None
    reading: CurveVerdict
    runs: tuple[CurveVerdict, ...] = field(repr=False)
    others: tuple[CurveVerdict, ...] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    held_out: MetricCurve | None = field(repr=False)
    training: MetricCurve | None = field(repr=False)

    @property
    def verdict(self) -> Verdict:
        return self.reading.verdict

    @property
    def monitor(self) -> str | None:
        return self.reading.name

    @property
    def train(self) -> str | None:
        return self.training.name if self.training else None

    @property
    def higher_is_better(self) -> bool | None:
        return self.held_out.higher_is_better if self.held_out else None

    @property
    def best_step(self) -> float | None:
        step = self.reading.best_step
        return None if step is None else self.numbering.logged(step)

    @property
    def unit(self) -> str:
        return self.numbering.unit

    @property
    def best_value(self) -> float | None:
        return self.reading.best_value

    @property
    def points(self) -> int:
        return self.reading.points

    @property
    def advice(self) -> list[str]:
        return advice(self.reading, self.checkpoint)

    def _fields(self) -> Mapping[str, Any]:
        reading = asdict(self.reading)
        del reading["name"]
        names = "source monitor train higher_is_better unit best_step headline checkpoint advice"
        names += " findings runs others"
        return reading | {name: getattr(self, name) for name in names.split()}

    def chart(self) -> Chart:
        train = None if self._needs_second_chart else self.training
        roles: dict[Role, MetricCurve | None] = {"train": train, "held_out": self.held_out}
        curves = [(curve, curve.name, role) for role, curve in roles.items() if curve]
        marks: list[Mark] = []
        if self.checkpoint and (best := self.reading.best_step) is not None:
            if (good := self.reading.good_steps) and good[0] < good[1]:
                marks.append(Region(*good, "as good", "good"))
            marks.append(Marker(best, f"best: {self.numbering.place(best)}", "best"))
        marks += self._divergence([curve for curve, _, _ in curves])
        return curves_chart(self._title, self.unit, curves, marks)

    def page(self, pictures: bool = True) -> Page:
        summary: list[Block] = [*self._figures(), self.chart()]
        if pictures and self.training and self._needs_second_chart:
            title = f"{self.train} over the same run"
            chart = curves_chart(title, self.unit, [(self.training, str(self.train), "train")])
            summary.append(chart)
        # In a browser, the chart would push the advice out of sight.
        step = self._next_step if pictures else []
        rest = [each for each in map(Text, self.advice) if each not in step]
        sections = [Section("What to try", [*rest, Text(CAVEAT, muted=True)])]
        if self.findings:
            sections.append(Section("Also noticed", [notice(each) for each in self.findings]))
        if len(self.runs) > 1:
            labels = [f"run {number}" for number in range(1, len(self.runs) + 1)]
            sections.append(Section("Runs in this log", [readings_table(labels, self.runs)]))
        if self.others:
            table = readings_table([str(each.name) for each in self.others], self.others)
            sections.append(Section("Other held-out metrics", [table]))
        tone = TONES[self.verdict]
        return Page(
            self.verdict,
            self.headline,
            tone,
            summary,
            sections,
            preface=self._preface,
            next_step=step,
        )

    @property
    def _next_step(self) -> list[Text | Code]:
        """The headline has already named the checkpoint, so this adds only its path."""
        cure = Text(advice(self.reading, checkpoint=None)[0])
        if self.checkpoint and self.checkpoint.path:
            return [Code(str(self.checkpoint.path), "The weights to keep:"), cure]
        return [cure]

    def _divergence(self, curves: Sequence[MetricCurve]) -> list[Mark]:
        """Shades the rest of the run, of which a curve that is NaN would show nothing."""
        if (start := self.reading.diverged_at) is None or not curves:
            return []
        end = max(curve.logged_steps[-1] for curve in curves)
        label = "NaN or infinite" if self.reading.reason == Reason.NOT_FINITE else "diverged"
        marker = Marker(start, f"diverges: {self.numbering.place(start)}", "overfit")
        return [Region(start, max(end, start + 1), label, "overfit"), marker]

    @property
    def _needs_second_chart(self) -> bool:
        return bool(self.monitor and self.train and not same_quantity(self.monitor, self.train))

    @property
    def _preface(self) -> str:
        held_out = "none"
        if self.monitor:
            better = "higher" if self.higher_is_better else "lower"
            held_out = f"{self.monitor} ({count(self.points, 'value')}, {better} is better)"
        counted = " The index counts its values from 0." if self.unit == INDEX else ""
        columns = f"Held out: {held_out}. Training: {self.train or 'none'}."
        return f"Read {self.source}. {columns}{counted}"

    @property
    def _title(self) -> str:
        reading = self.reading
        if reading.reason == Reason.WORSENED:
            return f"Overfits after {self.numbering.place(reading.best_step)}"
        return {
            Verdict.DIVERGED: f"Diverges at {self.numbering.place(reading.diverged_at)}",
            Verdict.GOOD: "Levels off near its best",
        }.get(self.verdict, reading.reason.replace("_", " ").capitalize())

    def _figures(self) -> list[Block]:
        reading = self.reading
        if not self.held_out or not reading.good_steps or reading.best_step is None:
            return []
        steps = (reading.best_step, *reading.good_steps, self.held_out.logged_steps[-1])
        best, first, last, end = map(self.numbering.label, steps)
        rows = [
            ["best", best, figure(reading.best_value)],
            *([["as good", f"{first} to {last}", ""]] if first != last and self.checkpoint else []),
            ["last", end, figure(reading.last_value)],
        ]
        return [Table(["", self.unit, str(self.monitor)], rows)]


def readings_table(labels: Sequence[str], readings: Iterable[CurveVerdict]) -> Table:
    rows = []
    for label, each in zip(labels, readings, strict=True):
        step = "n/a" if each.best_step is None else str(each.best_step)
        rows.append([label, each.verdict, step, figure(each.best_value), figure(each.last_value)])
    return Table(["", "verdict", "best at", "best", "last"], rows)


def curves_chart(
    title: str,
    unit: str,
    curves: Sequence[LabelledCurve],
    marks: Sequence[Mark] = (),
) -> Chart:
    """Curves of role "data" are drawn faintly."""
    lines = [
        Line(*downsample(curve.steps, curve.values), label, role, faint=role == "data")
        for curve, label, role in curves
    ]
    values = np.concatenate([np.asarray(line.y) for line in lines])
    held_out = np.asarray(lines[-1].y)
    # A steep start or a blow-up would flatten the part that matters.
    steep = len(held_out) > 0 and values.min() > 0 and values.max() > 20 * held_out.min()
    steep &= not curves[-1][0].higher_is_better
    name = curves[-1][0].name
    return Chart(title, unit, name, [*lines, *marks], log_y=bool(steep), in_terminal=True)
