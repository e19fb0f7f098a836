"""Subjects that have several rows each, so that a shuffled split tests on people it has seen."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from goodfit.checks.clusters import joined
from goodfit.checks.contract import Case, Outcome, Skipped, column_code, options
from goodfit.checks.likeness import likeness, neighbours, shared
from goodfit.checks.names import names_a_code, names_a_subject, names_a_time
from goodfit.checks.probe import Contrast, Probe
from goodfit.checks.splitting import can_split
from goodfit.checks.table import target_of
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import number

MOST_SCREENED = 60
MOST_MEASURED = 2


class Suspect(NamedTuple):
    groups: Array
    column: str | None  # None for clusters in the inputs
    named: bool = False  # its name says that it is a subject or a code
    identifier: bool = False  # it is a label, not a quantity that each subject happens to keep


def grouped_rows(case: Case) -> Outcome | None:
    if case.declared.groups is not None:
        raise Skipped("groups were given")
    suspects = _columns(case)
    if kept := [each.column for each in suspects if each.column in case.keep]:
        raise Skipped(f"{kept[0]!r} is kept as an input")
    for suspect in [*suspects[:MOST_MEASURED], *_clusters(case)]:
        groups = joined(case.data.groups, suspect.groups)
        if not can_split(groups, None):
            continue
        column = [suspect.column] if suspect.column else []
        identifiers = tuple(column) if suspect.identifier else ()
        probe = Probe(case, groups, column)
        fooled = probe.trial(None if suspect.named else case.data.groups)
        contrast = probe.contrast(fooled, probe.trial(groups, without=identifiers))
        if contrast.flatters(1.05 if suspect.named else 1.2):
            return Outcome(_finding(case, suspect, contrast), groups, identifiers=identifiers)
    return None


def _columns(case: Case) -> list[Suspect]:
    """Columns whose many values each recur in a few rows with like targets, the likeliest first."""
    table = case.table
    recurs = (table.levels >= 5) & (table.levels < table.filled) & (table.kinds != "date")
    if len(table.cells) > len(table.rows):
        recurs |= table.integral & (table.levels >= 5)  # the sample may have missed the repeats
    places = np.flatnonzero(recurs).tolist() if len(table.names) > 1 else []
    places.sort(key=lambda place: (not _is_named(table.names[place]), -table.levels[place]))
    target = target_of(case.data)
    found = [each for place in places[:MOST_SCREENED] if (each := _screen(case, place, target))]
    return sorted(found, key=lambda each: (not each.named, not each.identifier))


def _screen(case: Case, place: int, target: Array) -> Suspect | None:
    table, rng = case.table, case.rng()
    name, column = table.names[place], table.cells[:, place]
    named, text = _is_named(name), table.kinds[place] == "text"
    if names_a_time(name) or not (named or table.levels[place] >= 15):
        return None
    counted = ~np.isnan(column)
    if case.data.groups is not None and not named:
        counted &= ~pd.Series(case.data.groups).duplicated().to_numpy()  # copies prove nothing
    values, target = column[counted], target[counted]
    sizes = np.bincount(pd.factorize(values)[0])
    size = (sizes @ sizes) / max(len(values), 1)  # of the group that a random row is in
    # A category has few values for its rows; subjects outnumber the rows that each has.
    many = names_a_subject(name) or len(sizes) >= max(15, size / 5 if named else 2 * size)
    if not many or size < 1.1 or (alike := shared(target, values, rng)) < 0.05:
        return None
    if not (named or text) and not _is_arbitrary(case, place, counted, target, alike):
        return None
    groups = pd.factorize(column)[0]
    groups[groups < 0] = groups.max() + 1 + np.arange(np.count_nonzero(groups < 0))
    counts = np.ptp(values) < 1.5 * len(sizes) or bool(np.all(np.diff(values) >= 0))
    return Suspect(groups, name, named, named or text or (table.integral[place] and counts))


def _is_arbitrary(case: Case, place: int, counted: Array, target: Array, alike: float) -> bool:
    """Whether the next number is a stranger. Rows with the next value of a quantity are alike."""
    table = case.table
    first, second, tied = neighbours(table.cells[counted, place], case.rng())
    margin = max(0.1, 2.5 / np.sqrt(min(tied.sum(), (~tied).sum())))
    if alike - likeness(target, first[~tied], second[~tied]) > margin:
        return True
    if alike < 0.9:
        return False
    # Subjects may be numbered in the order of their labels. Then the other inputs show them.
    rows = np.flatnonzero(counted)
    first, second, tied = rows[first[:5000]], rows[second[:5000]], tied[:5000]
    others = np.delete(np.arange(len(table.names)), place)[:100]
    apart = np.abs(table.cells[np.ix_(first, others)] - table.cells[np.ix_(second, others)])
    apart = np.nan_to_num(apart)
    usual = np.nan_to_num(np.abs(np.diff(table.sample[others]))).mean(axis=1)
    within, between = apart[tied].mean(axis=0), apart[~tied].mean(axis=0)
    return bool(np.mean((within < 0.5 * between) & (between > 0.5 * usual)) >= 0.3)


def _clusters(case: Case) -> list[Suspect]:
    clusters, known = case.clusters, case.data.groups
    if clusters is None or shared(target_of(case.data), clusters.groups, case.rng()) < 0.1:
        return []
    if known is not None and joined(known, clusters.groups).max() > 0.9 * known.max():
        return []
    return [Suspect(clusters.groups, None)]


def _is_named(name: str) -> bool:
    return names_a_subject(name) or names_a_code(name)


def _finding(case: Case, suspect: Suspect, contrast: Contrast) -> Finding:
    subjects, column = int(suspect.groups.max()) + 1, suspect.column
    each = f"about {number(len(suspect.groups) / subjects, 2).removesuffix('.0')} rows each"
    if column is None:
        fact = f"The rows fall into {subjects:,} tight clusters of {each}, as repeated subjects do."
        how = "--group COLUMN" if case.command else "groups="
        advice = f"If you know the subject of each row, say so with {how}"
    else:
        fact = f"{column!r} marks {subjects:,} subjects with {each}."
        if case.command:
            say, overrule = options("group", [column]), options("keep", [column])
        else:
            say, overrule = f"groups={column_code(case.data, column)}", "cv=10"
        advice = f"Declare them with {say}, or if only these subjects matter, pass {overrule}"
    return Finding(
        "grouped_rows",
        f"{fact} {contrast.sentence('on subjects that it has seen', 'on new subjects')}",
        () if column is None else (column,),
        advice=advice,
        serious=True,
        figures={"subjects": subjects, **contrast.figures},
    )
