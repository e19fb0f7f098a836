"""Runs tasks on the Dask cluster that joblib has been pointed at."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from sklearn import config_context, get_config

from goodfit.core.data import Data
from goodfit.core.errors import InputError, described
from goodfit.engine.errand import Errand
from goodfit.engine.task import Task

MOST_RESENDS = 5  # of cancelled tasks, for each worker

Work = Task | Errand[Any]


class Cluster:
    """Talks to the client itself: joblib would send the table anew in every call."""

    def __init__(self, client: Any, data: Data) -> None:
        self.client = client
        self.data = data
        self.sent: Any = None

    def run(self, tasks: Mapping[int, Work]) -> Iterator[tuple[int, Any]]:
        """Each task's number and results."""
        from distributed import as_completed

        config, waiting, running = get_config(), deque(tasks), as_completed()
        homes: dict[Any, tuple[str, int]] = {}  # each unfinished task, and the worker meant for it
        resends = 0

        def keep_busy(worker: str) -> None:
            """Left alone, Dask deals tasks out as if they were equal, and they are not."""
            if waiting:
                task = tasks[number := waiting.popleft()]
                where = {"workers": [worker], "allow_other_workers": True}
                future = self.client.submit(_run, task, self._table(), config, pure=False, **where)
                homes[future] = worker, number
                running.add(future)

        try:
            self.client.wait_for_workers(1, timeout=60)  # one that died may be starting again
            threads = self.client.nthreads().items()
            for _, worker in sorted((turn, each) for each, most in threads for turn in range(most)):
                keep_busy(worker)
            for future in running:
                worker, number = homes.pop(future)
                # Dask prunes idle copies of the table, so the last one may die with its worker.
                if lost := future.cancelled() and resends < MOST_RESENDS * len(threads):
                    waiting.appendleft(number)
                    resends += 1
                keep_busy(worker)
                if not lost:
                    yield number, future.result()
        except Exception as error:  # a model's own errors are results, and never get here
            raise InputError(
                f"The cluster could not finish the work: {described(error)}. Check "
                "that it has workers, with enough memory and the same packages as this machine."
            ) from error
        finally:
            self.client.cancel(list(homes))

    def _table(self) -> Any:
        if self.sent is None or self.sent.status != "finished":
            self.client.wait_for_workers(1, timeout=60)
            (self.sent,) = self.client.scatter([self.data], broadcast=True, hash=False)
        return self.sent


def _run(task: Work, data: Data, config: dict[str, Any]) -> Any:
    with config_context(**config):
        return task.run(data)
