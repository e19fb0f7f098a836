"""An order in time, along which a shuffled split lets the model see the future."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from goodfit.checks.contract import Case, Outcome, Skipped, TooSmall, how_to_declare
from goodfit.checks.groups import first_rows
from goodfit.checks.likeness import likeness_along
from goodfit.checks.names import names_a_time
from goodfit.checks.probe import Contrast, Probe
from goodfit.checks.splitting import can_split
from goodfit.checks.table import is_sorted
from goodfit.checks.time_columns import Timeline, timelines
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import listing


@dataclass(frozen=True)
class TimeOrderPolicy:
    fewest_rows: int = 50  # Tuned.
    series: float = 0.3  # Tuned: the likeness of the targets of adjacent rows.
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
    series_z: float = 4  # Convention: its standard errors, for p of about 0.00003.
    # Cost.
    most_measured: int = 2
    most_columns: int = 500
    most_rows: int = 5_000


POLICY = TimeOrderPolicy()


def time_order(case: Case) -> Outcome | None:
    data = case.data
    if data.time is not None:
        raise Skipped("a time was given")
    if len(data) < POLICY.fewest_rows:
        raise TooSmall(f"it needs {POLICY.fewest_rows} rows")
    candidates = timelines(case)
    if not candidates and _rows_are_a_series(case, case.target):
        candidates = [Timeline((), np.arange(len(data)))]
    for columns, time in candidates[: POLICY.most_measured]:
        groups, table = data.groups, case.table
        if not can_split(groups, time):  # a panel, in which the forest must know the series
            groups, table = None, case.all_columns
        probe = Probe(replace(case, table=table), needed=columns)
        contrast = probe.contrast(probe.trial(groups), probe.trial(groups, time))
        least = POLICY.least_auc if contrast.measure == "AUC" else POLICY.least_score
        margin = POLICY.column_margin if columns else POLICY.row_order_margin
        if contrast.fooled > least and contrast.flatters(*margin):
            finding = _finding(case, columns, contrast)
            return Outcome(finding, time=time, flattery=contrast.ratio.value)
    return None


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


def _finding(case: Case, columns: tuple[str, ...], contrast: Contrast) -> Finding:
    over = listing(map(repr, columns))
    fact = f"The rows change over {over}." if columns else "Each row is much like the last."
    return Finding(
        "time_order",
        f"{fact} {contrast.sentence('on shuffled rows', 'when it predicts forward')}",
        columns,
        advice=how_to_declare(case, "time", columns),
        serious=True,
        figures=contrast.figures,
    )
