"""One worker's share of a run: some jobs on some splits."""

import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from goodfit.core.data import Array, Data, Rows
from goodfit.core.errors import described
from goodfit.core.pipelines import configured, fit_fresh
from goodfit.core.predictions import Block, Live
from goodfit.core.splits import Split
from goodfit.engine.calm import one_thread, quiet
from goodfit.engine.plan import Job, Rules, Step
from goodfit.families.base import Path, Predictor

Outputs = dict[str, Array]  # the first axis of each is the setting


class Reducer(Protocol):
    """Boils predictions down to what a study keeps, so that they can be dropped at once."""

    def held_out(self, block: Block, rows: Rows) -> Outputs: ...

    def training_rows(self, job: Job, split: Split) -> Array | None:
        """Which of the training rows to score as well, if any."""

    def training(self, block: Block, rows: Rows) -> Outputs: ...


@dataclass
class Outcome:
    """What one job gave on one split."""

    positions: tuple[int, ...]
    split: int
    outputs: list[tuple[Array, Outputs]] = field(default_factory=list)  # with their positions
    errors: dict[int, str] = field(default_factory=dict)
    unconverged: set[int] = field(default_factory=set)
    warnings: dict[type[Warning], str] = field(default_factory=dict)  # the first of each kind
    refitted: list[int] = field(default_factory=list)
    declined: str = ""  # why a path that was planned did not serve
    fit_seconds: float = 0.0
    score_seconds: float = 0.0


@dataclass(frozen=True)
class Task:
    jobs: Sequence[Job]
    splits: dict[int, Split]
    reducer: Reducer
    rules: Rules
    deadline: float = np.inf  # by time.time(); no job starts after it

    def run(self, data: Data) -> list[Outcome]:
        done = []
        with quiet(), one_thread() if self.rules.one_thread else nullcontext():
            paths = [self._path(job, data) for job in self.jobs]
            for number, split in self.splits.items():
                fold = _Fold(data, split)
                for job, path in zip(self.jobs, paths, strict=True):
                    if time.time() < self.deadline:
                        done.append(self._run_job(job, path, fold, Outcome(job.positions, number)))
        return done

    def _path(self, job: Job, data: Data) -> Path | Exception | None:
        if job.path is None or time.time() >= self.deadline:
            return None
        try:
            path = job.path([step.to_read() for step in job.late], job.settings, self.rules.exact)
            if not job.early:
                path.prepare(data, [split.train for split in self.splits.values()])
        except Exception as error:
            return error
        return path

    def _run_job(
        self, job: Job, path: Path | Exception | None, fold: "_Fold", outcome: Outcome
    ) -> Outcome:
        left = set(range(len(job.positions)))
        if isinstance(path, Exception):
            outcome.declined = str(path)
        elif path:
            try:
                left -= self._measure(job, job.early, path.fit, fold, outcome)
            except Exception as error:  # a refit will succeed, or fail with the model's own error
                outcome.declined = str(error)
        for place in sorted(left):
            if time.time() >= self.deadline:
                break
            *early, final = _steps_at(job, place)
            outcome.refitted.append(job.positions[place])
            try:
                self._measure(job, early, _refitter(final, place), fold, outcome)
            except Exception as error:
                outcome.errors[job.positions[place]] = described(error)
        return outcome

    def _measure(
        self,
        job: Job,
        early: Sequence[Step],
        fit: Callable[[Rows], Predictor],
        fold: "_Fold",
        outcome: Outcome,
    ) -> set[int]:
        """Fit, predict and reduce. Returns the places in the job that were served."""
        positions = np.array(job.positions)
        started = time.perf_counter()
        with quiet() as warned:
            stage = fold.after(early)
            predict = fit(stage.train)
        fitted = time.perf_counter()
        parts = [(stage.test, self.reducer.held_out)]
        if (scored := self.reducer.training_rows(job, fold.split)) is not None:
            parts.append((stage.training_rows(scored), self.reducer.training))
        with quiet() as warned_later:
            found = [
                (places, reduce(block, rows), block.unconverged)
                for rows, reduce in parts
                for places, block in predict(rows)
            ]
        outcome.warnings = warned_later | warned | outcome.warnings
        served = {place for places, *_ in found for place in places.tolist()}
        for places, outputs, unconverged in found:
            outcome.outputs.append((positions[places], outputs))
            outcome.unconverged.update(positions[places][unconverged].ravel().tolist())
        if any(issubclass(kind, ConvergenceWarning) for kind in warned):
            outcome.unconverged.update(positions[sorted(served)].tolist())
        outcome.fit_seconds += fitted - started
        outcome.score_seconds += time.perf_counter() - fitted
        return served


class _Stage:
    """A split's rows after some early steps."""

    def __init__(self, train: Rows, test: Rows, steps: Sequence[Any] = ()) -> None:
        self.train, self.test, self.steps = train, test, steps
        self.scored: Rows | None = None

    def then(self, step: Step) -> "_Stage":
        fitted, X, y = configured(step.template, step.changes), self.train.fresh_X(), self.train.y
        if hasattr(fitted, "fit_transform"):
            train = self.train.through(fitted.fit_transform(X, y))
        else:
            train = self.train.through(fitted.fit(X, y).transform(X))
        test = self.test.through(fitted.transform(self.test.fresh_X()))
        return _Stage(train, test, [*self.steps, fitted])

    def training_rows(self, index: Array) -> Rows:
        """Transformed anew, since `fit_transform` may differ, as TargetEncoder's does."""
        if not self.steps and index is self.train.index:
            return self.train
        if self.scored is None or not np.array_equal(self.scored.index, index):
            self.scored = self.train.data.rows(index)
            for step in self.steps:
                self.scored = self.scored.through(step.transform(self.scored.fresh_X()))
        return self.scored


class _Fold:
    """Keeps the latest chain of fitted early steps. Jobs come sorted, so that is enough."""

    def __init__(self, data: Data, split: Split) -> None:
        self.split = split
        self.chain: list[tuple[Hashable, _Stage]] = [
            (None, _Stage(data.rows(split.train), data.rows(split.test)))
        ]

    def after(self, steps: Sequence[Step]) -> _Stage:
        for depth, step in enumerate(steps, 1):
            if depth == len(self.chain) or self.chain[depth][0] != step.key:
                del self.chain[depth:]
                self.chain.append((step.key, self.chain[-1][1].then(step)))
        return self.chain[len(steps)][1]


def _steps_at(job: Job, place: int) -> list[Step]:
    """All the steps of one of a job's settings, as a refit needs them."""
    steps, own = list(job.early), dict(job.settings[place])
    for step in job.late[:-1]:
        taken = {name: own.pop(name) for name in list(own) if hasattr(step.template, name)}
        steps.append(Step(step.template, {**step.changes, **taken}, (step.key, repr(taken))))
    return [*steps, Step(job.late[-1].template, {**job.late[-1].changes, **own}, None)]


def _refitter(final: Step, place: int) -> Callable[[Rows], Predictor]:
    def fit(train: Rows) -> Predictor:
        model = fit_fresh(final.template, train, final.changes)
        return lambda rows: iter([(np.array([place]), Live(model, rows))])

    return fit
