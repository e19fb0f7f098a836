"""MLflow's two local stores: a SQLite database, and a folder with a file for each metric."""

import math
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from goodfit.core.errors import InputError
from goodfit.training.history import EPOCHS, Event, History, TimedRow
from goodfit.training.names import counter_unit
from goodfit.training.readers.text import decode, lines, read_bytes

MAX_VALUES = 10_000_000
_LINE = r"(\d{10,14}) (-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)) (\d+)(?:\s|$)"
_RUNS = "SELECT run_uuid, name FROM runs WHERE lifecycle_stage = 'active' ORDER BY start_time"
_VALUES = """
    SELECT key, CAST(step AS REAL), CAST(value AS REAL), is_nan FROM metrics
    WHERE run_uuid = ? ORDER BY timestamp, step, rowid
"""


def is_database(start: bytes) -> bool:
    return start.startswith(b"SQLite format 3\0")


def is_metric_file(start: bytes) -> bool:
    return re.match(_LINE.encode(), start) is not None


def is_no_run(folder: Path) -> bool:
    """Whether a folder holds a deleted run, or a logged model with copies of its run's metrics."""
    if not (folder / "metrics").is_dir() or not (folder / "meta.yaml").is_file():
        return False
    deleted = b"lifecycle_stage: deleted" in read_bytes(folder / "meta.yaml")
    return deleted or folder.parent.name == "models"


def metric_rows(path: Path, name: str) -> Iterator[TimedRow]:
    time = 0.0
    pattern = re.compile(_LINE)
    for line in filter(None, lines(decode(read_bytes(path), path))):
        if found := pattern.match(line):
            time = float(found[1])
        yield time, _row(name, float(found[3]), float(found[2])) if found else Event.DAMAGED


def read_database(path: Path) -> list[History]:
    """Each run that was not deleted. The database is opened read-only."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            if database.execute("SELECT max(rowid) > ? FROM metrics", [MAX_VALUES]).fetchone()[0]:
                raise InputError(
                    f"{path} holds more than {MAX_VALUES:,} values, the limit for one database. "
                    "Export the runs that you need as CSV."
                )
            runs, histories = database.execute(_RUNS).fetchall(), []
            uses = Counter(name for _, name in runs)
            for identifier, name in runs:
                label = name if name and uses[name] == 1 else f"{name or 'run'} ({identifier})"
                rows = (
                    _row(key, step, math.nan if is_nan else value)
                    for key, step, value, is_nan in database.execute(_VALUES, [identifier])
                )
                histories.append(History.from_rows(f"{path}/{label}", rows))
    except (sqlite3.Error, TypeError) as error:
        raise InputError(f"Cannot read {path} as an MLflow database: {error}.") from error
    return [history for history in histories if history.columns]


def _row(name: str, step: float, value: float) -> dict[str, float]:
    if unit := counter_unit(name):
        return {"step": step, EPOCHS: value} if unit == "epoch" else {}
    return {"step": step, name: value}
