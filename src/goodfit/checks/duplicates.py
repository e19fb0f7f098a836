"""Rows that are copies, or all but copies, of other rows."""

from dataclasses import dataclass

import numpy as np

from goodfit.checks.contract import Case, Outcome
from goodfit.checks.copies import are_many, copy_groups, edited_groups
from goodfit.checks.groups import merge_groups
from goodfit.checks.likeness import likeness_within
from goodfit.checks.probe import Probe
from goodfit.checks.splitting import can_split
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import count


@dataclass(frozen=True)
class DuplicatesPolicy:
    # Tuned.
    same_targets: float = 0.7  # the likeness of near-copies
    beyond_exact: float = 0.98  # near-copies count if they cut the distinct rows to this share
    serious: float = 1.05  # the loss with copies on one side over the loss with them on both


POLICY = DuplicatesPolicy()


def duplicates(case: Case) -> Outcome | None:
    data = case.data
    copies, inexact = copy_groups(case.table, data, case.rng()), False
    if (near := _near_copies(case)) is not None:
        both = merge_groups(copies, near)
        # Beside exact copies, a few more links are only rows that happen to lie close.
        if inexact := copies is None or both.max() < POLICY.beyond_exact * copies.max():
            copies = both
    if copies is None:
        return None
    _, firsts, copies = np.unique(copies, return_index=True, return_inverse=True)
    original = firsts[copies]
    is_copy = original != np.arange(len(data))
    apart = [each[original] != each for each in (data.groups, data.time) if each is not None]
    if not are_many(int(np.all([is_copy, *apart], axis=0).sum()), len(data)):
        return None  # the declared groups or time keep the copies together already
    groups = merge_groups(data.groups, copies)
    if not can_split(groups, None):
        return None
    probe = Probe(case, groups)
    contrast = probe.contrast(probe.trial(data.groups), probe.trial(groups))
    later = np.flatnonzero(is_copy)
    numbers = case.row_numbers
    message = (
        f"{count(len(later), 'row')} of {len(data):,} {'nearly ' if inexact else ''}repeat an "
        f"earlier row, more than chance would give: row {numbers[later[0]]} repeats row "
        f"{numbers[original[later[0]]]}. "
        + contrast.sentence("when copies fall on both sides of a split", "when they do not")
    )
    finding = Finding(
        "duplicates",
        message,
        rows=tuple(numbers[later].tolist()),
        advice="If the copies are a mistake, remove them from the table.",
        serious=contrast.flatters(POLICY.serious),
        figures={"copies": len(later), **contrast.figures},
    )
    return Outcome(finding, groups, flattery=contrast.ratio.value)


def _near_copies(case: Case) -> Array | None:
    clusters, rng = case.clusters(), case.rng()
    if clusters and clusters.are_copies:
        alike = likeness_within(case.target, clusters.groups, rng)
        if alike > POLICY.same_targets:
            return clusters.groups
    return edited_groups(case.table, case.data, rng)
