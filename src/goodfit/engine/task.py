"""One worker's share of a run: some jobs on some splits."""

import time
from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from goodfit.core.data import Array, Data, Rows, take
from goodfit.core.errors import described
from goodfit.core.pipelines import configured, fit_fresh
from goodfit.core.predictions import Block, Live
from goodfit.core.settings import Setting
from goodfit.core.splits import Split
from goodfit.engine.calm import one_thread, quiet
from goodfit.engine.plan import Job, Rules, Step
from goodfit.families.base import Path, Predictor
from goodfit.families.linear import Linear

TRIAL_ROWS = 10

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
            runners = [_JobRunner(self, job, data) for job in self.jobs]
            for number, split in self.splits.items():
                fold = _Fold(data, split)
                done += [each.run(fold, number) for each in runners if self.has_time]
        return done

    @property
    def has_time(self) -> bool:
        return time.time() < self.deadline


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

    def run(self, fold: "_Fold", number: int) -> Outcome:
        outcome = Outcome(self.job.positions, number, declined=self.declined)
        left = set(range(len(self.job.positions)))
        if self.path:
            try:
                self._follow(self.path, fold, outcome, left)
            except Exception as error:  # a refit will succeed, or fail with the model's own error
                outcome.declined = str(error)
        for place in sorted(left):
            if self.task.has_time:
                self._refit(place, fold, outcome)
        return outcome

    def _follow(self, path: Path, fold: "_Fold", outcome: Outcome, left: set[int]) -> None:
        """Measure along the path, and take what is done with out of `left`."""
        started = time.perf_counter()
        with quiet() as warned:
            stage = fold.after(self.job.early)
            if self.untried and path.trial is not None:
                late = _steps_at(self.job, 0, path.trial)[len(self.job.early) :]
                _fit_on_few_rows(late, stage.train)
            self.untried = False
            predict = path.fit(stage.train)
        outcome.fit_seconds += time.perf_counter() - started
        if isinstance(predict, Linear):
            left -= self._confirm(predict, stage, fold, outcome)
        left -= self._score(predict, stage, fold, outcome, warned)

    def _confirm(self, fit: Linear, stage: "_Stage", fold: "_Fold", outcome: Outcome) -> set[int]:
        """Refit the doubtful settings until a real fit matches the path. Returns those refitted."""
        done = set()
        for place in takewhile(lambda each: each not in self.confirmed, fit.unconfirmed):
            real = self._refit(place, fold, outcome)
            matches = real is not None and fit.matches(place, real, stage.train, stage.test)
            fit.intercept[place] = np.nan
            done.add(place)
            if matches and not fit.erratic:
                outcome.refitted.pop()
                # Other jobs' splits are dealt out by the number of workers, which must not matter.
                if self.path and self.path.shares_rows and not self.job.early:
                    self.confirmed.add(place)
                break
        return done

    def _refit(self, place: int, fold: "_Fold", outcome: Outcome) -> Live | None:
        *early, final = _steps_at(self.job, place)
        outcome.refitted.append(self.job.positions[place])
        try:
            started = time.perf_counter()
            with quiet() as warned:
                stage = fold.after(early)
                model = fit_fresh(final.template, stage.train, final.changes)
            outcome.fit_seconds += time.perf_counter() - started
            at = np.array([place])
            self._score(lambda rows: iter([(at, Live(model, rows))]), stage, fold, outcome, warned)
        except Exception as error:
            outcome.errors[self.job.positions[place]] = described(error)
            return None
        return Live(model, stage.test)

    def _score(
        self,
        predict: Predictor,
        stage: "_Stage",
        fold: "_Fold",
        outcome: Outcome,
        warned: dict[type[Warning], str],
    ) -> set[int]:
        """Predict and reduce. Returns the places in the job that were served."""
        reducer, positions = self.task.reducer, np.array(self.job.positions)
        started = time.perf_counter()
        parts = [(stage.test, reducer.held_out)]
        if (scored := reducer.training_rows(self.job, fold.split)) is not None:
            parts.append((stage.training_rows(scored), reducer.training))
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
        outcome.score_seconds += time.perf_counter() - started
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
    with quiet():
        for step in early:
            X = step.fit_transform(X)
        final.fit(X, y)
