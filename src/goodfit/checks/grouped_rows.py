"""Subjects that have several rows each, so that a shuffled split tests on people it has seen."""

from dataclasses import dataclass

import numpy as np

from goodfit.checks.contract import Case, Outcome, Skipped, how_to_declare
from goodfit.checks.groups import SUBJECT_ROWS, merge_groups
from goodfit.checks.probe import Contrast, Probe, Trial
from goodfit.checks.splitting import can_split
from goodfit.checks.subjects import Grouping, from_clusters, from_columns
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import number


@dataclass(frozen=True)
class GroupedRowsPolicy:
    # Tuned: the loss on new subjects over that on seen ones. The more a column looks like a
    # subject's, the less the forest has to prove.
    named_ratio: float = 1.05
    named_z: float = 0.5
    identifier_ratio: float = 1.1
    other_ratio: float = 1.25
    drop: float = 0.01  # in R², AUC or accuracy
    # Cost: how many columns of each sort get the forest.
    most_identifiers: int = 2
    most_quantities: int = 1


POLICY = GroupedRowsPolicy()


def grouped_rows(case: Case) -> Outcome | None:
    if case.declared.groups is not None or case.declared.series is not None:
        raise Skipped("groups were given")
    # A copy or two of a row make no subject, but a row that is there many times may be one.
    copies = case.data.groups
    if copies is not None and np.median(np.bincount(copies)) >= SUBJECT_ROWS:
        copies = None
    columns = from_columns(case, copies)
    case.skip_if_kept(each.column for each in columns)
    for grouping in [
        *[each for each in columns if each.identifier][: POLICY.most_identifiers],
        *from_clusters(case, copies),
        *[each for each in columns if not each.identifier][: POLICY.most_quantities],
    ]:
        if outcome := _measure(case, grouping, copies):
            return outcome
    return None


def _measure(case: Case, grouping: Grouping, copies: Array | None) -> Outcome | None:
    groups = merge_groups(case.data.groups, grouping.groups)
    if not can_split(groups, None):
        return None
    columns = (grouping.column,) if grouping.column else ()
    identifiers = columns if grouping.identifier else ()
    probe = Probe(case, groups, columns)
    fooled = probe.trial(None if grouping.named else copies)
    honest = probe.trial(groups, without=identifiers)
    seen = "on subjects that it has seen"
    one_quantity = case.data.classes is None and probe.target.ndim == 1
    if (grouping.named or grouping.repeated) and copies is None and one_quantity:
        known = _with_subject_means(honest, probe.target, groups[probe.rows])
        if np.nanmean(known.losses) < np.nanmean(fooled.losses):
            fooled, seen = known, "given each subject's level in its other rows"
    contrast = probe.contrast(fooled, honest)
    ratio = POLICY.identifier_ratio if grouping.identifier else POLICY.other_ratio
    if not (
        contrast.flatters(POLICY.named_ratio, POLICY.drop, POLICY.named_z)
        if grouping.named
        else contrast.flatters(ratio, POLICY.drop)
    ):
        return None
    finding = _finding(case, grouping, contrast, seen)
    return Outcome(finding, groups, flattery=contrast.ratio.value, identifiers=identifiers)


def _with_subject_means(new: Trial, target: Array, groups: Array) -> Trial:
    """Predictions for new subjects, each moved by the mean error in the subject's other rows.

    A forest learns a subject's level poorly from a few rows, and a linear model learns it well.
    """
    errors = np.nan_to_num(target - new.predicted)
    # Dividing by one row more than there are shrinks the levels of small subjects.
    levels = (np.bincount(groups, errors)[groups] - errors) / np.bincount(groups)[groups]
    predicted = new.predicted + levels
    return Trial((target - predicted) ** 2 / target.var(), predicted, new.units)


def _finding(case: Case, grouping: Grouping, contrast: Contrast, seen: str) -> Finding:
    subjects, column = int(grouping.groups.max()) + 1, grouping.column
    each = f"about {number(len(grouping.groups) / subjects, 2).removesuffix('.0')} rows each"
    fact = f"{column!r} marks {subjects:,} subjects with {each}."
    if column is None:
        fact = f"The rows fall into {subjects:,} tight clusters of {each}, as repeated subjects do."
    columns = () if column is None else (column,)
    return Finding(
        "grouped_rows",
        f"{fact} {contrast.sentence(seen, 'on new subjects')}",
        columns,
        advice=how_to_declare(case, "group", columns),
        serious=True,
        figures={"subjects": subjects, **contrast.figures},
    )
