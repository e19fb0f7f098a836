"""Runs tasks here or on joblib's workers, whichever is sooner done."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from pickle import PicklingError
from typing import Any, Self

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from goodfit.core.data import Data
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError
from goodfit.engine.cluster import Cluster, Work
from goodfit.engine.errand import Errand, Value
from goodfit.engine.fit_context import active_client
from goodfit.engine.memory import has_many_cells, release_memory, workers_that_fit
from goodfit.engine.task import JobResult, Task
from goodfit.families.base import is_count

# New workers spend about 3 s on imports. They pay once this process has worked twice as long alone,
# or has met a task so long that many more seconds will follow.
PATIENCE_SECONDS = 6.0
LONG_TASK_SECONDS = 0.6


class Workers:
    """Holds the workers for one table, over as many runs as a study needs."""

    _seconds_alone = 0.0  # workers outlive the call, so later studies find them ready

    def __init__(self, data: Data, n_jobs: int | None, eager: bool = False) -> None:
        if n_jobs is not None and not (is_count(n_jobs) or is_count(-n_jobs)):
            raise InputError(f"n_jobs={n_jobs!r} is not a number of workers. Use 1 or more, or -1.")
        self.data = data
        self.n_jobs = n_jobs
        self.count: int = effective_n_jobs(n_jobs)
        if n_jobs == -1 and not active_client():
            self.count = min(self.count, workers_that_fit(data))
        self.errands: list[Errand[Any]] = []  # that wait for the next run
        self.eager = eager or has_many_cells(data)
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
        release_memory(self.data)

    @property
    def available(self) -> int:
        """How many tasks would run at once just now."""
        started = self.eager or Workers._seconds_alone > PATIENCE_SECONDS
        return self.count if started or self._client() else 1

    def beside(self, function: Callable[[Data], Value]) -> Deferred[Value]:
        """`function(data)`, which a worker computes during the next run, if one comes first."""
        self.errands.append(errand := Errand(function))

        def value() -> Value:
            if errand in self.errands:
                self.errands.remove(errand)
            return errand.value(self.data)

        return Deferred(value)

    def run(self, tasks: Sequence[Task], with_errands: bool = True) -> Iterator[list[JobResult]]:
        """Each task's results, in no set order."""
        waiting: dict[int, Work] = dict(enumerate(tasks))
        while waiting:
            errands = self.errands if with_errands else []
            if self._client() or (self.available > 1 and len(waiting) + len(errands) > 1):
                # Errands go first, since each is one long fit.
                waiting = dict(enumerate([*errands, *waiting.values()]))
                errands.clear()
                finished = self._share_out(waiting)
            else:
                finished = self._run_next(waiting)
            for number, results in finished:
                if isinstance(done := waiting.pop(number), Errand):
                    done.packed = results
                else:
                    yield results
        release_memory(self.data)

    def _run_next(self, waiting: Mapping[int, Work]) -> Iterator[tuple[int, Any]]:
        number, started = next(iter(waiting)), time.perf_counter()
        results = waiting[number].run(self.data)
        Workers._seconds_alone += (seconds := time.perf_counter() - started)
        self.eager |= seconds > LONG_TASK_SECONDS
        yield number, results

    def _share_out(self, waiting: Mapping[int, Work]) -> Iterator[tuple[int, Any]]:
        if client := self._client():
            if self._cluster is None or self._cluster.client is not client:
                self._cluster = Cluster(client, self.data)
            yield from self._cluster.run(waiting)
            return
        calls = [delayed(_numbered)(number, work, self.data) for number, work in waiting.items()]
        try:
            yield from self._pool()(calls)
        except (BrokenProcessPool, PicklingError) as error:
            if type(error).__name__ == "TerminatedWorkerError":
                raise InputError(
                    "A worker died while fitting: the model crashed, or memory ran out. "
                    "Try n_jobs=1, or fewer rows."
                ) from error
            self.count = 1  # the model cannot be sent, so it stays here

    def _client(self) -> Any:
        return None if self.n_jobs == 1 else active_client()

    def _pool(self) -> Parallel:
        if self._parallel is None:
            streams = get_active_backend()[0].supports_return_generator
            pool = Parallel(self.count, return_as="generator_unordered" if streams else "list")
            self._parallel = self._stack.enter_context(pool)
        return self._parallel


def _numbered(number: int, work: Work, data: Data) -> tuple[int, Any]:
    results = work.run(data)
    release_memory(data)
    return number, results
