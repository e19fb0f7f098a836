"""What a check is given and what it hands back. A check is a function from one to the other."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from goodfit.checks.clusters import Clusters
from goodfit.checks.table import Table
from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding


class Skipped(Exception):
    """The check does not apply, for the reason given."""


@dataclass(frozen=True)
class Case:
    data: Data  # with the groups and time that are declared, or that earlier checks found
    declared: Data  # as the user passed it
    table: Table
    target: Array  # as the screens read it: classes, or ranks
    clusters: Callable[[], Clusters | None]  # sought once, by the first check that asks
    test: Data | None
    row_numbers: Array
    keep: frozenset[str]
    command: bool
    scoring: Any
    seed: int
    n_jobs: int | None
    deadline: float

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finding, and what it asks of the splits and of the model."""

    finding: Finding
    groups: Array | None = None
    time: Array | None = None
    flattery: float = 1.0  # the loss on those splits over the loss on shuffled ones
    identifiers: tuple[str, ...] = ()

    @property
    def asks(self) -> bool:
        return self.groups is not None or self.time is not None


def options(name: str, columns: Iterable[str]) -> str:
    """An option for each column, ready to paste into a shell: --drop a --drop 'b c'."""
    return " ".join(
        f"--{name}{'=' if column.startswith('-') else ' '}{shlex.quote(column)}"
        for column in columns
    )


def how_to_declare(
    case: Case, what: Literal["group", "time"], column: str | None, moot: str
) -> str:
    """Advice to declare groups or time, or to overrule them in the case that they are `moot`."""
    keyword = "groups=" if what == "group" else "time="
    if column is None:
        say = f"--{what} COLUMN" if case.command else keyword
        return f"If you know the {what} of each row, declare it with {say}"
    if case.command:
        say, overrule = options(what, [column]), options("keep", [column])
    else:
        X, place = case.data.X, case.data.columns.index(column)
        picked = repr(list(X.columns)[place]) if hasattr(X, "columns") else f":, {place}"
        say, overrule = f"{keyword}X[{picked}]", "cv=10"
    return f"Declare it with {say}, or if {moot}, pass {overrule}"
