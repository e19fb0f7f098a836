"""Whether a strong column looks like an effect of the target or like a cause of it.

A leak is written down after the target, so it repeats what the other columns know of the target,
and depends on them in no other way. An honest cause adds to what they know.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from goodfit.checks.contract import Case
from goodfit.checks.groups import group_means
from goodfit.checks.likeness import BEYOND_CHANCE, likeness_along
from goodfit.checks.probe import Probe, Trial
from goodfit.checks.table import as_ranks, first_target, is_sorted
from goodfit.core.data import Array


@dataclass(frozen=True)
class DirectionPolicy:
    # Tuned. "Others" is the share of the target that the other columns explain.
    least_others: float = 0.03  # with less, they are taken to know nothing
    copied_label: float = 0.97  # a column that sets the class this well needs no more evidence
    # Others must be this multiple of what the suspect leaves unexplained.
    label_overlap: float = 0.25
    quantity_overlap: float = 2
    # For a quantity and classes: its strength, and the others above which classes are just easy.
    class_strength: float = 0.85
    easy_classes: float = 0.75
    between_classes: float = 0.9  # of its variance, where the others know nothing
    # Rank correlations with the target: too loose to be made from it, and too close to judge.
    loose: float = 0.8
    close: float = 0.98
    # Tuned: what clears a suspect, given the target: a significant correlation with another
    # column, a strong one on few rows, or a likeness along it. A copy of the suspect does not.
    dependent: float = 0.15
    strongly_dependent: float = 0.35
    strong_z: float = 2.5
    alike: float = 0.1
    copy: float = 0.99
    band_rows: int = 30
    changes_per_class: int = 3  # along a quantity that sets the class
    # Tuned: shares of a column's variance that the target leaves. Below the first, only the row
    # order can clear it, and below the second nothing can.
    close_copy: float = 0.003
    rounding: float = 1e-5
    # Tuned: a function of the target.
    linear: float = 1 - 1e-8
    fewest_bands: int = 3  # two may be a cause with a large effect
    # Cost.
    most_columns: int = 200
    most_bands: int = 40
    # Convention.
    missed_leaks: float = 0.05  # the chance that noise clears a leak (Bonferroni)
    z: float = 2  # standard errors of a correlation
    chi_squared: float = 10  # on one degree of freedom, for p of about 0.002


POLICY = DirectionPolicy()


def is_function_of_target(case: Case, place: int) -> bool:
    """Whether the column is a quantity's copy, in other units, on another scale or in bands."""
    table = case.table
    if table.levels[place] < POLICY.fewest_bands:
        return False
    known = ~np.isnan(table.sample[place])
    values, target = table.sample[place, known], first_target(case.data.target)[table.rows[known]]
    if table.kinds[place] == "text":
        if table.levels[place] > len(values) / 2:
            return False  # any target is a function of names that never recur
        values = group_means(target, values)
    elif abs(_correlation(values, target)) > POLICY.linear:
        return True
    order = np.argsort(target)
    tied = np.diff(target[order]) == 0
    # Two series that only ever rise are in the same order, and neither is made from the other.
    rises = is_sorted(first_target(case.data.target))
    return is_sorted(values[order]) and not np.diff(values[order])[tied].any() and not rises


def depends_on_others(case: Case, place: int, is_label: bool, strength: float) -> bool:
    """Whether the column moves with another, or with the row order, at a given target.

    Measurements of one thing do, as do causes of the target. A noisy copy of the target does not.
    """
    table, known = case.table, ~np.isnan(case.table.sample[place])
    values, target = table.sample[place, known], case.target[table.rows[known]]
    column, basis = rankdata(values), _basis(target)
    if case.data.classes is not None and strength > POLICY.copied_label:
        changes = np.count_nonzero(np.diff(target[np.lexsort((target, values))]))
        if is_label or changes < POLICY.changes_per_class * basis.shape[1]:
            return False
    if is_label:  # only the part of a label that predicts the target counts
        parts = [target] if case.data.classes is None else basis.T
        column = max((group_means(each, values) for each in parts), key=np.var)
    others = np.delete(table.sample, place, axis=0)[: POLICY.most_columns, known]
    others = np.vstack([table.rows[known], others])
    ranks = np.column_stack([column, as_ranks(others.T)])
    residuals = ranks - basis @ np.linalg.lstsq(basis, ranks)[0]
    own, rest = residuals[:, 0], residuals[:, 1:]
    if (unexplained := own.var() / column.var()) < POLICY.rounding:
        return False
    correlation = np.abs(own @ rest) / (np.linalg.norm(own) * np.linalg.norm(rest, axis=0) + 1e-9)
    # A robust standard error, since both may spread more at some targets than at others.
    z = np.abs(own @ rest) / np.sqrt(own**2 @ rest**2 + 1e-9)
    moves = (correlation > POLICY.dependent) & (z > -ndtri(POLICY.missed_leaks / 2 / len(z)))
    moves |= (correlation > POLICY.strongly_dependent) & (z > POLICY.strong_z)
    # Categories and curves show in the likeness along a column, not in a correlation with it.
    alike = likeness_along(own, np.argsort(others, kind="stable"))
    moves |= alike > max(POLICY.alike, BEYOND_CHANCE / np.sqrt(len(own)))
    by_columns = moves[1:] & (correlation[1:] < POLICY.copy)
    return bool(moves[0] or (unexplained > POLICY.close_copy and by_columns.any()))


def _basis(target: Array) -> Array:
    """A flag for each class, or a line for each band of a quantity's ranks."""
    if target.dtype.kind != "f":
        return np.asarray(target[:, None] == np.unique(target), float)
    bands = _basis((target * min(len(target) // POLICY.band_rows, POLICY.most_bands)).astype(int))
    return np.hstack([bands, bands * target[:, None]])


class Evidence(NamedTuple):
    """On the probe's rows that have a value in the column and a prediction from the others."""

    values: Array
    target: Array
    predicted: Array
    others: float  # 0 if chance could give as much

    @staticmethod
    def of(probe: Probe, trial: Trial, place: int) -> "Evidence":
        data, column = probe.case.data, probe.case.table.cells[probe.rows, place]
        rows = np.flatnonzero(np.isfinite(trial.losses) & ~np.isnan(column))
        target, predicted = first_target(probe.target[rows]), trial.predicted[rows]
        if data.classes is None:
            truth, predicted = rankdata(target), rankdata(first_target(predicted))
        else:
            truth = target[:, None] == np.arange(len(data.classes))
        others = max(_correlation(truth, predicted), 0) ** 2
        informed = others > max(POLICY.least_others, POLICY.chi_squared / len(rows))
        return Evidence(column[rows], target, predicted, others * informed)


def label_is_effect(probe: Probe, trial: Trial, place: int, strength: float) -> bool:
    """`trial` is of the other columns, and `strength` is the share that this one explains."""
    others = Evidence.of(probe, trial, place).others
    return strength > POLICY.copied_label or others > POLICY.label_overlap * (1 - strength)


def function_is_effect(probe: Probe, trial: Trial, place: int, strength: float) -> bool:
    """Where the other columns know nothing, the target may as well be a formula in this one."""
    values, target, _, others = Evidence.of(probe, trial, place)
    return others > 0 or np.allclose(values, target, rtol=1e-6, atol=0)


def quantity_is_effect(probe: Probe, trial: Trial, place: int, strength: float) -> bool:
    table, classes = probe.case.table, probe.case.data.classes
    values, target, predicted, others = Evidence.of(probe, trial, place)
    if len(table.names) < 3:
        return False  # one other column is too little to tell cause from effect
    if classes is None:
        ranks = rankdata(target)
        column = group_means(ranks, values) if table.kinds[place] == "text" else rankdata(values)
        overlaps = others > POLICY.quantity_overlap * (1 - strength)
        return overlaps and not _mediates(column, ranks, predicted)
    if not others:
        return bool(group_means(values, target).var() > POLICY.between_classes * values.var())
    return strength > POLICY.class_strength and others < POLICY.easy_classes


def _mediates(column: Array, target: Array, others: Array) -> bool:
    """Whether the other columns reach the target through this one, which no leak lets them do."""
    if abs(link := _correlation(column, target)) < POLICY.loose:
        return True
    column = np.sign(link) * column
    given_target = _correlation(_residuals(column, target), _residuals(others, target))
    given_column = _correlation(_residuals(target, column), _residuals(others, column))
    # A column this close to the target leaves small residuals, so it needs clear evidence.
    least = POLICY.z / np.sqrt(len(column)) if abs(link) > POLICY.close else -1
    return given_target > max(least, given_column)


def _residuals(values: Array, other: Array) -> Array:
    return np.asarray(values - np.polyval(np.polyfit(other, values, 1), other))


def _correlation(first: Array, second: Array) -> float:
    first, second = (np.ravel(each - each.mean(axis=0)) for each in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
