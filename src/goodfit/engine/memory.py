"""How many workers the machine's memory can hold."""

import psutil
from scipy import sparse

from goodfit.core.data import Data

WORKER_BYTES = 350_000_000  # for its imports and its models, as benchmarks/large.py measures
COPIES = 3  # of the table in each worker: a split's rows, their transform, and the model's own


def workers_that_fit(data: Data) -> int:
    cells = data.X.nnz if sparse.issparse(data.X) else len(data) * len(data.columns)
    return max(
        int(psutil.virtual_memory().available) // (WORKER_BYTES + COPIES * 8 * int(cells)), 1
    )
