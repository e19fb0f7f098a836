"""Test rows that differ from the training rows, or that are among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, kolmogorov

from goodfit.checks.contract import Case, Outcome, Skipped
from goodfit.checks.copies import copy_groups, row_hashes, target_hashes
from goodfit.checks.probe import held_out, score
from goodfit.checks.table import NumericTable, as_ranks, first_target, stacked
from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding
from goodfit.show.words import count, listing


@dataclass(frozen=True)
class ShiftPolicy:
    # Convention: the chance of a false alarm over all columns (Bonferroni), standard errors of
    # an overlap, and the least expected count for a chi-squared test.
    false_alarms: float = 0.002
    z: float = 4
    least_expected: int = 5
    # Tuned.
    smallest_shift: float = 0.1  # the share of rows that would have to move
    times_chance: float = 1.2  # of an overlap
    spare_rows: int = 2
    serious_overlap: float = 0.02  # of the test rows
    serious_auc: float = 0.75
    leaf: int = 5
    # Cost.
    most_rows: int = 2_000  # of each side
    most_columns: int = 120


POLICY = ShiftPolicy()


def shift(case: Case) -> Outcome | None:
    if case.test is None:
        raise Skipped("there are no test rows")
    both = stacked(case.data, case.test)
    table = NumericTable.of(both).only(case.table.names)
    is_test = np.arange(len(both)) >= len(case.data)
    parts = (part(case, both, table, is_test) for part in (_overlap, _differences))
    if not (found := [each for each in parts if each]):
        return None
    finding = Finding(
        "shift",
        " ".join(each.message for each in found),
        found[-1].columns,
        advice=" ".join(each.advice for each in found),
        serious=any(each.serious for each in found),
        figures={name: value for each in found for name, value in each.figures.items()},
    )
    return Outcome(finding)


def _overlap(case: Case, both: Data, table: NumericTable, is_test: Array) -> Finding | None:
    hashes = pd.Series(row_hashes(table) + target_hashes(both))
    seen = int(hashes[is_test].isin(hashes[~is_test]).sum())
    rows = int(is_test.sum())
    # A new row matches a training row by chance as often as training rows match each other.
    chance = hashes[~is_test].duplicated(keep=False).mean()
    if seen and chance and copy_groups(case.table, case.data, case.rng()) is not None:
        chance = 0.0
    expected = rows * chance
    noise = POLICY.z * np.sqrt(expected * (1 - chance)) + POLICY.spare_rows
    if seen <= max(expected + noise, POLICY.times_chance * expected):
        return None
    return Finding(
        "shift",
        f"{seen:,} of the {count(rows, 'test row')} are also training rows, "
        "which flatters the test error.",
        advice="Remove them from the test rows.",
        serious=seen - expected >= POLICY.serious_overlap * rows,
        figures={"overlap": seen, "test_rows": rows},
    )


def _differences(case: Case, both: Data, table: NumericTable, is_test: Array) -> Finding | None:
    rng = case.rng()
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(side))[: POLICY.most_rows] for side in (~is_test, is_test)]
    )
    cells, side = table.cells[rows], is_test[rows]
    target = first_target(both.target)[rows]
    # The rows of one subject count as one row.
    groups = case.data.groups
    effective_share = (
        1.0 if groups is None else min((groups.max() + 1) / np.count_nonzero(~side), 1.0)
    )
    tests = [
        _compare(column, side, kind == "text", effective_share)
        for column, kind in zip(cells.T, table.kinds, strict=True)
    ]
    size, chance = np.array(
        [*tests, _compare(target, side, both.classes is not None, effective_share)]
    ).T
    moved = (size >= POLICY.smallest_shift) & (chance < POLICY.false_alarms / len(size))
    if not moved.any():
        return None
    places = np.flatnonzero(moved[:-1])
    places = places[np.argsort(-size[places], kind="stable")]
    names = [table.names[place] for place in places]
    X = np.column_stack([cells[:, places[: POLICY.most_columns]], target])
    sides = side.astype(int)
    told = held_out(case, Data(as_ranks(X), sides, sides, np.arange(2)), leaf=POLICY.leaf)
    _, auc = score(sides, told.predicted)
    where = listing([*(["the target"] if moved[-1] else []), *map(repr, names)])
    return Finding(
        "shift",
        f"The test rows differ from the training rows in {where}. A small random forest tells "
        f"them apart with AUC {auc:.2f}, where 0.50 is alike.",
        tuple(names),
        advice="If new rows will be like the test rows, trust the test error and train on more "
        "such rows.",
        serious=auc >= POLICY.serious_auc and case.data.time is None,  # later rows may differ
        figures={"auc_apart": auc},
    )


def _compare(
    values: Array, side: Array, labels: bool, effective_share: float
) -> tuple[float, float]:
    """How far apart the sides lie, from 0 to 1, and the chance of as much between like sides."""
    codes = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(codes)
    if labels:  # pool the rare ones, on which the chi-squared test is unreliable
        rare = totals[codes] * min(side.mean(), 1 - side.mean()) < POLICY.least_expected
        codes = np.unique(np.where(rare, -1, codes), return_inverse=True)[1]
        totals = np.bincount(codes)
    in_test = np.bincount(codes[side], minlength=len(totals))
    difference = in_test / side.sum() - (totals - in_test) / (~side).sum()
    rows = effective_share * side.sum() * (~side).sum() / len(side)
    if labels:
        statistic = rows * np.sum(difference**2 / (totals / len(side)))
        return np.abs(difference).sum() / 2, chdtrc(max(len(totals) - 1, 1), statistic)
    distance = np.abs(difference.cumsum()).max()
    return distance, kolmogorov(distance * np.sqrt(rows))
