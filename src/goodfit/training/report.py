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
from goodfit.training.choice import same_quantity
from goodfit.training.history import INDEX
from goodfit.training.judge import Reading, Reason
from goodfit.training.track import Track
from goodfit.training.trend import thin
from goodfit.training.wording import CAVEAT, advice, figure, headline, place


@dataclass(frozen=True)
class LogReport(Result):
    """What a log says about its run.

    Steps are in the log's own numbering, in `unit`s. `runs` has one reading for each restart,
    and `others` one for each further held-out column.
    """

    source: str
    unit: str
    reading: Reading
    runs: tuple[Reading, ...] = field(repr=False)
    others: tuple[Reading, ...] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    held_out: Track | None = field(repr=False)
    training: Track | None = field(repr=False)

    @property
    def verdict(self) -> Verdict:
        return self.reading.verdict

    @property
    def monitor(self) -> str | None:
        return self.reading.name

    @property
    def train(self) -> str | None:
        return self.training.curve.name if self.training else None

    @property
    def higher_is_better(self) -> bool | None:
        return self.held_out.higher_is_better if self.held_out else None

    @property
    def best_step(self) -> float | None:
        return self.reading.best_step

    @property
    def best_value(self) -> float | None:
        return self.reading.best_value

    @property
    def points(self) -> int:
        """How many values of the monitor the judged run has."""
        return self.reading.points

    @property
    def headline(self) -> str:
        return headline(self.reading, self.unit, self.held_out, self.training)

    @property
    def advice(self) -> list[str]:
        return advice(self.reading, self.unit)

    def _fields(self) -> Mapping[str, Any]:
        reading = asdict(self.reading)
        del reading["name"]
        names = "source monitor train higher_is_better unit headline advice findings runs others"
        return reading | {name: getattr(self, name) for name in names.split()}

    def chart(self) -> Chart:
        lead = self.held_out or self.training
        assert lead is not None
        tracks: list[tuple[Track, Role]] = [(lead, "held_out" if self.held_out else "train")]
        if self.held_out and self.training and not self._needs_second_chart:
            tracks.insert(0, (self.training, "train"))
        marks: list[Mark] = []
        if self.best_step is not None and self.reading.reason != Reason.NEVER_LEARNT:
            if (good := self.reading.good_steps) and good[0] < good[1]:
                marks.append(Region(*good, "as good", "good"))
            marks.append(
                Marker(self.best_step, f"best: {place(self.unit, self.best_step)}", "best")
            )
        return curves_chart(
            self._title, self.unit, [(t, t.curve.name, r) for t, r in tracks], marks
        )

    def page(self, pictures: bool = True) -> Page:
        summary: list[Block] = [*self._figures(), self.chart()]
        if pictures and self.training and self._needs_second_chart:
            curves: list[tuple[Track, str, Role]] = [(self.training, str(self.train), "train")]
            summary.append(curves_chart(f"{self.train} over the same run", self.unit, curves))
        sections = [Section("What to try", [*map(Text, self.advice), Text(CAVEAT, muted=True)])]
        if self.findings:
            sections.append(Section("Also noticed", [notice(each) for each in self.findings]))
        if len(self.runs) > 1:
            labels = [f"run {number}" for number in range(1, len(self.runs) + 1)]
            sections.append(Section("Runs in this log", [readings_table(labels, self.runs)]))
        if self.others:
            labels = [str(reading.name) for reading in self.others]
            sections.append(
                Section("Other held-out metrics", [readings_table(labels, self.others)])
            )
        return Page(
            self.verdict,
            self.headline,
            TONES[self.verdict],
            summary,
            sections,
            preface=self._preface,
        )

    @property
    def _needs_second_chart(self) -> bool:
        return bool(self.monitor and self.train and not same_quantity(self.monitor, self.train))

    @property
    def _preface(self) -> str:
        held = "none"
        if self.monitor:
            better = "higher" if self.higher_is_better else "lower"
            held = f"{self.monitor} ({count(self.points, 'value')}, {better} is better)"
        counted = " The index counts its values from 0." if self.unit == INDEX else ""
        return f"Read {self.source}. Held out: {held}. Training: {self.train or 'none'}.{counted}"

    @property
    def _title(self) -> str:
        return {
            Verdict.OVERFIT: f"Overfits after {place(self.unit, self.best_step)}",
            Verdict.DIVERGED: f"Diverges at {place(self.unit, self.reading.diverged_at)}",
            Verdict.GOOD: "Levels off near its best",
        }.get(self.verdict, self.reading.reason.replace("_", " ").capitalize())

    def _figures(self) -> list[Block]:
        reading = self.reading
        if not self.held_out or not reading.good_steps:
            return []
        first, last = reading.good_steps
        end = f"{self.held_out.curve.steps[-1]:.10g}"
        rows = [
            ["best", str(reading.best_step), figure(reading.best_value)],
            *([["as good", f"{first} to {last}", ""]] if first < last else []),
            ["last", end, figure(reading.last_value)],
        ]
        return [Table(["", self.unit, str(self.monitor)], rows)]


def readings_table(labels: Sequence[str], readings: Iterable[Reading]) -> Table:
    rows = [
        [
            label,
            r.verdict,
            "n/a" if r.best_step is None else str(r.best_step),
            figure(r.best_value),
            figure(r.last_value),
        ]
        for label, r in zip(labels, readings, strict=True)
    ]
    return Table(["", "verdict", "best at", "best", "last"], rows)


def curves_chart(
    title: str, unit: str, curves: Sequence[tuple[Track, str, Role]], marks: Sequence[Mark] = ()
) -> Chart:
    lines = [Line(*thin(track.steps, track.values), label, role) for track, label, role in curves]
    values = np.concatenate([np.asarray(line.y) for line in lines])
    held = np.asarray(lines[-1].y)
    # A steep start or a blow-up would flatten the part that matters.
    steep = len(held) > 0 and values.min() > 0 and values.max() > 20 * held.min()
    steep &= not curves[-1][0].higher_is_better
    name = curves[-1][0].curve.name
    return Chart(title, unit, name, [*lines, *marks], log_y=bool(steep), in_terminal=True)
