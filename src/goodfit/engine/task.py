"""One worker's share of a run: some jobs on some splits."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from goodfit.core.budget import has_passed
from goodfit.core.data import Array, Data, Rows, take
from goodfit.core.errors import described
from goodfit.core.pipelines import configured, fit_fresh
from goodfit.core.predictions import Live, PredictionBlock
from goodfit.core.settings import Setting
from goodfit.core.splits import Split
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.fold import Fold, Stage
from goodfit.engine.plan import Job, Rules, Step
from goodfit.families.base import Path, Predictor
from goodfit.families.solvers.linear import Linear

TRIAL_ROWS = 10

Outputs = dict[str, Array]  # the first axis of each is the setting


class Reducer(Protocol):
    """Boils predictions down to what a study keeps, so that they can be dropped at once."""

    def held_out(self, block: PredictionBlock, rows: Rows) -> Outputs: ...

    def training_rows(self, job: Job, split: Split) -> Array | None:
        """Which of the training rows to score as well, if any."""

    def training(self, block: PredictionBlock, rows: Rows) -> Outputs: ...


@dataclass
class JobResult:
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

    def run(self, data: Data) -> list[JobResult]:
        done = []
        with captured_warnings(), one_thread() if self.rules.one_thread else nullcontext():
            runners = [_JobRunner(self, job, data) for job in self.jobs]
            for number, split in self.splits.items():
                fold = Fold(data, split)
                done += [each.run(fold, number) for each in runners if self.has_time]
        return done

    @property
    def has_time(self) -> bool:
        return not has_passed(self.deadline)


class _JobRunner:
    """Takes one job through a task's splits: on its path where that holds, and else by refits."""

    def __init__(self, task: Task, job: Job, data: Data) -> None:
        self.task, self.job = task, job
        self.path: Path | None = None
        self.declined = ""
        self.untried = True
        self.confirmed: set[int] = set()
        if job.path is None or not task.has_time:
            return
        try:
            path = job.path([step.to_read() for step in job.late], job.settings, task.rules.exact)
            if not job.early:
                path.prepare(data, [split.train for split in task.splits.values()])
            self.path = path
        except Exception as error:
            self.declined = str(error)

    def run(self, fold: Fold, number: int) -> JobResult:
        result = JobResult(self.job.positions, number, declined=self.declined)
        left = set(range(len(self.job.positions)))
        if self.path:
            try:
                self._follow(self.path, fold, result, left)
            except Exception as error:  # a refit will succeed, or fail with the model's own error
                result.declined = str(error)
        for place in sorted(left):
            if self.task.has_time:
                self._refit(place, fold, result)
        return result

    def _follow(self, path: Path, fold: Fold, result: JobResult, left: set[int]) -> None:
        """Measure along the path, and take what is done with out of `left`."""
        started = time.perf_counter()
        with captured_warnings() as warned:
            stage = fold.after(self.job.early)
            predict = path.fit(stage.train)
            if self.untried and path.trial is not None:
                late = _steps_at(self.job, 0, path.trial)[len(self.job.early) :]
                _fit_on_few_rows(late, stage.train)
            self.untried = False
        result.fit_seconds += time.perf_counter() - started
        if isinstance(predict, Linear):
            left -= self._confirm(predict, stage, fold, result)
        left -= self._score(predict, stage, fold, result, warned)

    def _confirm(self, fit: Linear, stage: Stage, fold: Fold, result: JobResult) -> set[int]:
        """Refit the doubtful settings until a real fit matches the path. Returns those refitted."""
        done = set()
        for place in takewhile(lambda each: each not in self.confirmed, fit.unconfirmed):
            real = self._refit(place, fold, result)
            matches = real is not None and fit.matches(place, real, stage.train, stage.test)
            fit.intercept[place] = np.nan
            done.add(place)
            if matches:
                result.refitted.pop()
                # Other jobs' splits are dealt out by the number of workers, which must not matter.
                if self.job.shares_rows:
                    self.confirmed.add(place)
                break
        return done

    def _refit(self, place: int, fold: Fold, result: JobResult) -> Live | None:
        *early, final = _steps_at(self.job, place)
        result.refitted.append(self.job.positions[place])
        try:
            started = time.perf_counter()
            with captured_warnings() as warned:
                stage = fold.after(early)
                model = fit_fresh(final.template, stage.train, final.changes)
            result.fit_seconds += time.perf_counter() - started
            at = np.array([place])
            self._score(lambda rows: iter([(at, Live(model, rows))]), stage, fold, result, warned)
        except Exception as error:
            result.errors[self.job.positions[place]] = described(error)
            return None
        return Live(model, stage.test)

    def _score(
        self,
        predict: Predictor,
        stage: Stage,
        fold: Fold,
        result: JobResult,
        warned: dict[type[Warning], str],
    ) -> set[int]:
        """Predict and reduce. Returns the places in the job that were served."""
        reducer, positions = self.task.reducer, np.array(self.job.positions)
        started, predict = time.perf_counter(), stage.in_own_units(predict)
        parts = [(stage.test, reducer.held_out)]
        if (scored := reducer.training_rows(self.job, fold.split)) is not None:
            parts.append((stage.training_rows(scored), reducer.training))
        with captured_warnings() as warned_later:
            found = [
                (places, reduce(block, rows), block.unconverged)
                for rows, reduce in parts
                for places, block in predict(rows)
            ]
        result.warnings = warned_later | warned | result.warnings
        served = {place for places, *_ in found for place in places.tolist()}
        for places, outputs, unconverged in found:
            result.outputs.append((positions[places], outputs))
            result.unconverged.update(positions[places][unconverged].ravel().tolist())
        if any(issubclass(kind, ConvergenceWarning) for kind in warned):
            result.unconverged.update(positions[sorted(served)].tolist())
        result.score_seconds += time.perf_counter() - started
        return served


def _steps_at(job: Job, place: int, changes: Setting | None = None) -> list[Step]:
    """All the steps of one of a job's settings, as a refit needs them."""
    steps, own = list(job.early), {**job.settings[place], **(changes or {})}
    for step in job.late[:-1]:
        taken = {name: own.pop(name) for name in list(own) if hasattr(step.template, name)}
        steps.append(Step(step.template, {**step.changes, **taken}, (step.key, repr(taken))))
    return [*steps, Step(job.late[-1].template, {**job.late[-1].changes, **own}, None)]


def _fit_on_few_rows(steps: Sequence[Step], train: Rows) -> None:
    """Raises if the estimator refuses its parameters, or their pairing with such inputs."""
    few = np.arange(min(len(train), TRIAL_ROWS))
    if train.data.classes is not None:
        few = np.union1d(few, np.unique(train.target, return_index=True)[1])
    inputs = None if train.transformed is None else take(train.transformed, few)
    X, y = Rows(train.data, train.index[few], inputs).fresh_X(), train.y[few]
    *early, final = (configured(step.template, step.changes) for step in steps)
    with captured_warnings():
        for step in early:
            X = step.fit_transform(X)
        final.fit(X, y)
