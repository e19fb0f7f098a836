"""Runs tasks here or on joblib's workers, whichever is sooner done."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from pickle import PicklingError
from typing import Any, Self

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from goodfit.core.data import Data
from goodfit.core.errors import InputError
from goodfit.engine.cluster import Cluster
from goodfit.engine.fit_context import active_client
from goodfit.engine.task import JobResult, Task
from goodfit.families.base import is_count

START_UP_SECONDS = 3.0  # about what new workers spend on imports
LARGE_TABLE = 500_000  # cells, from which workers always pay


class Workers:
    """Holds the workers for one table, over as many runs as a study needs."""

    # Workers start once this process has spent as long alone as starting them takes. They
    # outlive the call, so later studies find them ready.
    _seconds_alone = 0.0

    def __init__(self, data: Data, n_jobs: int | None, eager: bool = False) -> None:
        if n_jobs is not None and not (is_count(n_jobs) or is_count(-n_jobs)):
            raise InputError(f"n_jobs={n_jobs!r} is not a number of workers. Use 1 or more, or -1.")
        self.data = data
        self.n_jobs = n_jobs
        self.count: int = effective_n_jobs(n_jobs)
        self.eager = eager or len(data) * len(data.columns) > LARGE_TABLE
        self._stack = ExitStack()
        self._parallel: Parallel | None = None
        self._cluster: Cluster | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stack": ExitStack(), "_parallel": None, "_cluster": None}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        self._parallel = None

    def run(self, tasks: Sequence[Task]) -> Iterator[list[JobResult]]:
        """Each task's results, in no set order."""
        if self.n_jobs != 1 and (client := active_client()):
            if self._cluster is None or self._cluster.client is not client:
                self._cluster = Cluster(client, self.data)
            yield from self._cluster.run(tasks)
            return
        waiting = dict(enumerate(tasks))
        while waiting:
            worthwhile = self.eager or Workers._seconds_alone > START_UP_SECONDS
            if self.count > 1 and len(waiting) > 1 and worthwhile:
                yield from self._share_out(waiting)
                continue
            started = time.perf_counter()
            results = waiting.pop(next(iter(waiting))).run(self.data)
            Workers._seconds_alone += time.perf_counter() - started
            yield results

    def _share_out(self, waiting: dict[int, Task]) -> Iterator[list[JobResult]]:
        calls = [delayed(_numbered)(number, task, self.data) for number, task in waiting.items()]
        try:
            for number, results in self._pool()(calls):
                del waiting[number]
                yield results
        except (BrokenProcessPool, PicklingError) as error:
            if type(error).__name__ == "TerminatedWorkerError":
                raise InputError(
                    "A worker died while fitting: the model crashed, or memory ran out. "
                    "Try n_jobs=1, or fewer rows."
                ) from error
            self.count = 1  # the model cannot be sent, so it stays here

    def _pool(self) -> Parallel:
        if self._parallel is None:
            streams = get_active_backend()[0].supports_return_generator
            pool = Parallel(self.n_jobs, return_as="generator_unordered" if streams else "list")
            self._parallel = self._stack.enter_context(pool)
        return self._parallel


def _numbered(number: int, task: Task, data: Data) -> tuple[int, list[JobResult]]:
    return number, task.run(data)
