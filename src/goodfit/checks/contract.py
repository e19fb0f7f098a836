"""What a check is given and what it hands back. A check is a function from one to the other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from goodfit.checks.clusters import Clusters, lazy_clusters
from goodfit.checks.table import NumericTable
from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding

HARMLESS_IF = {"group": "only these subjects matter", "time": "later rows do not matter"}


class Skipped(Exception):
    """The check does not apply, for the reason given."""


class TooSmall(Skipped):
    """The trap may be there, and the table is too small to tell."""


@dataclass(frozen=True)
class Case:
    model: Any
    data: Data  # with the groups and time that are declared, or that earlier checks found
    declared: Data  # as the user passed it
    table: NumericTable
    all_columns: NumericTable  # also those that earlier checks found to name subjects
    target: Array  # as the screens read it: classes, or ranks
    clusters: Callable[[], Clusters | None]  # computed once, on the first call
    test: Data | None
    row_numbers: Array
    keep: frozenset[str]
    scoring: Any
    seed: int
    n_jobs: int | None

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def subset(self, rows: Array) -> "Case":
        table, target = self.all_columns.subset(rows), self.target[rows]
        return replace(
            self,
            data=self.data.subset(rows),
            declared=self.declared.subset(rows),
            table=table.only(self.table.names),
            all_columns=table,
            target=target,
            clusters=lazy_clusters(table, target, self.seed),
            row_numbers=self.row_numbers[rows],
        )

    def skip_if_kept(self, columns: Iterable[str | None]) -> None:
        if kept := [name for name in columns if name in self.keep]:
            raise Skipped(f"{kept[0]!r} is kept as an input")


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finding, and what it asks of the splits and of the model."""

    finding: Finding
    groups: Array | None = None
    time: Array | None = None
    flattery: float = 1.0  # the loss on those splits over the loss on shuffled ones
    identifiers: tuple[str, ...] = ()
    synthetic: Array | None = None  # positions of rows to set aside, in `data` and in `test`
    synthetic_test: Array | None = None

    @property
    def changes_splits(self) -> bool:
        return self.groups is not None or self.time is not None


def how_to_declare(case: Case, what: Literal["group", "time"], columns: Sequence[str]) -> str:
    """Advice to declare groups or time, or to overrule them."""
    keyword = "groups=" if what == "group" else "time="
    if not columns:
        return f"If you know the {what} of each row, declare it with {keyword}"
    X, place = case.data.X, case.data.columns.index(columns[0])
    picked = repr(list(X.columns)[place]) if hasattr(X, "columns") else f":, {place}"
    value = f"X[{picked}]" if len(columns) == 1 else " and a date made from them"
    return f"Declare it with {keyword}{value}, or if {HARMLESS_IF[what]}, pass keep={[columns[0]]}"


def code_to_drop(data: Data, columns: Sequence[str]) -> str:
    X, places = data.X, [data.columns.index(name) for name in columns]
    if hasattr(X, "columns"):
        labels = [X.columns.tolist()[place] for place in places] if hasattr(X, "iloc") else None
        return f"X = X.drop(columns={labels})" if labels else f"X = X.drop({list(columns)})"
    if isinstance(X, np.ndarray):
        return f"import numpy as np\n\nX = np.delete(X, {places}, axis=1)"
    return f"X = X.tocsr()[:, [i for i in range(X.shape[1]) if i not in {places}]]"
