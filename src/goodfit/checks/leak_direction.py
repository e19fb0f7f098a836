"""Whether a strong column looks like an effect of the target or like a cause of it.

A leak is written down after the target, so it repeats what the other columns know of the target,
and depends on them in no other way. An honest cause adds to what they know.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from goodfit.checks.groups import group_means
from goodfit.checks.probe import Probe, Trial
from goodfit.checks.table import first_target
from goodfit.core.data import Array


@dataclass(frozen=True)
class DirectionPolicy:
    # Tuned. "Others" is the share of the target that the other columns explain.
    least_others: float = 0.03  # with less, they are taken to know nothing
    copied_label: float = 0.97  # a label this strong needs no more evidence
    # Others must be this multiple of what the suspect leaves unexplained.
    label_overlap: float = 0.25
    quantity_overlap: float = 2
    # For a quantity and classes: its strength, and the others above which classes are just easy.
    class_strength: float = 0.85
    easy_classes: float = 0.75
    between_classes: float = 0.9  # of its variance, where the others know nothing
    within_classes: float = 0.25  # a correlation with another column that clears it
    # Rank correlations with the target: too loose to be made from it, and too close to judge.
    loose: float = 0.8
    close: float = 0.98
    # Convention: standard errors of a correlation, for one test and for the largest of several.
    z: float = 2
    z_of_many: float = 3
    chi_squared: float = 10  # on one degree of freedom, for p of about 0.002


POLICY = DirectionPolicy()


class Evidence(NamedTuple):
    """On the probe's rows that have a value in the column and a prediction from the others."""

    rows: Array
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
        return Evidence(rows, column[rows], target, predicted, others * informed)


def label_is_effect(probe: Probe, trial: Trial, place: int, strength: float) -> bool:
    """`trial` is of the other columns, and `strength` is the share that this one explains."""
    others = Evidence.of(probe, trial, place).others
    return strength > POLICY.copied_label or others > POLICY.label_overlap * (1 - strength)


def quantity_is_effect(probe: Probe, trial: Trial, place: int, strength: float) -> bool:
    table, classes = probe.case.table, probe.case.data.classes
    rows, values, target, predicted, others = Evidence.of(probe, trial, place)
    if classes is None and np.allclose(values, target, rtol=1e-6, atol=0):
        return True
    if len(table.names) < 3:
        return False  # one other column is too little to tell cause from effect
    if classes is None:
        ranks = rankdata(target)
        column = group_means(ranks, values) if table.kinds[place] == "text" else rankdata(values)
        overlaps = others > POLICY.quantity_overlap * (1 - strength)
        return overlaps and not _mediates(column, ranks, predicted)
    if not others:
        return bool(group_means(values, target).var() > POLICY.between_classes * values.var())
    stands_out = strength > POLICY.class_strength and others < POLICY.easy_classes
    return stands_out and not _correlated_within_classes(probe, rows, place, target)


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


def _correlated_within_classes(probe: Probe, rows: Array, place: int, classes: Array) -> bool:
    """Whether the column moves with another in each class, as measurements of one thing do."""
    centred = np.array([each - group_means(each, classes) for each in probe.cells[rows].T])
    own = centred[probe.columns == place][0]
    closest = max(abs(_correlation(own, other)) for other in centred[probe.columns != place])
    return bool(closest > max(POLICY.within_classes, POLICY.z_of_many / np.sqrt(len(own))))


def _residuals(values: Array, other: Array) -> Array:
    return np.asarray(values - np.polyval(np.polyfit(other, values, 1), other))


def _correlation(first: Array, second: Array) -> float:
    first, second = (np.ravel(each - each.mean(axis=0)) for each in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
