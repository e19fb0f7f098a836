"""An order in time, along which a shuffled split lets the model see the future."""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from goodfit.checks.contract import Case, Outcome, Skipped, how_to_declare
from goodfit.checks.likeness import along, neighbours
from goodfit.checks.names import names_a_birth, names_a_moment, names_a_time
from goodfit.checks.probe import Contrast, Probe
from goodfit.checks.splitting import can_split
from goodfit.checks.table import NumericTable
from goodfit.core.data import Array
from goodfit.core.finding import Finding

FEWEST_ROWS = 50
FEWEST_MOMENTS = 5
MOST_MEASURED = 2


def time_order(case: Case) -> Outcome | None:
    data, table = case.data, case.table
    if data.time is not None:
        raise Skipped("a time was given")
    if len(data) < FEWEST_ROWS:
        raise Skipped(f"it needs {FEWEST_ROWS} rows")
    clocks = _clocks(table)
    if kept := [table.names[place] for place in clocks if table.names[place] in case.keep]:
        raise Skipped(f"{kept[0]!r} is kept as an input")
    target = case.target
    suspects: list[tuple[str | None, Array]] = []
    for place in clocks:
        # A row without a time counts as the earliest, so that it is never scored.
        time = np.unique(np.nan_to_num(table.cells[:, place], nan=-np.inf), return_inverse=True)[1]
        new = not any(abs(np.corrcoef(time, other)[0, 1]) > 0.99 for _, other in suspects)
        if new and (table.kinds[place] == "date" or _drifts(case, target, time)):
            suspects.append((table.names[place], time))
    if not suspects and _rows_are_a_series(case, target):
        suspects.append((None, np.arange(len(data))))
    for column, time in suspects[:MOST_MEASURED]:
        groups = data.groups if can_split(data.groups, time) else None
        probe = Probe(case, needed=[column] if column else [])
        shuffled = probe.trial(groups)
        contrast = probe.contrast(shuffled, probe.trial(groups, time))
        learns = contrast.fooled > (0.6 if contrast.measure == "AUC" else 0.1)
        if learns and (contrast.flatters(1.15, 0.02) if column else contrast.flatters(1.5, 0.05)):
            return Outcome(
                _finding(case, column, contrast), time=time, flattery=contrast.ratio.value
            )
    return None


def _clocks(table: NumericTable) -> list[int]:
    """Dates first; then numbers that are named like a time, and that the rows follow."""
    usable = (table.levels >= FEWEST_MOMENTS) & (table.filled >= 0.95 * len(table.rows))
    places = [
        place
        for place in np.flatnonzero(usable & (table.kinds != "text")).tolist()
        if _is_clock(table, place) and not names_a_birth(table.names[place])
    ]
    return sorted(places, key=lambda place: (table.kinds[place] != "date", -table.levels[place]))


def _is_clock(table: NumericTable, place: int) -> bool:
    name = table.names[place]
    if table.kinds[place] == "date" or names_a_moment(name):
        return True
    return len(table.names) > 1 and names_a_time(name) and _is_sorted(table.cells[:, place])


def _drifts(case: Case, target: Array, time: Array) -> bool:
    """Whether rows of about the same time have like targets."""
    first, second, _ = neighbours(time, case.rng())
    return bool(along(target, np.r_[first, second[-1]]) > max(0.05, 3 / np.sqrt(len(time))))


def _rows_are_a_series(case: Case, target: Array) -> bool:
    """Whether each row is like the last, and not because the table was sorted."""
    table, groups, rows = case.table, case.data.groups, np.arange(len(target))
    if groups is not None:
        rows = np.sort(np.unique(groups, return_index=True)[1])
    if len(rows) < FEWEST_ROWS or along(target, rows) < max(0.3, 4 / np.sqrt(len(rows))):
        return False
    # A table may be sorted by its target within each of a few parts.
    steps = np.sign(np.diff(target[rows]))
    turns = np.count_nonzero(np.diff(steps[steps != 0]))
    if case.data.classes is not None:
        turns = np.count_nonzero(steps) // len(case.data.classes)
    if turns < 6 or (case.data.classes is None and _is_stacked(target[rows])):
        return False
    sample = table.cells[np.sort(table.rows)]
    runs = np.count_nonzero(np.diff(np.nan_to_num(sample), axis=0), axis=0) + 1
    in_order = np.array([_is_sorted(column) for column in sample.T[:500]])
    blocked = (runs <= table.levels) & (table.levels < len(sample) / 5)
    by = np.flatnonzero((table.levels[:500] > 1) & (in_order | blocked[:500]))
    return all(names_a_time(table.names[place]) for place in by)


def _is_stacked(target: Array) -> bool:
    """Whether the table is a few unlike parts, one under another, each in no order."""
    target = target[:: len(target) // 5_000 + 1]
    rows = np.arange(len(target))
    parts = DecisionTreeRegressor(max_leaf_nodes=4, random_state=0).fit(rows[:, None], target)
    return bool(along(target - parts.predict(rows[:, None]), rows) < 0.1)


def _is_sorted(values: Array) -> bool:
    steps = np.diff(values)
    return not (np.any(steps < 0) and np.any(steps > 0))


def _finding(case: Case, column: str | None, contrast: Contrast) -> Finding:
    fact = f"The rows change over {column!r}." if column else "Each row is much like the last."
    return Finding(
        "time_order",
        f"{fact} {contrast.sentence('on shuffled rows', 'when it predicts forward')}",
        () if column is None else (column,),
        advice=how_to_declare(case, "time", column),
        serious=True,
        figures=contrast.figures,
    )
