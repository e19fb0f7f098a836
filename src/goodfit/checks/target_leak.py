"""A column that gives the target away.

A strong column is not yet a leak. A leak is written down after the target, so it echoes what the
other columns know of the target, and owes them nothing else. An honest cause adds to them.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from goodfit.checks.contract import Case, Outcome, Skipped
from goodfit.checks.likeness import along
from goodfit.checks.probe import Contrast, Probe, Trial
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import listing

FEWEST_ROWS = 40
MOST_SUSPECTS = 12
FEW_LEVELS = 12
LEAF = 3  # rows, so that the forest's probabilities mean something


class Way(NamedTuple):
    """A way in which a column can tell the target, and what makes a suspect and a leak of it."""

    strength: float  # the share of the target that the column explains alone
    ratio: float  # the loss without the column over the loss with it
    drop: float = -np.inf  # in R², AUC or accuracy


BY_GAPS = Way(0.35, 1.1)
BY_LABEL = Way(0.58, 2.0)
BY_QUANTITY = Way(0.8, 1.7, 0.03)


class Suspect(NamedTuple):
    place: int
    way: Way
    strength: float


def target_leak(case: Case) -> Outcome | None:
    data, table = case.data, case.table
    if len(table.names) < 2 or len(data) < FEWEST_ROWS:
        raise Skipped(f"it needs two columns and {FEWEST_ROWS} rows")
    suspects = _suspects(case)
    if not 0 < len(suspects) <= min(MOST_SUSPECTS, len(table.names) - 1):
        return None
    names = [table.names[each.place] for each in suspects]
    probe = Probe(case, data.groups, names)
    fooled = probe.trial(data.groups, data.time, leaf=LEAF, share=1.0)  # so that no cut misses it
    honest = probe.trial(data.groups, data.time, names, LEAF)
    leaks = [each for each in suspects if _follows_target(probe, honest, each)]
    if all(each.way is BY_QUANTITY and each is not suspects[0] for each in leaks):
        return None  # an honest column tells more, as when all are measures of size
    contrast = probe.contrast(probe.by_rank(fooled), probe.by_rank(honest))
    # If one is a leak, a column that tells as much is most likely made from it, so all are named.
    if not any(contrast.flatters(each.way.ratio, each.way.drop) for each in leaks):
        return None
    by_gaps = all(each.way is BY_GAPS for each in suspects)
    return Outcome(_finding(names, by_gaps, contrast))


def _suspects(case: Case) -> list[Suspect]:
    """The columns that explain most of the target alone, the strongest first."""
    data, table = case.data, case.table
    rows = np.arange(len(table.rows))
    if data.groups is not None and data.groups.max() >= FEWEST_ROWS:
        rows = np.sort(np.unique(data.groups[table.rows], return_index=True)[1])
    sample, target = table.sample[:, rows], case.target[table.rows[rows]]
    by_value = along(target, np.argsort(sample, kind="stable"))
    by_gaps = _told_by_gaps(np.isnan(sample), target)
    noise = 1 / np.sqrt(len(rows))
    found = []
    for place in np.flatnonzero((by_gaps > BY_GAPS.strength) | (by_value > BY_LABEL.strength)):
        few = table.levels[place] <= FEW_LEVELS or table.kinds[place] == "text"
        # An amount that tells by being zero, such as a refund, is as good as a label.
        few |= along(target, np.argsort(sample[place] == 0, kind="stable")) > 0.9 * by_value[place]
        way, strength = (BY_LABEL if few and data.classes is not None else BY_QUANTITY), by_value
        if by_gaps[place] > max(BY_GAPS.strength, 0.8 * by_value[place]):
            way, strength = BY_GAPS, by_gaps
        least = way.strength + 3.5 * noise * (1 - way.strength)
        if strength[place] > least and table.names[place] not in case.keep:
            found.append(Suspect(int(place), way, float(strength[place])))
    found.sort(key=lambda each: -each.strength)
    # Columns that are merely strong must not hide a leak, nor be named with it.
    return [
        each
        for each in found
        if each.way is BY_GAPS or 1 - each.strength < 3 * (1 - found[0].strength) + 0.05
    ]


def _told_by_gaps(gaps: Array, target: Array) -> Array:
    """For each column, how much of its being missing goes with the target, or with one class."""
    counts = gaps.sum(axis=1)
    told = np.zeros(len(gaps))
    for place in np.flatnonzero(np.minimum(counts, len(target) - counts) >= 8):
        gap = gaps[place].astype(float)
        effect, cause = (target, gap) if target.dtype.kind == "f" else (gap, target)
        told[place] = _means(effect, cause).var() / effect.var() - len(np.unique(cause)) / len(gap)
        # A column that is filled in for one class alone tells, even if only some of it has one.
        filled = target[~gaps[place]]
        if target.dtype.kind != "f" and np.bincount(filled).max() > 0.98 * len(filled):
            told[place] = np.sqrt(max(told[place], 0))
    return told


def _follows_target(probe: Probe, rest: Trial, suspect: Suspect) -> bool:
    """Whether the column looks like an effect of the target rather than a cause of it."""
    if suspect.way is BY_GAPS:
        return True
    data, table = probe.case.data, probe.case.table
    place, way, strength = suspect
    known = np.isfinite(rest.losses) & ~np.isnan(table.cells[probe.rows, place])
    values, count = table.cells[probe.rows[known], place], np.count_nonzero(known)
    guess = rest.predicted[known].reshape(count, -1)
    target = data.target[probe.rows[known]].reshape(count, -1)[:, 0]
    if data.classes is None:
        if np.allclose(values, target, rtol=1e-6, atol=0):
            return True
        truth, guess = rankdata(target), rankdata(guess[:, 0])
    else:
        truth = target[:, None] == np.arange(len(data.classes))
    foreseen = max(_correlation(truth, guess), 0) ** 2  # by the other columns
    informed = foreseen > max(0.03, 10 / count)
    if way is BY_LABEL:
        return strength > 0.97 or (informed and foreseen > 0.25 * (1 - strength))
    if len(table.names) < 3:
        return False  # one other column is too little to tell cause from effect
    if data.classes is None:
        column = _means(truth, values) if table.kinds[place] == "text" else rankdata(values)
        return informed and foreseen > 2 * (1 - strength) and not _mediates(column, truth, guess)
    if not informed:
        return bool(_means(values, target).var() > 0.9 * values.var())
    return strength > 0.85 and foreseen < 0.75 and not _owes_others(probe, known, place, target)


def _mediates(column: Array, target: Array, others: Array) -> bool:
    """Whether the other columns reach the target through this one, which no leak lets them do."""
    if abs(link := _correlation(column, target)) < 0.8:
        return True  # one target goes with far-apart values, so the column is not made from it
    column = np.sign(link) * column
    beyond_target = _correlation(_apart_from(column, target), _apart_from(others, target))
    beyond_column = _correlation(_apart_from(target, column), _apart_from(others, column))
    # A column this close to the target leaves little to go by, so it needs clear evidence.
    least = 2 / np.sqrt(len(column)) if abs(link) > 0.98 else -1
    return beyond_target > max(least, beyond_column)


def _owes_others(probe: Probe, known: Array, place: int, classes: Array) -> bool:
    """Whether, within each class, the column moves with another, as measurements of a thing do."""
    spreads = np.array([column - _means(column, classes) for column in probe.cells[known].T])
    own = spreads[probe.columns == place][0]
    closest = max(abs(_correlation(own, other)) for other in spreads[probe.columns != place])
    return bool(closest > max(0.25, 3 / np.sqrt(len(own))))


def _apart_from(values: Array, other: Array) -> Array:
    return np.asarray(values - np.polyval(np.polyfit(other, values, 1), other))


def _means(values: Array, by: Array) -> Array:
    """For each row, the mean of `values` over the rows that share its `by`."""
    codes = np.unique(by, return_inverse=True)[1]
    return np.asarray((np.bincount(codes, values) / np.bincount(codes))[codes])


def _correlation(first: Array, second: Array) -> float:
    first, second = (np.ravel(each - each.mean(axis=0)) for each in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))


def _finding(names: list[str], by_gaps: bool, contrast: Contrast) -> Finding:
    listed, (it, are) = (
        listing(map(repr, names)),
        ("it", "is") if len(names) == 1 else ("them", "are"),
    )
    subject = f"Whether {listed} {are} missing" if by_gaps else listed
    return Finding(
        "target_leak",
        f"{subject} may give the target away. {contrast.sentence(f'with {it}', 'without')}",
        tuple(names),
        advice=f"If you would not know {it} at the time of predicting, drop {it} from X.",
        serious=True,
        figures=contrast.figures,
    )
