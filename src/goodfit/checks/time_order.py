"""An order in time, along which a shuffled split lets the model see the future."""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from goodfit.checks.contract import Case, Outcome, Skipped, TooSmall, how_to_declare
from goodfit.checks.groups import first_rows
from goodfit.checks.likeness import adjacent_pairs, likeness_along
from goodfit.checks.names import names_a_birth, names_a_moment, names_a_time
from goodfit.checks.probe import Contrast, Probe
from goodfit.checks.splitting import can_split
from goodfit.checks.table import NumericTable, is_sorted
from goodfit.core.data import Array
from goodfit.core.finding import Finding


@dataclass(frozen=True)
class TimeOrderPolicy:
    # Tuned: what a time column looks like.
    fewest_rows: int = 50
    fewest_moments: int = 5
    filled: float = 0.95
    same_time: float = 0.99  # the correlation from which two columns count as one
    # Tuned: the likeness of targets that are adjacent in a time column, and in the row order.
    drift: float = 0.05
    series: float = 0.3
    # Tuned: signs that the row order is a sorting and no series.
    fewest_turns: int = 6  # from rising to falling or back, or changes of class for each class
    parts: int = 4  # stacked tables, within which the likeness is below the next number
    within_parts: float = 0.1
    block_rows: int = 5  # for each value of a column that the rows are arranged by
    # Tuned: the shuffled score that shows any signal, then the forward loss over the shuffled one
    # with the fall in R² or AUC.
    least_auc: float = 0.6
    least_score: float = 0.1
    column_margin: tuple[float, float] = (1.15, 0.02)
    row_order_margin: tuple[float, float] = (1.5, 0.05)
    # Convention: standard errors of a likeness, for p of about 0.001 and 0.00003.
    drift_z: float = 3
    series_z: float = 4
    # Cost.
    most_measured: int = 2
    most_columns: int = 500
    most_rows: int = 5_000


POLICY = TimeOrderPolicy()


def time_order(case: Case) -> Outcome | None:
    data, table = case.data, case.table
    if data.time is not None:
        raise Skipped("a time was given")
    if len(data) < POLICY.fewest_rows:
        raise TooSmall(f"it needs {POLICY.fewest_rows} rows")
    places = _time_columns(table)
    case.skip_if_kept(table.names[place] for place in places)
    target = case.target
    suspects: list[tuple[str | None, Array]] = []
    for place in places:
        # A row without a time counts as the earliest, so that it is never scored.
        time = np.unique(np.nan_to_num(table.cells[:, place], nan=-np.inf), return_inverse=True)[1]
        new = not any(
            abs(np.corrcoef(time, other)[0, 1]) > POLICY.same_time for _, other in suspects
        )
        if new and (table.kinds[place] == "date" or _drifts(case, target, time)):
            suspects.append((table.names[place], time))
    if not suspects and _rows_are_a_series(case, target):
        suspects.append((None, np.arange(len(data))))
    for column, time in suspects[: POLICY.most_measured]:
        groups = data.groups if can_split(data.groups, time) else None
        probe = Probe(case, needed=[column] if column else [])
        shuffled = probe.trial(groups)
        contrast = probe.contrast(shuffled, probe.trial(groups, time))
        learns = contrast.fooled > (
            POLICY.least_auc if contrast.measure == "AUC" else POLICY.least_score
        )
        margin = POLICY.column_margin if column else POLICY.row_order_margin
        if learns and contrast.flatters(*margin):
            return Outcome(
                _finding(case, column, contrast), time=time, flattery=contrast.ratio.value
            )
    return None


def _time_columns(table: NumericTable) -> list[int]:
    """Dates first; then numbers that are named like a time, and that the rows follow."""
    usable = (table.levels >= POLICY.fewest_moments) & (
        table.filled >= POLICY.filled * len(table.rows)
    )
    places = [
        place
        for place in np.flatnonzero(usable & (table.kinds != "text")).tolist()
        if _is_time(table, place) and not names_a_birth(table.names[place])
    ]
    return sorted(places, key=lambda place: (table.kinds[place] != "date", -table.levels[place]))


def _is_time(table: NumericTable, place: int) -> bool:
    name = table.names[place]
    if table.kinds[place] == "date" or names_a_moment(name):
        return True
    return len(table.names) > 1 and names_a_time(name) and is_sorted(table.cells[:, place])


def _drifts(case: Case, target: Array, time: Array) -> bool:
    """Whether rows of about the same time have like targets."""
    first, second, _ = adjacent_pairs(time, case.rng())
    least = max(POLICY.drift, POLICY.drift_z / np.sqrt(len(time)))
    return bool(likeness_along(target, np.r_[first, second[-1]]) > least)


def _rows_are_a_series(case: Case, target: Array) -> bool:
    """Whether each row is like the last, and not because the table was sorted."""
    table, groups, rows = case.table, case.data.groups, np.arange(len(target))
    if groups is not None:
        rows = first_rows(groups)
    least = max(POLICY.series, POLICY.series_z / np.sqrt(len(rows)))
    if len(rows) < POLICY.fewest_rows or likeness_along(target, rows) < least:
        return False
    # A table may be sorted by its target within each of a few parts.
    steps = np.sign(np.diff(target[rows]))
    turns = np.count_nonzero(np.diff(steps[steps != 0]))
    if case.data.classes is not None:
        turns = np.count_nonzero(steps) // len(case.data.classes)
    if turns < POLICY.fewest_turns or (case.data.classes is None and _is_stacked(target[rows])):
        return False
    columns = slice(POLICY.most_columns)
    sample, levels = table.cells[np.sort(table.rows), columns], table.levels[columns]
    runs = np.count_nonzero(np.diff(np.nan_to_num(sample), axis=0), axis=0) + 1
    in_blocks = (runs <= levels) & (levels < len(sample) / POLICY.block_rows)
    by = np.flatnonzero((levels > 1) & (in_blocks | [is_sorted(each) for each in sample.T]))
    return all(names_a_time(table.names[place]) for place in by)


def _is_stacked(target: Array) -> bool:
    """Whether the table is a few unlike parts, one under another, each in no order."""
    target = target[:: len(target) // POLICY.most_rows + 1]
    rows = np.arange(len(target))
    parts = DecisionTreeRegressor(max_leaf_nodes=POLICY.parts, random_state=0)
    residuals = target - parts.fit(rows[:, None], target).predict(rows[:, None])
    return bool(likeness_along(residuals, rows) < POLICY.within_parts)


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
