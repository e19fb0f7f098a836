"""Run the checks in turn, each on the splits that the earlier ones call for."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer

from goodfit.checks.clusters import find_clusters
from goodfit.checks.contract import Case, Outcome, Skipped
from goodfit.checks.duplicates import duplicates
from goodfit.checks.grouped_rows import grouped_rows
from goodfit.checks.id_column import find_ids, id_finding
from goodfit.checks.rare_class import rare_class
from goodfit.checks.shift import shift
from goodfit.checks.splitting import can_split
from goodfit.checks.table import Table
from goodfit.checks.target_leak import target_leak
from goodfit.checks.time_order import time_order
from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding
from goodfit.core.pipelines import steps_of
from goodfit.engine.calm import one_thread, quiet

Check = Callable[[Case], Outcome | None]

# A subject's number or a date can pass for a leak, so those are settled first.
CHECKS: tuple[Check, ...] = (duplicates, grouped_rows, time_order, target_leak, shift, rare_class)
KINDS = ("id_column", *(check.__name__ for check in CHECKS), "label_noise")


@dataclass
class Inspection:
    data: Data  # with the groups and time that should set the splits
    findings: list[Finding] = field(default_factory=list)  # the serious ones first
    identifiers: list[str] = field(default_factory=list)  # columns that name subjects
    skipped: dict[str, str] = field(default_factory=dict)  # why a check did not run


def inspect(
    model: Any,
    data: Data,
    *,
    scoring: Any = None,
    test: Data | None = None,
    row_numbers: Array,
    keep: Collection[str] = (),
    fixed_splits: bool = False,
    command: bool = False,
    seed: int,
    n_jobs: int | None,
    deadline: float = np.inf,
    checks: Sequence[Check] = CHECKS,
) -> Inspection:
    """Look for traps in `data`. No check starts after `deadline`, by time.time().

    The command reports ID columns itself, since it may leave them out, so with `command` they are
    only hidden from the other checks.
    """
    found = Inspection(data)
    with quiet(), one_thread():
        try:
            table = Table.of(data)
            ids = find_ids(data, table, keep)
            unread = _unread(model, data)
            table = table.without({*ids, *unread})
            clusters = find_clusters(table, np.random.default_rng(seed))
        except Exception as error:
            found.skipped = {check.__name__: _reason(error) for check in checks}
            return found
        if not command and (read := [name for name in ids if name not in unread]):
            found.findings.append(id_finding(read, left_out=False, command=False))
        case = Case(
            data=data,
            declared=data,
            table=table,
            clusters=clusters,
            test=test,
            row_numbers=np.asarray(row_numbers),
            keep=frozenset(keep),
            command=command,
            scoring=scoring,
            seed=seed,
            n_jobs=n_jobs,
            deadline=deadline,
        )
        outcomes = []
        for check in checks:
            try:
                if time.time() >= deadline:
                    raise Skipped("time ran out")
                if outcome := check(case):
                    outcomes.append(outcome)
                    case = _after(case, outcome)
            except Exception as error:
                found.skipped[check.__name__] = _reason(error)
    if not fixed_splits:
        found.data = case.data
    found.findings += [_with_effect(each, found.data, fixed_splits) for each in outcomes]
    found.findings.sort(key=lambda finding: not finding.serious)
    found.identifiers = [name for each in outcomes for name in each.identifiers]
    return found


def _after(case: Case, outcome: Outcome) -> Case:
    """Groups and time set the splits together if they can. If not, what came first stays."""
    groups = case.data.groups if outcome.groups is None else outcome.groups
    moments = case.data.time if outcome.time is None else outcome.time
    data = case.data
    if (outcome.groups is not None or outcome.time is not None) and can_split(groups, moments):
        data = replace(data, groups=groups, time=moments)
    return replace(case, data=data, table=case.table.without(outcome.identifiers))


def _with_effect(outcome: Outcome, data: Data, fixed_splits: bool) -> Finding:
    """The finding, with a word on what became of the splits that it asked for."""
    if outcome.groups is None and outcome.time is None:
        return outcome.finding
    if fixed_splits:
        effect = "The splits are the ones that you gave, so the error may be flattered."
    elif outcome.time is not None:
        effect = "So the splits run forward in time."
        if data.time is None:
            effect = "The splits cannot run forward and also keep the groups whole."
    elif _kept_whole(outcome.groups, data.groups):
        effect = "So each is kept on one side of every split."
    else:
        effect = "The splits cannot keep each on one side and also run forward in time."
    return replace(outcome.finding, message=f"{outcome.finding.message} {effect}")


def _kept_whole(asked: Any, groups: Array | None) -> bool:
    _, firsts, inverse = np.unique(asked, return_index=True, return_inverse=True)
    return groups is not None and np.array_equal(groups[firsts][inverse], groups)


def _unread(model: Any, data: Data) -> set[str]:
    """The columns that the model's first step is known to drop, which can fool nobody."""
    first = steps_of(model)[0][1]
    if not isinstance(first, ColumnTransformer):
        return set()
    used, dropped = set[str](), set[str]()
    for _, step, columns in first.transformers:
        names = np.atleast_1d(columns(data.X) if callable(columns) else columns).tolist()
        if not all(isinstance(name, str) for name in names):
            return set()
        (dropped if step == "drop" else used).update(names)
    return (set(data.columns) if first.remainder == "drop" else dropped) - used


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, Skipped) else f"failed: {type(error).__name__}: {error}"
