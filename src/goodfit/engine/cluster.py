"""Runs tasks on the Dask cluster that joblib has been pointed at."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sklearn import config_context, get_config

from goodfit.core.data import Data
from goodfit.core.errors import InputError, described
from goodfit.engine.task import JobResult, Task


class Cluster:
    """Talks to the client itself: joblib would send the table anew in every call."""

    def __init__(self, client: Any, data: Data) -> None:
        self.client = client
        self.data = data
        self.sent: Any = None

    def run(self, tasks: Sequence[Task]) -> Iterator[list[JobResult]]:
        from distributed import as_completed

        config, waiting, running = get_config(), iter(tasks), as_completed()
        homes: dict[Any, str] = {}  # the worker that each unfinished task was meant for

        def keep_busy(worker: str) -> None:
            """Left alone, Dask deals tasks out as if they were equal, and they are not."""
            for task in islice(waiting, 1):
                where = {"workers": [worker], "allow_other_workers": True}  # should it die
                future = self.client.submit(_run, task, self.sent, config, pure=False, **where)
                homes[future] = worker
                running.add(future)

        try:
            self.client.wait_for_workers(1, timeout=60)  # one that died may be starting again
            if self.sent is None:
                (self.sent,) = self.client.scatter([self.data], broadcast=True, hash=False)
            threads = self.client.nthreads().items()
            for _, worker in sorted((turn, each) for each, most in threads for turn in range(most)):
                keep_busy(worker)
            for future in running:
                keep_busy(homes.pop(future))
                yield future.result()
        except Exception as error:  # a model's own errors are results, and never get here
            raise InputError(
                f"The cluster could not finish the work: {described(error)}. Check "
                "that it has workers, with enough memory and the same packages as this machine."
            ) from error
        finally:
            self.client.cancel(list(homes))


def _run(task: Task, data: Data, config: dict[str, Any]) -> list[JobResult]:
    with config_context(**config):
        return task.run(data)
