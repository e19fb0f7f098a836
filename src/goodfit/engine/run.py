"""The engine's one entry: these settings of these models, on these splits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from goodfit.core.settings import Setting
from goodfit.core.splits import Split, Splits
from goodfit.engine.lookahead import Lookahead
from goodfit.engine.plan import Job, Rules, plan
from goodfit.engine.sweep import Sweep
from goodfit.engine.task import Reducer, Task
from goodfit.engine.workers import Workers


class Grid(NamedTuple):
    model: Any
    settings: Sequence[Setting] = ({},)


def plan_all(grids: Sequence[Grid], rules: Rules) -> list[Job]:
    """Jobs for the settings of all `grids`, which are numbered through in order."""
    firsts = np.cumsum([0, *(len(grid.settings) for grid in grids)]).tolist()
    return [
        job
        for (model, settings), first in zip(grids, firsts, strict=False)
        for job in plan(model, settings, rules, first)
    ]


def run(
    jobs: Sequence[Job],
    splits: Sequence[Split],
    reducer: Reducer,
    workers: Workers,
    rules: Rules,
    batches: Sequence[Sequence[int]] | None = None,
    deadline: float = np.inf,
    progress: Callable[[int, int], None] | None = None,
    ahead: Lookahead | None = None,
) -> Sweep:
    """Run planned jobs. The splits in each of `batches` share work; by default, each round's."""
    sweep = Sweep(sum(len(job.positions) for job in jobs), splits)
    for job in jobs:
        sweep.reasons[job.positions[0]] = job.reason
    tasks = [
        Task(bundle, {number: splits[number] for number in numbers}, reducer, rules, deadline)
        for bundle, numbers in _bundles(jobs, splits, batches, workers.count)
    ]
    ahead = ahead or Lookahead()
    tasks, known = ahead.known(tasks)
    for result in known:
        sweep.add(result)
    tasks += (extra := ahead.fill(tasks, workers.available - len(tasks) if tasks else 0))
    # An errand would be one long task too many where the guesses have filled the workers.
    errands = not extra or len(tasks) < workers.available
    for done, results in enumerate(workers.run(tasks, errands), 1):
        for result in results:
            (ahead.keep if result.split < 0 else sweep.add)(result)
        if progress:
            progress(done, len(tasks))
    return sweep


def _bundles(
    jobs: Sequence[Job],
    splits: Sequence[Split],
    batches: Sequence[Sequence[int]] | None,
    workers: int,
) -> Iterator[tuple[list[Job], Sequence[int]]]:
    """Which jobs and splits go into one task: those that can share work."""
    by_first_step = defaultdict(list)
    for job in jobs:
        if job.shares_rows:
            for batch in batches or Splits(splits).rounds():
                yield [job], batch
        else:
            by_first_step[job.early[0].key if job.early else None].append(job)
    for first_step, bundle in by_first_step.items():
        bundle = _by_early_steps(bundle)
        # With few splits, a bundle is cut up so that no worker sits idle: finely, if its jobs
        # share no step that each piece would have to fit again.
        tasks_each = 2 if first_step else 8
        pieces = 1 if workers == 1 else -(-tasks_each * workers // len(splits))
        # With very many splits, sending each on its own would cost more than a small fit.
        step = max(len(splits) // (8 * workers), 1)
        for piece in range(min(pieces, len(bundle))):
            for start in range(0, len(splits), step):
                yield bundle[piece::pieces], range(len(splits))[start : start + step]


def _by_early_steps(jobs: list[Job]) -> list[Job]:
    """In their first order, but with jobs that begin alike next to each other."""
    order: dict[Any, int] = {}
    keys = [[order.setdefault(step.key, len(order)) for step in job.early] for job in jobs]
    return [jobs[place] for place in sorted(range(len(jobs)), key=keys.__getitem__)]
