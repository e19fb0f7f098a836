"""What is asked, and the rows that it is asked of: test rows set aside, traps looked for."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from goodfit.checks.run import inspect
from goodfit.core.data import Array, Data, column_of
from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.core.splits import hold_out
from goodfit.core.validate import training_data
from goodfit.diagnosis.findings import shared_subjects
from goodfit.engine.lab import Progress
from goodfit.families.base import is_positive

CHECKS_SHARE = 0.25  # of a time budget


@dataclass(frozen=True)
class Request:
    seed: int
    scoring: Any = None
    cv: Any = None
    grid: Any = None
    rivals: bool = True
    time_budget: float | None = None
    n_jobs: int | None = -1
    given_rows: int = 0  # how many rows the user passed, which index pairs in `cv` refer to
    keep: Collection[str] = ()  # columns that the user vouches for
    command: bool = False  # word the advice for the command line
    standalone: bool = False  # the reader has no `model`, so code must build it all
    adopt: bool = False  # the model is only a starting point; report on the best one found
    progress: Progress | None = None
    started: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        if self.time_budget is not None and not is_positive(self.time_budget):
            raise InputError(f"The time budget must be seconds above 0, not {self.time_budget!r}.")

    def moment(self, share: float) -> float:
        """When this share of the time budget is spent."""
        return np.inf if self.time_budget is None else self.started + share * self.time_budget


@dataclass(frozen=True)
class Case:
    data: Data  # all but the test rows, with any groups or time that the checks found
    row_numbers: Array
    test: Data | None
    findings: list[Finding]
    not_checked: dict[str, str]
    identifiers: list[str]  # columns that name subjects
    shuffled: bool  # whether the checks changed the splits, so that a shuffled error differs
    population: int  # the rows that the model is meant to train on, if `data` is a sample


def open_case(
    model: Any, data: Data, row_numbers: Array, test: Data | float | None, request: Request
) -> Case:
    """A share in `test` is held out of `data`."""
    if not isinstance(test, Real):
        assert not isinstance(test, float)
        return _inspected(model, data, row_numbers, test, request)

    def split_off(whole: Data) -> Case:
        train, held = hold_out(whole, float(test), np.random.default_rng(request.seed), "test")
        return _inspected(
            model, training_data(whole, train), row_numbers[train], whole.subset(held), request
        )

    case = split_off(data)
    if case.shuffled:  # the test rows must be as new as the splits are, so they are drawn again
        whole = _inspected(model, data, row_numbers, None, request)
        again = split_off(whole.data)
        known = {finding.kind for finding in again.findings}
        traps = [each for each in case.findings if each.kind not in known | {"shift"}]
        return replace(
            again, findings=traps + again.findings, identifiers=case.identifiers, shuffled=True
        )
    return case


def _inspected(
    model: Any, data: Data, row_numbers: Array, test: Data | None, request: Request
) -> Case:
    if request.progress:
        request.progress("Looking for traps", 0, 1)
    found = inspect(
        model,
        data,
        scoring=request.scoring,
        test=test,
        row_numbers=row_numbers,
        keep=request.keep,
        fixed_splits=request.cv is not None,
        command=request.command,
        seed=request.seed,
        n_jobs=request.n_jobs,
        deadline=request.moment(CHECKS_SHARE),
    )
    changed = found.data.groups is not data.groups or found.data.time is not data.time
    findings = list(found.findings)
    if test is not None:
        for name in found.identifiers:
            findings += shared_subjects(
                name, *(column_of(each.X, data.columns.index(name)) for each in (data, test))
            )
    return Case(
        found.data,
        row_numbers,
        test,
        findings,
        dict(found.skipped),
        list(found.identifiers),
        changed,
        len(data),
    )
