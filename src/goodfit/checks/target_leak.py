"""A column that gives the target away.

A strong column is not yet a leak. A leak is written down after the target, so it echoes what the
other columns know of the target, and owes them nothing else. An honest cause adds to them.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from goodfit.checks.contract import Case, Outcome, Skipped, options
from goodfit.checks.likeness import along
from goodfit.checks.probe import Probe, Trial
from goodfit.checks.table import target_of
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import listing

FEWEST_ROWS = 40
MOST_SUSPECTS = 12
FEW_LEVELS = 12
LEAF = 3  # rows, so that the forest's probabilities mean something

# The share of the target that one column must explain to be a suspect.
BY_GAPS = 0.35
BY_LABEL = 0.58
BY_QUANTITY = 0.8


def target_leak(case: Case) -> Outcome | None:
    data, table = case.data, case.table
    if len(table.names) < 2 or len(data) < FEWEST_ROWS:
        raise Skipped(f"it needs two columns and {FEWEST_ROWS} rows")
    rows = np.arange(len(table.rows))
    if data.groups is not None and data.groups.max() >= FEWEST_ROWS:
        rows = np.sort(np.unique(data.groups[table.rows], return_index=True)[1])
    sample, target = table.sample[:, rows], target_of(data)[table.rows[rows]]
    by_value = along(target, np.argsort(sample, kind="stable"))
    by_gaps = along(target, np.argsort(np.isnan(sample), kind="stable"))
    gaps = (by_gaps > max(BY_GAPS, 4 / np.sqrt(len(rows)))) & (by_gaps > 0.8 * by_value)
    label = (data.classes is not None) & ((table.levels <= FEW_LEVELS) | (table.kinds == "text"))
    strong = gaps | (by_value > np.where(label, BY_LABEL, BY_QUANTITY))
    strong &= np.array([name not in case.keep for name in table.names])
    places = np.flatnonzero(strong)
    places = places[np.argsort(-by_value[places], kind="stable")]
    # Columns that are merely strong must not hide a leak, nor be named with it.
    places = places[
        gaps[places]
        | (1 - by_value[places] < 3 * (1 - by_value.max(where=strong, initial=0)) + 0.05)
    ]
    if not 0 < len(places) <= min(MOST_SUSPECTS, len(table.names) - 1):
        return None
    names = [table.names[place] for place in places]
    probe = Probe(case, data.groups, names)
    fooled, honest = (probe.trial(data.groups, data.time, left, LEAF) for left in ((), names))
    contrast = probe.contrast(fooled, honest)
    if not contrast.flatters(1.4 if gaps[places].any() else 2):
        return None
    leaks = [
        place
        for place in places
        if gaps[place] or _follows_target(probe, honest, place, by_value[place], label[place])
    ]
    if not leaks:
        return None
    if len(leaks) < len(places):
        names = [table.names[place] for place in leaks]
        contrast = probe.contrast(fooled, probe.trial(data.groups, data.time, names, LEAF))
        if not contrast.flatters(1.4):
            return None
    finding = _finding(names, bool(gaps[leaks].all()), case.command)
    them = "it" if len(names) == 1 else "them"
    message = f"{finding.message} {contrast.sentence(f'with {them}', 'without')}"
    return Outcome(replace(finding, message=message, figures=contrast.figures))


def _follows_target(probe: Probe, rest: Trial, place: int, strength: float, label: bool) -> bool:
    """Whether the column looks like an effect of the target rather than a cause of it."""
    data, table = probe.case.data, probe.case.table
    known = np.isfinite(rest.losses) & ~np.isnan(table.cells[probe.rows, place])
    values, count = table.cells[probe.rows[known], place], np.count_nonzero(known)
    guess = rest.said[known].reshape(count, -1)
    target = data.target[probe.rows[known]].reshape(count, -1)
    if data.classes is None:
        if abs(_correlation(values, target[:, 0])) > 1 - 1e-9:
            return True
        truth, guess = rankdata(target[:, :1], axis=0), rankdata(guess[:, :1], axis=0)
    else:
        truth = (target == np.arange(len(data.classes))).astype(float)
    foreseen = max(_correlation(truth - truth.mean(axis=0), guess - guess.mean(axis=0)), 0) ** 2
    informed = foreseen > max(0.03, 10 / count)
    if label:
        return strength > 0.97 or (informed and foreseen > 0.25 * (1 - strength))
    if data.classes is None:
        if table.kinds[place] == "text":
            values = _means(truth[:, 0], values)
        return informed and foreseen > 2 * (1 - strength) and not _mediates(values, truth, guess)
    spread = values - _means(values, target[:, 0])
    if not informed:
        return bool(spread.var() < 0.1 * values.var())
    return not _owes_others(probe, known, place, target[:, 0])


def _mediates(values: Array, truth: Array, guess: Array) -> bool:
    """Whether the other columns reach the target through this one, which no leak lets them do."""
    column, target, others = rankdata(values), truth[:, 0], guess[:, 0]
    if abs(link := _correlation(column, target)) < 0.8:
        return True  # one target goes with far-apart values, so the column is not made from it
    column = np.sign(link) * column
    beyond_target = _correlation(_apart_from(column, target), _apart_from(others, target))
    beyond_column = _correlation(_apart_from(target, column), _apart_from(others, column))
    return beyond_target > max(2 / np.sqrt(len(column)), beyond_column)


def _apart_from(values: Array, other: Array) -> Array:
    return np.asarray(values - np.polyval(np.polyfit(other, values, 1), other))


def _owes_others(probe: Probe, known: Array, place: int, classes: Array) -> bool:
    """Whether, within each class, the column moves with another, as measurements of a thing do."""
    cells = probe.cells[known].astype(float)
    spreads = np.column_stack([column - _means(column, classes) for column in cells.T])
    own = spreads[:, probe.columns == place][:, 0]
    closest = max(abs(_correlation(own, other)) for other in spreads.T[probe.columns != place])
    return bool(closest > max(0.25, 4 / np.sqrt(len(own))))


def _means(values: Array, by: Array) -> Array:
    """For each row, the mean of `values` over the rows that share its `by`."""
    codes = np.unique(by, return_inverse=True)[1]
    return np.asarray((np.bincount(codes, values) / np.bincount(codes))[codes])


def _correlation(first: Array, second: Array) -> float:
    first, second = (np.ravel(each - each.mean(dtype=float)) for each in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))


def _finding(names: list[str], by_gaps: bool, command: bool) -> Finding:
    one, listed = len(names) == 1, listing(map(repr, names))
    subject = f"Whether {listed} {'is' if one else 'are'} missing" if by_gaps else listed
    it = "it" if one else "them"
    advice = f"If you would not know {it} at the time of predicting, "
    if command:
        advice += f"pass {options('drop', names)}; if you would, pass {options('keep', names)}"
    else:
        advice += f"drop {it} from X."
    message = f"{subject} may give the target away."
    return Finding("target_leak", message, tuple(names), advice=advice, serious=True)
