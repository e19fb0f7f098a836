"""How many workers the machine's memory can hold, and how they give it back."""

import psutil
import pyarrow

from goodfit.core.data import Data

MANY_CELLS = 500_000  # from which a table is worth workers, and the release of memory
WORKER_BYTES = 350_000_000  # for its imports and its models, as benchmarks/large.py measures
COPIES = 3  # of the table in each worker: a split's rows, their transform, and the model's own


def has_many_cells(data: Data) -> bool:
    return len(data) * len(data.columns) > MANY_CELLS


def workers_that_fit(data: Data) -> int:
    each = WORKER_BYTES + COPIES * 8 * data.stored_cells
    return max(int(psutil.virtual_memory().available) // each, 1)


def release_memory(data: Data) -> None:
    """A process would otherwise keep what malloc has freed, which is hundreds of megabytes."""
    if has_many_cells(data):
        pyarrow.system_memory_pool().release_unused()
