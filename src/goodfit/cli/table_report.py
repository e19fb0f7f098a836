"""A diagnosis of a file: what was read comes first, and the advice is in the command's words."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from goodfit.core.settings import short_name
from goodfit.diagnosis.page import describe
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.summary import Remedy
from goodfit.show.page import Block, Chart, Code, Page, Section, Text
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

    def page(self, pictures: bool = True) -> Page:
        page = describe(self.diagnosis, pictures, [*self._to_type()])
        python = []
        if not self.diagnosis.winner:  # a winner's code stands with the remedies
            code = Code(self.diagnosis.best_code)
            python = [Section("This model in Python", [code], in_terminal=False)]
        *evidence, method = page.sections
        return replace(page, preface=str(self.reading), sections=[*evidence, *python, method])

    def chart(self) -> Chart:
        return self.diagnosis.chart()

    def _fields(self) -> Mapping[str, Any]:
        return {**self.diagnosis.to_dict(), "table": self.reading}

    def _to_type(self) -> Iterator[Block]:
        fix, winner = self.diagnosis.quick_fix, self.diagnosis.winner
        if winner and fix:
            yield Text(f"To keep this kind of model, {'add' if self.built else 'type'}:")
            yield Code(_flags(fix) if self.built else fix.code)
        if self.saved:
            yield Text("Saved the best model. To apply it to new rows:")
            yield Code(f"goodfit predict {shlex.quote(str(self.saved))} new.csv")
        elif not self.interrupted and not any(
            map(self.diagnosis.has, ("no_signal", "target_leak"))
        ):
            yield Text(f"To keep {'the best remedy' if winner else 'this model'}, fitted, add:")
            yield Code("--save model.skops")


def _flags(remedy: Remedy) -> str:
    pairs = (f"{short_name(name)}={value!r}" for name, value in (remedy.setting or {}).items())
    return " ".join(f"--set {shlex.quote(pair)}" for pair in pairs)
