"""Time `read_table` against pandas' readers.

With `--sample ROWS` (20000000, say), sample a file of that many rows under a 2 GB cap instead.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from goodfit import read_table

SAMPLER = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from goodfit.tables.read import load_table
start = time.perf_counter()
table = load_table(sys.argv[1], group=sys.argv[2] or None)
seconds = time.perf_counter() - start
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"{len(table.frame):,} of {table.total_rows:,} | {seconds:.1f} | {int(peak) // 1024:,}")
"""


def mixed(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 6)).round(4)).add_prefix("x")
    return frame.assign(
        customer=random.integers(1_000_000, size=rows),
        city=random.choice(["Lyon", "Porto", "Graz", "Turku"], rows),
        day=np.datetime64("2020-01-01") + random.integers(1500, size=rows),
        bought=random.choice(["yes", "no"], rows),
    )


def seconds(read, path):
    times = []
    while len(times) < 5 and sum(times) < 3:
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    return min(times)


def compare(folder):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 20_000)).round(4))
    csv = partial(pd.DataFrame.to_csv, index=False)
    dated = partial(pd.read_csv, parse_dates=["day"])
    cases = [
        ("CSV", mixed(1000), csv, dated),
        ("CSV", mixed(100_000), csv, dated),
        ("CSV", mixed(1_000_000), csv, dated),
        ("CSV", wide.add_prefix("gene"), csv, pd.read_csv),
        ("Parquet", mixed(1_000_000), pd.DataFrame.to_parquet, pd.read_parquet),
    ]
    print("| Format | Rows × columns | goodfit (s) | pandas (s) | Time ÷ pandas' |")
    print("|---|---|---|---|---|")
    for name, frame, write, peer in cases:
        write(frame, path := folder / "table")
        ours, theirs = seconds(read_table, path), seconds(peer, path)
        shape = f"{frame.shape[0]:,} × {frame.shape[1]:,}"
        print(f"| {name} | {shape} | {ours:.3f} | {theirs:.3f} | {ours / theirs:.1f} |")


def sample(folder, rows):
    csv, parts = folder / "table.csv", folder / "parts"
    parts.mkdir()
    with csv.open("wb") as file:
        for start in range(0, rows, 1_000_000):
            part = pa.table(mixed(min(1_000_000, rows - start), seed=start))
            pyarrow.csv.write_csv(part, file, pyarrow.csv.WriteOptions(include_header=not start))
            pyarrow.parquet.write_table(part, parts / f"part-{start}.parquet")
    print("| Format | Groups | Rows kept | Seconds | Peak memory (MB) |")
    print("|---|---|---|---|---|")
    for name, path in ("CSV", csv), ("Parquet folder", parts):
        for group in "", "customer":
            result = subprocess.check_output(
                [sys.executable, "-c", SAMPLER, path, group], text=True
            )
            print(f"| {name} | {'whole' if group else 'none'} | {result.strip()} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, metavar="ROWS", help="needs Linux")
    rows = parser.parse_args().sample
    with tempfile.TemporaryDirectory() as scratch:
        if rows:
            sample(Path(scratch), rows)
        else:
            compare(Path(scratch))
