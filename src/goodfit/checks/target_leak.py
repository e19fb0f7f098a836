"""A column that gives the target away."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from goodfit.checks.contract import Case, Outcome, TooSmall, code_to_drop
from goodfit.checks.groups import first_rows, group_means
from goodfit.checks.leak_direction import (
    depends_on_others,
    function_is_effect,
    is_function_of_target,
    label_is_effect,
    quantity_is_effect,
)
from goodfit.checks.likeness import BEYOND_CHANCE, likeness_along
from goodfit.checks.probe import Contrast, Probe, Trial
from goodfit.checks.target_means import target_mean_columns
from goodfit.checks.unused_columns import reaches_model
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import listing


@dataclass(frozen=True)
class LeakRule:
    strength: float  # the share of the target that a suspect explains alone
    ratio: float  # the loss without a leak over the loss with it; 0 asks for no rise
    drop: float = -np.inf  # in R², AUC or accuracy
    is_effect: Callable[[Probe, Trial, int, float], bool] | None = None  # None needs no test


@dataclass(frozen=True)
class LeakPolicy:
    # Tuned: a rule for each way in which a column can predict the target.
    by_missingness: LeakRule = LeakRule(0.35, 1.1, 0.01)
    by_label: LeakRule = LeakRule(0.58, 2.0, is_effect=label_is_effect)
    by_quantity: LeakRule = LeakRule(0.8, 1.7, 0.02, quantity_is_effect)
    by_function: LeakRule = LeakRule(0.58, 0, is_effect=function_is_effect)
    means_ratio: float = 1.05  # the same two for a column of target means
    means_drop: float = 0.01
    fewest_rows: int = 40
    # Few rows cannot clear an honest quantity, so a suspect leaves this much unexplained per row.
    unexplained_per_row: float = 1 / 4_000
    fewest_missing: int = 8  # cells, and as many filled ones
    most_suspects: int = 12
    label_levels: int = 12  # a number with no more values is a label
    zero_share: float = 0.9  # so is one whose being zero explains this much of what it does
    missing_share: float = 0.8  # the same for being missing
    one_class: float = 0.98  # of the filled cells
    # A suspect leaves unexplained at most this multiple of what the strongest does, plus a slack.
    weaker: float = 3
    slack: float = 0.05
    leaf: int = 3  # rows, so that the forest's probabilities are not all 0 or 1


POLICY = LeakPolicy()


class Suspect(NamedTuple):
    place: int
    rule: LeakRule
    strength: float


def target_leak(case: Case) -> Outcome | None:
    data, table = case.data, case.table
    if len(table.names) < 2 or len(data) < POLICY.fewest_rows:
        raise TooSmall(f"it needs two columns and {POLICY.fewest_rows} rows")
    return _target_means(case) or _strong_columns(case)


def _target_means(case: Case) -> Outcome | None:
    data, columns = case.data, target_mean_columns(case)
    names = [name for name in columns if reaches_model(case.model, data, name, case.seed)]
    if not names:
        return None
    probe, fooled, honest = _trials(case, names)
    contrast = probe.contrast(fooled, honest)
    if not contrast.flatters(POLICY.means_ratio, POLICY.means_drop):
        return None
    fact = (
        f"{listing(map(repr, names))} {'holds' if len(names) == 1 else 'hold'} means of the target "
        "that include each row's own. Make them inside each fold, as TargetEncoder does."
    )
    return _outcome(case, names, fact, contrast)


def _strong_columns(case: Case) -> Outcome | None:
    data, table, suspects = case.data, case.table, _suspects(case)
    strong = (table.names[each.place] for each in suspects)
    if unused := [name for name in strong if not reaches_model(case.model, data, name, case.seed)]:
        rest = table.without(unused)
        return None if rest is table else _strong_columns(replace(case, table=rest))
    suspects = _not_cleared(case, suspects)
    if not 0 < len(suspects) < len(table.names):
        return None
    names = [table.names[each.place] for each in suspects]
    probe, fooled, honest = _trials(case, names)
    leaks = [
        rule
        for place, rule, strength in suspects
        if rule.is_effect is None or rule.is_effect(probe, honest, place, strength)
    ]
    contrast = probe.contrast(probe.by_rank(fooled), probe.by_rank(honest))
    # If one is a leak, another that is not cleared is most likely made from it, so all are named.
    if not any(not rule.ratio or contrast.flatters(rule.ratio, rule.drop) for rule in leaks):
        return None
    subject = listing(map(repr, names))
    if all(each.rule is POLICY.by_missingness for each in suspects):
        subject = f"Whether {subject} {'is' if len(names) == 1 else 'are'} missing"
    return _outcome(case, names, f"{subject} may give the target away.", contrast)


def _trials(case: Case, names: list[str]) -> tuple[Probe, Trial, Trial]:
    """With these columns, where every cut sees every column so that none misses them; without."""
    data, probe = case.data, Probe(case, case.data.groups, names)
    fooled = probe.trial(data.groups, data.time, leaf=POLICY.leaf, max_features=1.0)
    return probe, fooled, probe.trial(data.groups, data.time, names, POLICY.leaf)


def _suspects(case: Case) -> list[Suspect]:
    """The columns that explain most of the target alone, the strongest first."""
    data, table = case.data, case.table
    rows = np.arange(len(table.rows))
    if data.groups is not None and data.groups.max() >= POLICY.fewest_rows:
        rows = first_rows(data.groups[table.rows])
    sample, target = table.sample[:, rows], case.target[table.rows[rows]]
    by_value = likeness_along(target, np.argsort(sample, kind="stable"))
    by_missingness = _explained_by_missingness(np.isnan(sample), target)
    missing = by_missingness > POLICY.by_missingness.strength
    found = []
    for place in np.flatnonzero(missing | (by_value > POLICY.by_label.strength)).tolist():
        rule, strength = POLICY.by_quantity, float(by_value[place])
        by_zero = likeness_along(target, np.argsort(sample[place] == 0, kind="stable"))
        few = table.levels[place] <= POLICY.label_levels or table.kinds[place] == "text"
        if missing[place] and by_missingness[place] > POLICY.missing_share * strength:
            rule, strength = POLICY.by_missingness, float(by_missingness[place])
        elif data.classes is not None and (few or by_zero > POLICY.zero_share * strength):
            rule = POLICY.by_label
        elif data.classes is None and is_function_of_target(case, place):
            rule = POLICY.by_function
        least = rule.strength + BEYOND_CHANCE * (1 - rule.strength) / np.sqrt(len(rows))
        if rule is POLICY.by_quantity:
            least = max(least, 1 - POLICY.unexplained_per_row * len(rows))
        if strength > least and table.names[place] not in case.keep:
            found.append(Suspect(place, rule, strength))
    found = sorted(found, key=lambda each: -each.strength)[: POLICY.most_suspects]
    # Columns that are merely strong must not hide a leak, nor be named with it.
    return [
        each
        for each in found
        if each.rule in (POLICY.by_missingness, POLICY.by_function)
        or 1 - each.strength < POLICY.weaker * (1 - found[0].strength) + POLICY.slack
    ]


def _not_cleared(case: Case, suspects: list[Suspect]) -> list[Suspect]:
    """Without the columns that depend on the others, and the quantities that those outdo."""
    left, outdone = [], False
    for each in suspects:
        is_label = each.rule is POLICY.by_label or case.table.kinds[each.place] == "text"
        if each.rule in (POLICY.by_missingness, POLICY.by_function):
            left.append(each)
        elif depends_on_others(case, each.place, is_label, each.strength):
            outdone |= each is suspects[0]
        elif not (outdone and each.rule is POLICY.by_quantity):
            left.append(each)
    return left


def _explained_by_missingness(missing: Array, target: Array) -> Array:
    """For each column, how much of its being missing goes with the target, or with one class."""
    counts, classes = missing.sum(axis=1), target.dtype.kind != "f"
    explained = np.zeros(len(missing))
    for place in np.flatnonzero(np.minimum(counts, len(target) - counts) >= POLICY.fewest_missing):
        flag = missing[place].astype(float)
        values, by = (flag, target) if classes else (target, flag)
        by_chance = len(np.unique(by)) / len(by)
        explained[place] = group_means(values, by).var() / values.var() - by_chance
        # A column that is filled in for one class alone leaks, even if only some of it has a value.
        filled = target[~missing[place]]
        if classes and np.bincount(filled).max() > POLICY.one_class * len(filled):
            explained[place] = np.sqrt(max(explained[place], 0))
    return explained


def _outcome(case: Case, names: list[str], fact: str, contrast: Contrast) -> Outcome:
    it = "it" if len(names) == 1 else "them"
    finding = Finding(
        "target_leak",
        f"{fact} {contrast.sentence(f'with {it}', 'without')}",
        tuple(names),
        advice=f"If you would not know {it} at the time of predicting, drop {it} from X and from "
        f"any step that names {it}; if you would, pass keep={names}",
        serious=True,
        figures=contrast.figures,
        code=code_to_drop(case.data, names),
    )
    return Outcome(finding)
