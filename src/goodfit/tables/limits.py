"""How much a table may hold. Most limits follow the memory that this process may use."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from goodfit.core.errors import InputError

MB = 2**20
MOST_COLUMNS = 100_000
MOST_LINE_BYTES = 16 * MB
CELL_BYTES = 20
"""What a cell of a sheet or a JSON file is charged against `most_bytes`."""
MOST_PACKING = 200
"""Past 100 MB, a compressed file may unpack to this many times its size."""


def memory() -> int:
    """The bytes that the machine, its container and `ulimit` allow."""
    if sys.platform == "win32":
        return 8192 * MB
    import resource

    caps = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            caps.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(cap for cap in caps if cap > 0)


def most_bytes() -> int:
    """The largest table to hold whole. Converting it takes a few times as much."""
    return memory() // 6


def rows_that_fit(columns: int, row_bytes: float) -> int:
    """A round number of rows that leaves most of the memory to the diagnosis."""
    # Encoding widens a narrow table, so it is charged for more columns than it has.
    rows = max(int(memory() / max(400 * max(columns, 25), 20 * row_bytes)), 1)
    unit = 10 ** (len(str(rows)) - 1)
    return rows // unit * unit


def check_columns(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"It has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep fewer, or check that each row is on a line of its own."
        )


def check_size(size: int, cure: str = "Save it as CSV or Parquet, which can be sampled.") -> None:
    if size > (most := most_bytes()):
        raise InputError(
            f"It takes more than {most // MB:,} MB, the limit for a table that is held whole "
            f"(a sixth of the memory). {cure}"
        )


def check_packing(unpacked: int, packed: int) -> None:
    if unpacked > max(100 * MB, MOST_PACKING * packed):
        raise InputError(
            f"It unpacks to more than {MOST_PACKING} times its size, which is the limit. "
            "If it is sound, unpack it first."
        )
