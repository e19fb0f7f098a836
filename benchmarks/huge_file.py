"""`goodfit check` on a CSV file that is larger than the memory it may use. Needs Linux.

python benchmarks/huge_file.py [ROWS]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from large import resident_megabytes
from pyarrow import csv

CAP = 2 * 10**9
COMMAND = Path(sys.executable).with_name("goodfit")


def write(path, rows):
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, 1_000_000):
            X = rng.normal(size=(14, min(1_000_000, rows - start))).round(5)
            town = rng.integers(8, size=X.shape[1])
            y = X[0] + X[1] * X[2] + 0.3 * town + rng.normal(size=X.shape[1])
            columns = {f"x{number}": values for number, values in enumerate(X)}
            table = pa.table(columns | {"town": np.array(list("abcdefgh"))[town], "y": y.round(4)})
            csv.write_csv(table, file, csv.WriteOptions(include_header=not start))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "huge.csv")
        write(table, int(sys.argv[1]) if sys.argv[1:] else 20_000_000)
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            [COMMAND, "check", table, "--target", "y", "--model", "ridge"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        )
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.1)
        print(
            f"\n{table.stat().st_size / 1e9:.1f} GB under a cap of {CAP / 1e9:.0f} GB: exit status "
            f"{process.returncode} after {time.perf_counter() - started:.0f} s, with a peak of "
            f"{peak:,.0f} MB over all processes."
        )
