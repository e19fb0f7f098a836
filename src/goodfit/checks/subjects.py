"""Screens that propose who the subjects are: the values of a column, or clusters in the inputs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from goodfit.checks.contract import Case
from goodfit.checks.groups import group_means, merge_groups
from goodfit.checks.likeness import adjacent_pairs, likeness, likeness_within
from goodfit.checks.names import names_a_subject, names_a_time, names_an_id
from goodfit.checks.table import NumericTable, as_ranks
from goodfit.core.data import Array


@dataclass(frozen=True)
class SubjectPolicy:
    # Tuned: the shape of a column of subjects. A category has few values for its rows.
    fewest_levels: int = 5
    fewest_subjects: int = 15  # unless the column's name says that they are subjects
    smallest_size: float = 1.1  # rows, of the subject that a random row is in
    subjects_per_size: float = 2
    named_subjects_per_size: float = 0.2
    # Tuned: a numbering spans at most this multiple of its values, or has sizes this even.
    span: float = 1.1
    dispersion: float = 0.3
    # Tuned: the likeness of a subject's targets, and how far it falls between adjacent values.
    alike: float = 0.05
    identifier_fall: float = 0.1
    quantity_fall: float = 0.5
    same_target: float = 0.9
    # Tuned: the inputs show subjects if this share of them differ half as much within one.
    showing_inputs: float = 0.3
    # Tuned: clusters need like targets, must outnumber the classes, and not just be the copies.
    cluster_alike: float = 0.1
    clusters_per_class: int = 3
    beyond_copies: float = 0.9
    # Tuned: subjects that are measured again and again. Their sizes are even. Once the change
    # within them is allowed for, adjacent ones differ by this share of what any two do, and by
    # this multiple of what noise gives.
    repeats: tuple[int, int] = (3, 50)
    repeats_dispersion: float = 0.6
    roughness: float = 0.4
    beyond_noise: float = 3
    z: float = 2.5  # Convention: standard errors, for p of about 0.01.
    # Cost.
    most_screened: int = 60
    most_pairs: int = 5_000
    most_inputs: int = 100


POLICY = SubjectPolicy()


class Grouping(NamedTuple):
    groups: Array
    column: str | None  # None for clusters in the inputs
    named: bool = False  # its name says that it is a subject or a code
    identifier: bool = False  # it is a label, not a quantity that is constant for each subject
    repeated: bool = False  # each subject is measured about equally often


def from_columns(case: Case, copies: Array | None) -> list[Grouping]:
    """Columns whose many values each recur in a few rows with like targets, named ones first."""
    table = case.table
    recurs = (table.levels < table.filled) & (table.kinds != "date")
    if len(table.cells) > len(table.rows):
        recurs |= table.integral  # the sample may have missed the repeats
    recurs &= (table.levels >= POLICY.fewest_levels) & (len(table.names) > 1)
    places = np.flatnonzero(recurs).tolist()
    places.sort(key=lambda place: (not names_an_id(table.names[place]), -table.levels[place]))
    originals = np.ones(len(case.data), bool)
    if copies is not None:
        originals = ~pd.Series(copies).duplicated().to_numpy()
    screened = (_screen(case, place, originals) for place in places[: POLICY.most_screened])
    return [grouping for grouping in screened if grouping]


def from_clusters(case: Case, copies: Array | None) -> list[Grouping]:
    clusters, classes = case.clusters(), case.data.classes
    if clusters is None:
        return []
    groups = clusters.groups
    if likeness_within(case.target, groups, case.rng()) < POLICY.cluster_alike:
        return []
    count = np.count_nonzero(np.bincount(groups) > 1)
    are_classes = classes is not None and count < POLICY.clusters_per_class * len(classes)
    are_copies = copies is not None and (
        merge_groups(copies, groups).max() > POLICY.beyond_copies * copies.max()
    )
    return [] if are_classes or are_copies else [Grouping(groups, None)]


def _screen(case: Case, place: int, originals: Array) -> Grouping | None:
    table = case.table
    name, column = table.names[place], table.cells[:, place]
    named, text = names_an_id(name), table.kinds[place] == "text"
    filled = originals.sum() * table.filled[place] / len(table.rows)
    many_values = table.levels[place] >= max(POLICY.fewest_subjects, filled**0.5)
    if names_a_time(name) or not (named or many_values):
        return None
    rows = np.flatnonzero(~np.isnan(column) & (originals | named))
    values = column[rows]
    sizes = np.bincount(pd.factorize(values)[0])
    size = (sizes @ sizes) / max(len(rows), 1)
    per_size = POLICY.named_subjects_per_size if named else POLICY.subjects_per_size
    few = len(sizes) < max(POLICY.fewest_subjects, per_size * float(size))
    if size < POLICY.smallest_size:
        return None
    identifier = named or text or (bool(table.integral[place]) and _is_numbering(values, sizes))
    if table.integral[place] and _are_repeated_measures(case, place, rows, sizes):
        return Grouping(_groups(column), name, named, identifier=True, repeated=True)
    if names_a_subject(name) or (not few and _rows_are_alike(case, place, rows, identifier)):
        return Grouping(_groups(column), name, named, identifier)
    return None


def _groups(column: Array) -> Array:
    """A row without a value is a group of its own."""
    groups = pd.factorize(column)[0]
    groups[groups < 0] = groups.max() + 1 + np.arange(np.count_nonzero(groups < 0))
    return np.asarray(groups)


def _rows_are_alike(case: Case, place: int, rows: Array, identifier: bool) -> bool:
    """Whether rows that share a value have like targets, and not because the value is a cause."""
    table, target = case.table, case.target[rows]
    values = table.cells[rows, place]
    if (alike := likeness_within(target, values, case.rng())) < POLICY.alike:
        return False
    if names_an_id(table.names[place]) or table.kinds[place] == "text":
        return True
    # Adjacent measurements have similar targets; adjacent IDs do not.
    first, second, tied = adjacent_pairs(values, case.rng())
    fall = alike - likeness(target, first[~tied], second[~tied])
    least = POLICY.identifier_fall if identifier else POLICY.quantity_fall
    if fall >= max(least, POLICY.z / np.sqrt(min(tied.sum(), (~tied).sum()))):
        return True
    # Subjects may be numbered in the order of their labels. Then the other inputs show them.
    return alike > POLICY.same_target and _inputs_show(table, rows[first], rows[second], tied)


def _are_repeated_measures(case: Case, place: int, rows: Array, sizes: Array) -> bool:
    """Whether subjects differ once the change within each, such as growth, is taken out."""
    fewest, most = POLICY.repeats
    even = sizes.var() < POLICY.repeats_dispersion * (sizes.mean() - 1)
    many = len(sizes) >= max(POLICY.fewest_subjects, sizes.mean())
    if case.data.classes is not None or not (even and many and fewest <= sizes.mean() <= most):
        return False
    cells, target = case.table.cells[rows], case.target[rows]
    subject = np.unique(cells[:, place], return_inverse=True)[1]
    inputs = as_ranks(cells[:, : POLICY.most_inputs]).T
    within = np.array([each - group_means(each, subject) for each in inputs])
    along = np.argmax(np.abs(within @ target) / (np.linalg.norm(within, axis=1) + 1e-9))
    curve = np.vander(inputs[along] / (np.abs(inputs[along]).max() or 1), 4).astype(float)
    residuals = target - curve @ np.linalg.lstsq(curve, target)[0]
    counts = np.bincount(subject)
    levels = np.bincount(subject, residuals) / counts
    noise = np.sum((residuals - levels[subject]) ** 2) / (len(rows) - len(levels))
    adjacent = np.mean(np.diff(levels) ** 2) / 2
    by_noise = noise * np.mean(1 / counts)
    return bool(adjacent > max(POLICY.roughness * levels.var(), POLICY.beyond_noise * by_noise))


def _is_numbering(values: Array, sizes: Array) -> bool:
    """Numbers that fill their range, that the table is sorted by, or that recur equally often."""
    fills = np.ptp(values) < POLICY.span * len(sizes)
    even = sizes.var() < POLICY.dispersion * (sizes.mean() - 1)
    return bool(fills or even or np.all(np.diff(values) >= 0))


def _inputs_show(table: NumericTable, first: Array, second: Array, tied: Array) -> bool:
    """Whether many inputs are alike in the `tied` pairs of rows, and unrelated in the others."""
    first, second, tied = (each[: POLICY.most_pairs] for each in (first, second, tied))
    inputs = slice(POLICY.most_inputs)
    apart = np.nan_to_num(np.abs(table.cells[first, inputs] - table.cells[second, inputs]))
    usual = np.nan_to_num(np.abs(np.diff(table.sample[inputs]))).mean(axis=1)
    within, between = apart[tied].mean(axis=0), apart[~tied].mean(axis=0)
    return bool(np.mean((within < between / 2) & (between > usual / 2)) >= POLICY.showing_inputs)
