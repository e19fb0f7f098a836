"""Gives spare workers the jobs that a later run will probably ask for.

A result is used only for the very same job on the same split, so a report does not depend on it.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from goodfit.core.splits import Split
from goodfit.engine.plan import Job
from goodfit.engine.task import JobResult, Task


class Lookahead:
    def __init__(self) -> None:
        self.expected: list[Task] = []  # each with one job on one split, the likeliest first
        self.started: list[Task] = []  # numbered as splits -1, -2 and so on
        self.results: dict[Hashable, JobResult] = {}

    def expect(self, template: Task) -> None:
        """Queue each of its jobs on each of its splits."""
        self.expected += [
            replace(template, jobs=[job], splits={0: split})
            for split in template.splits.values()
            for job in template.jobs
            if _stands_alone(job)
        ]

    def known(self, tasks: Iterable[Task]) -> tuple[list[Task], list[JobResult]]:
        """The tasks that are still to run, and the results of the others."""
        left, found = [], list[JobResult]()
        for task in tasks:
            if self.results and all(ready := [self.results.get(key) for key in _keys(task)]):
                pairs = ((job, number) for number in task.splits for job in task.jobs)
                found += map(_renumbered, filter(None, ready), pairs)
            else:
                left.append(task)
        return left, found

    def fill(self, running: Sequence[Task], spare: int) -> list[Task]:
        """Tasks for `spare` more workers. The rest of what was expected is forgotten."""
        expected, self.expected, extra = self.expected, [], list[Task]()
        taken = {key for task in running for key in _keys(task)} if expected else set()
        for task in expected:
            (key,) = _keys(task)
            if len(extra) < spare and key not in taken and key not in self.results:
                taken.add(key)
                self.started.append(task)
                extra.append(replace(task, splits={-len(self.started): task.splits[0]}))
        return extra

    def keep(self, result: JobResult) -> None:
        (key,) = _keys(self.started[-result.split - 1])
        self.results[key] = result


def _stands_alone(job: Job) -> bool:
    """Whether it can be recognised again, and gives the same whichever splits it runs with."""
    return not job.shares_rows and all(step.key is not None for step in (*job.early, *job.late))


def _keys(task: Task) -> Iterator[Hashable]:
    """These go by the identity of steps and splits, which `started` keeps alive."""
    return (_key(job, split) for split in task.splits.values() for job in task.jobs)


def _key(job: Job, split: Split) -> Hashable:
    return (
        tuple(step.key for step in (*job.early, *job.late)),
        job.path,
        repr(job.settings),
        id(split),
    )


def _renumbered(result: JobResult, as_asked: tuple[Job, int]) -> JobResult:
    job, split = as_asked
    new = dict(zip(result.positions, job.positions, strict=True))
    return replace(
        result,
        positions=job.positions,
        split=split,
        outputs=[(np.array([new[at] for at in where]), found) for where, found in result.outputs],
        errors={new[at]: error for at, error in result.errors.items()},
        unconverged={new[at] for at in result.unconverged},
        refitted=[new[at] for at in result.refitted],
    )
