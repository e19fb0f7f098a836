"""Rules of one or two columns under which the held-out loss is clearly higher.

Each half of the rows proposes rules, and the other half confirms and measures them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodfit.analysis.conditions import WIDEST, Condition, Conditions
from goodfit.core.data import Array
from goodfit.core.estimate import Estimate

MOST_SEGMENTS = 3
FEWEST_ROWS = 12  # of a segment, in each half
FEWEST_UNITS = 5  # independent ones, among the rows that confirm it
SHARES = (0.01, 0.6)  # of the rows: a smaller segment is an anecdote, and a larger one the rule
BEAM = 8  # first conditions that a second is tried with
# Tuned on the tables of benchmarks/segments.py.
SECOND_CONDITION = 1.15  # times the evidence of the first alone, which a second must bring
LEAST_RATIO = 1.5
CONFIRMED = 2.75  # standard errors
# Losses are capped, so that one row makes no segment: at this quantile, or this times their mean.
WILD = (0.99, 10)

Rule = tuple[Condition, ...]


@dataclass(frozen=True)
class Segment:
    """A part of the table where the model errs more, measured on rows that did not find it.

    Attributes
    ----------
    description : str
        The rule, such as "region is 5 and age > 41".
    columns : tuple of str
        The columns of the rule.
    rows : tuple of int
        The rows that meet it: positions in `X`, or a file's row numbers.
    loss : str
        The name of the loss. A metric without a loss for each row gives way to the usual one.
    error : Estimate
        The model's held-out loss there.
    ratio : float
        That error over the error on the other rows.
    train_error, rival_error : float
        The loss there on the training rows, and the best rival's; NaN if there is none.
    explanation : str
        Whether the model memorises there, and whether the best rival does better.
    """

    description: str
    columns: tuple[str, ...]
    rows: tuple[int, ...]
    loss: str
    error: Estimate
    ratio: float
    train_error: float
    rival_error: float
    explanation: str


class WeakRule(NamedTuple):
    rule: Rule
    confirming: Array  # marks the half of the rows that had no part in finding it


def weak_rules(
    cells: Array,
    unordered: Sequence[bool],
    losses: Array,
    weights: Array,
    units: Array,
    rng: np.random.Generator,
) -> list[WeakRule]:
    """The confirmed rules that share few rows. Rows of one unit stay in one half."""
    if len(losses) < 4 * FEWEST_ROWS or not losses.any() or cells.shape[1] > WIDEST:
        return []
    conditions = Conditions(cells, unordered)
    capped = np.minimum(losses, max(np.quantile(losses, WILD[0]), WILD[1] * losses.mean()))
    # Ratios stay finite where the other rows have no loss at all.
    capped = capped / capped.mean() + 0.01
    weights = weights / weights.mean()
    units = np.unique(units, return_inverse=True)[1]
    first_half = (rng.permutation(units.max() + 1) % 2 == 0)[units]
    found = [
        WeakRule(rule, ~half)
        for half in (first_half, ~first_half)
        for rule in _confirmed(conditions, cells, capped, weights, units, half)
    ]

    def evidence(each: WeakRule) -> float:
        inside = weights * meets(each.rule, cells)
        return float(_evidence(inside.sum(), inside @ capped, weights.sum(), weights @ capped))

    kept, covered = [], np.zeros(len(cells), bool)
    for each in sorted(found, key=evidence, reverse=True):
        inside = meets(each.rule, cells)
        confirming = weights * (each.confirming & ~covered)
        if not _is_higher(capped, confirming, units, inside):
            continue
        there, elsewhere = (
            np.average(losses, weights=confirming * side) for side in (inside, ~inside)
        )
        if there > LEAST_RATIO * elsewhere:  # as it is reported, with no cap
            kept.append(each)
            covered |= inside
    return kept[:MOST_SEGMENTS]


def meets(rule: Rule, cells: Array) -> Array:
    return np.all([condition.holds(cells) for condition in rule], axis=0)


def _confirmed(
    conditions: Conditions, cells: Array, losses: Array, weights: Array, units: Array, half: Array
) -> Iterator[Rule]:
    """Each rule's rows are set aside before the next is sought."""
    for _ in range(MOST_SEGMENTS):
        if not (rule := _best_rule(conditions, cells, losses, weights * half)):
            return
        inside = meets(rule, cells)
        if not _is_higher(losses, weights * ~half, units, inside):
            return
        yield rule
        weights = weights * ~inside


def _best_rule(conditions: Conditions, cells: Array, losses: Array, weights: Array) -> Rule:
    totals = weights.sum(), weights @ losses

    def evidence_within(masks: Array) -> Array:
        """(conditions, masks)"""
        weighted = masks * weights[:, None]
        sums = conditions.sums(np.hstack([weighted, weighted * losses[:, None]]))
        mass, loss = np.hsplit(sums, 2)
        return _evidence(mass, loss, *totals)

    alone = evidence_within(np.ones((len(cells), 1)))[:, 0]
    firsts: dict[tuple[int, str], int] = {}  # neighbouring cuts would crowd the others out
    for at in np.argsort(-alone, kind="stable")[: 20 * BEAM].tolist():
        if alone[at] > 0 and len(firsts) < BEAM:
            firsts.setdefault(conditions.all[at][:2], at)
    if not (beam := [conditions.all[at] for at in firsts.values()]):
        return ()
    pairs = evidence_within(np.column_stack([each.holds(cells) for each in beam]))
    second, first = np.unravel_index(pairs.argmax(), pairs.shape)
    if pairs.max() > SECOND_CONDITION * alone.max():
        return beam[first], conditions.all[second]
    return (beam[0],)


def _evidence(mass: Array, loss: Array, all_mass: float, all_loss: float) -> Array:
    """The log-likelihood ratio for a higher mean loss inside, were losses exponential."""
    with np.errstate(all="ignore"):
        mean = np.divide(all_loss, all_mass)
        inside, outside = loss / mass / mean, (all_loss - loss) / (all_mass - mass) / mean
        ratio = -mass * np.log(inside) - (all_mass - mass) * np.log(outside)
    fits = (mass >= max(FEWEST_ROWS, SHARES[0] * all_mass)) & (mass <= SHARES[1] * all_mass)
    # To a few digits, so that rounding never decides between conditions on the same rows.
    return np.where(fits & (inside > 1), ratio, 0).round(6)


def _is_higher(losses: Array, weights: Array, units: Array, inside: Array) -> bool:
    sides = weights * inside, weights * ~inside
    if any(
        np.count_nonzero(side) < FEWEST_ROWS
        or np.count_nonzero(np.bincount(units, side)) < FEWEST_UNITS
        for side in sides
    ):
        return False
    means = [side @ losses / side.sum() for side in sides]
    pull = [
        side / side.sum() * (losses / mean - 1) for side, mean in zip(sides, means, strict=True)
    ]
    # A side without a large loss seems surer than it is, so the variance of both must agree.
    variance = np.cov(losses, aweights=weights)
    pooled = np.sqrt(variance * sum(side @ side / side.sum() ** 2 for side in sides))
    if means[0] - means[1] <= CONFIRMED * pooled:
        return False
    spread = np.linalg.norm(np.bincount(units, pull[0] - pull[1]))
    return bool(means[0] / means[1] > max(LEAST_RATIO, np.exp(CONFIRMED * spread)))
