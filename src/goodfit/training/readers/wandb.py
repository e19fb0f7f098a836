"""The export of a Weights & Biases chart, whose columns are called "run - metric"."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from goodfit.training.history import Event, History, LogColumn
from goodfit.training.names import counter_unit, metric


def separate_runs(history: History) -> list[History]:
    """One history for each run of an export. Any other log comes back whole."""
    runs: dict[str, dict[str, LogColumn]] = defaultdict(dict)
    for name, column in history.columns.items():
        run, _, own_name = name.rpartition(" - ")
        if not name.endswith(("__MIN", "__MAX")):
            # In a frame, NaN fills the rows after a shorter run's end.
            padded = run and Event.HEADER not in history.events
            runs[run][own_name] = _without_padding(column) if padded else column
    shared = runs.pop("", {})
    exported = any(name.endswith("__MIN") for name in history.columns)
    # Without those columns, "Train - Loss" and "Loss - Valid" must not pass for runs.
    named = len(runs) > 1 and all(metric(run).quantity and not metric(run).known for run in runs)
    if not runs or not (exported or (named and all(map(counter_unit, filter(None, shared))))):
        return [history]
    return [
        replace(history, name=f"{history.name}/{run}", columns=shared | columns)
        for run, columns in runs.items()
    ]


def _without_padding(column: LogColumn) -> LogColumn:
    logged = ~np.isnan(column.values)
    return LogColumn(column.rows[logged], column.values[logged]) if logged.any() else column
