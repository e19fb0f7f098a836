"""Subjects that have several rows each, so that a shuffled split tests on people it has seen."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from goodfit.checks.clusters import SUBJECT_ROWS, joined
from goodfit.checks.contract import Case, Outcome, Skipped, how_to_declare
from goodfit.checks.likeness import likeness, neighbours, shared
from goodfit.checks.names import names_a_code, names_a_subject, names_a_time
from goodfit.checks.probe import Contrast, Probe, Trial
from goodfit.checks.splitting import can_split
from goodfit.checks.table import NumericTable
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import number

MOST_SCREENED = 60
MOST_MEASURED = 2
FEWEST_SUBJECTS = 15  # unless the column's name says that they are subjects


class Suspect(NamedTuple):
    groups: Array
    column: str | None  # None for clusters in the inputs
    named: bool = False  # its name says that it is a subject or a code
    identifier: bool = False  # it is a label, not a quantity that each subject happens to keep


def grouped_rows(case: Case) -> Outcome | None:
    if case.declared.groups is not None:
        raise Skipped("groups were given")
    # A copy or two of a row make no subject, but a row that is there many times may be one.
    copies = case.data.groups
    if copies is not None and np.median(np.bincount(copies)) >= SUBJECT_ROWS:
        copies = None
    suspects = _columns(case, copies)
    if kept := [each.column for each in suspects if each.column in case.keep]:
        raise Skipped(f"{kept[0]!r} is kept as an input")
    labels = [each for each in suspects if each.identifier]
    quantities = [each for each in suspects if not each.identifier]
    for suspect in [*labels[:MOST_MEASURED], *_clusters(case, copies), *quantities[:1]]:
        groups = joined(case.data.groups, suspect.groups)
        if not can_split(groups, None):
            continue
        column = [suspect.column] if suspect.column else []
        identifiers = tuple(column) if suspect.identifier else ()
        probe = Probe(case, groups, column)
        fooled = probe.trial(None if suspect.named else copies)
        honest = probe.trial(groups, without=identifiers)
        seen, target = "on subjects that it has seen", case.data.target[probe.rows]
        if suspect.named and copies is None and case.data.classes is None and target.ndim == 1:
            known = _with_levels(honest, target, groups[probe.rows])
            if np.nanmean(known.losses) < np.nanmean(fooled.losses):
                fooled, seen = known, "given each subject's level in its other rows"
        contrast = probe.contrast(fooled, honest)
        # The more a column looks like a subject's, the less the forest has to prove.
        ratio, z = (1.05, 0.5) if suspect.named else (1.1 if suspect.identifier else 1.25, 2.5)
        if contrast.flatters(ratio, 0.01, z):
            finding = _finding(case, suspect, contrast, seen)
            return Outcome(finding, groups, flattery=contrast.ratio.value, identifiers=identifiers)
    return None


def _columns(case: Case, copies: Array | None) -> list[Suspect]:
    """Columns whose many values each recur in a few rows with like targets, named ones first."""
    table = case.table
    recurs = (table.levels >= 5) & (table.levels < table.filled) & (table.kinds != "date")
    if len(table.cells) > len(table.rows):
        recurs |= table.integral & (table.levels >= 5)  # the sample may have missed the repeats
    places = np.flatnonzero(recurs).tolist() if len(table.names) > 1 else []
    places.sort(key=lambda place: (not _is_named(table.names[place]), -table.levels[place]))
    originals = np.ones(len(case.data), bool)
    if copies is not None:
        originals = ~pd.Series(copies).duplicated().to_numpy()
    screened = (_screen(case, place, originals) for place in places[:MOST_SCREENED])
    return [suspect for suspect in screened if suspect]


def _screen(case: Case, place: int, originals: Array) -> Suspect | None:
    table = case.table
    name, column = table.names[place], table.cells[:, place]
    named, text = _is_named(name), table.kinds[place] == "text"
    filled = originals.sum() * table.filled[place] / len(table.rows)
    if names_a_time(name) or not (
        named or table.levels[place] >= max(FEWEST_SUBJECTS, filled**0.5)
    ):
        return None
    rows = np.flatnonzero(~np.isnan(column) & (originals | named))
    values, target = column[rows], case.target[rows]
    sizes = np.bincount(pd.factorize(values)[0])
    size = (sizes @ sizes) / max(len(rows), 1)  # of the group that a random row is in
    # A category has few values for its rows; subjects outnumber the rows that each has.
    fewest = 0 if names_a_subject(name) else max(FEWEST_SUBJECTS, size / 5 if named else 2 * size)
    if len(sizes) < fewest or size < 1.1:
        return None
    # Change within a subject, such as growth, can hide how alike its rows are.
    if (alike := shared(target, values, case.rng())) < 0.05 and not names_a_subject(name):
        return None
    identifier = named or text or (bool(table.integral[place]) and _is_numbering(values, sizes))
    if not (named or text):
        first, second, tied = neighbours(values, case.rng())
        # Rows with the next value of a quantity are much alike. The next subject is a stranger.
        drop = alike - likeness(target, first[~tied], second[~tied])
        least = max(0.1 if identifier else 0.5, 2.5 / np.sqrt(min(tied.sum(), (~tied).sum())))
        # Subjects may be numbered in the order of their labels. Then the other inputs show them.
        if drop < least and not (alike > 0.9 and _parts(table, rows[first], rows[second], tied)):
            return None
    groups = pd.factorize(column)[0]
    groups[groups < 0] = groups.max() + 1 + np.arange(np.count_nonzero(groups < 0))
    return Suspect(groups, name, named, identifier)


def _is_numbering(values: Array, sizes: Array) -> bool:
    """Numbers that fill their range, that the table is sorted by, or that recur equally often."""
    fills = np.ptp(values) < 1.1 * len(sizes)
    return bool(fills or np.all(np.diff(values) >= 0) or sizes.var() < 0.3 * (sizes.mean() - 1))


def _parts(table: NumericTable, first: Array, second: Array, tied: Array) -> bool:
    """Whether many inputs are alike in the `tied` pairs of rows, and unrelated in the others."""
    first, second, tied, shown = first[:5000], second[:5000], tied[:5000], slice(100)
    apart = np.nan_to_num(np.abs(table.cells[first, shown] - table.cells[second, shown]))
    usual = np.nan_to_num(np.abs(np.diff(table.sample[shown]))).mean(axis=1)
    within, between = apart[tied].mean(axis=0), apart[~tied].mean(axis=0)
    return bool(np.mean((within < 0.5 * between) & (between > 0.5 * usual)) >= 0.3)


def _clusters(case: Case, copies: Array | None) -> list[Suspect]:
    clusters, classes = case.clusters(), case.data.classes
    if clusters is None or shared(case.target, clusters.groups, case.rng()) < 0.1:
        return []
    if classes is not None and np.count_nonzero(np.bincount(clusters.groups) > 1) < 3 * len(
        classes
    ):
        return []  # the clusters are the classes
    if copies is not None and joined(copies, clusters.groups).max() > 0.9 * copies.max():
        return []
    return [Suspect(clusters.groups, None)]


def _with_levels(new: Trial, target: Array, groups: Array) -> Trial:
    """Predictions for new subjects, each moved by the mean error in the subject's other rows.

    A forest learns a subject's level poorly from a few rows, and a linear model learns it well.
    """
    errors = np.nan_to_num(target - new.predicted)
    # Dividing by one row more than there are shrinks the levels of small subjects.
    predicted = (
        new.predicted + (np.bincount(groups, errors)[groups] - errors) / np.bincount(groups)[groups]
    )
    return Trial((target - predicted) ** 2 / target.var(), predicted, new.units)


def _is_named(name: str) -> bool:
    return names_a_subject(name) or names_a_code(name)


def _finding(case: Case, suspect: Suspect, contrast: Contrast, seen: str) -> Finding:
    subjects, column = int(suspect.groups.max()) + 1, suspect.column
    each = f"about {number(len(suspect.groups) / subjects, 2).removesuffix('.0')} rows each"
    fact = f"{column!r} marks {subjects:,} subjects with {each}."
    if column is None:
        fact = f"The rows fall into {subjects:,} tight clusters of {each}, as repeated subjects do."
    return Finding(
        "grouped_rows",
        f"{fact} {contrast.sentence(seen, 'on new subjects')}",
        () if column is None else (column,),
        advice=how_to_declare(case, "group", column),
        serious=True,
        figures={"subjects": subjects, **contrast.figures},
    )
