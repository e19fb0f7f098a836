"""Runs tasks on the Dask cluster that joblib has been pointed at."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from joblib.parallel import get_active_backend
from sklearn import config_context, get_config

from goodfit.core.data import Data
from goodfit.core.errors import InputError, described
from goodfit.engine.task import Outcome, Task


def active_client() -> Any:
    """The Dask client under `joblib.parallel_config(backend="dask")`; otherwise None."""
    return getattr(get_active_backend()[0], "client", None)


class Cluster:
    """Talks to the client itself: joblib would send the table anew in every call."""

    def __init__(self, client: Any, data: Data) -> None:
        self.client = client
        self.data = data
        self.sent: Any = None

    def run(self, tasks: Sequence[Task]) -> Iterator[list[Outcome]]:
        from distributed import as_completed

        def submit(task: Task) -> Any:
            return self.client.submit(_run, task, self.sent, get_config(), pure=False)

        waiting, futures = iter(tasks), list[Any]()
        try:
            if self.sent is None:
                (self.sent,) = self.client.scatter([self.data], broadcast=True, hash=False)
            # Dask would deal the tasks out at once as if they were equal, and they are not. So
            # each waits here until a thread is free.
            futures += map(submit, islice(waiting, sum(self.client.nthreads().values()) or 1))
            for future in (running := as_completed(futures)):
                for task in islice(waiting, 1):
                    futures.append(submit(task))
                    running.add(futures[-1])
                yield future.result()
        except Exception as error:  # a model's own errors are outcomes, and never get here
            raise InputError(
                f"The cluster could not finish the work: {described(error)}. Check "
                "that it has workers, with enough memory and the same packages as this machine."
            ) from error
        finally:
            self.client.cancel(futures)


def _run(task: Task, data: Data, config: dict[str, Any]) -> list[Outcome]:
    with config_context(**config):
        return task.run(data)
