"""A diagnosis of a file: what was read comes first, and the advice is in the command's words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from goodfit.cli.command_line import CommandLine
from goodfit.cli.next_step import command_steps
from goodfit.diagnosis.page.layout import describe
from goodfit.diagnosis.page.next_step import Steps
from goodfit.diagnosis.report import Diagnosis
from goodfit.show.page import Chart, Page
from goodfit.show.result import Result
from goodfit.show.words import listing


@dataclass(frozen=True)
class TableSummary:
    path: str
    description: str
    rows: int
    columns: Mapping[str, str]  # the model's inputs and their kinds
    target: str
    task: str
    classes: int | None
    left_out: Sequence[str]
    notes: Sequence[str]

    def __str__(self) -> str:
        name = "standard input" if self.path == "-" else Path(self.path).name
        task = self.task if self.classes is None else f"{self.task}, {self.classes} classes"
        left_out = [f"Left out: {listing(self.left_out, 8)}."] if self.left_out else []
        text = [f"Read {name}: {self.description}.", f"Predicting {self.target} ({task})."]
        return " ".join([*text, *left_out, *self.notes])


@dataclass(frozen=True, repr=False)
class TableReport(Result):
    diagnosis: Diagnosis
    reading: TableSummary
    built: bool  # whether the command built the model, so that --set can change it
    saved: Path | None
    interrupted: bool = False
    command: CommandLine = field(default_factory=CommandLine.typed)

    def page(self, pictures: bool = True) -> Page:
        page = describe(self.diagnosis, pictures, self._steps(pictures))
        return replace(page, preface=str(self.reading))

    def chart(self) -> Chart:
        return self.diagnosis.chart()

    def _fields(self) -> Mapping[str, Any]:
        return {**self.diagnosis.to_dict(), "table": self.reading}

    def _steps(self, pictures: bool) -> Steps:
        return command_steps(
            self.diagnosis, self.command, self.built, self.saved, self.interrupted, pictures
        )
