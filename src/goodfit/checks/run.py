"""Run the checks in turn, each on the splits that the earlier ones call for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from goodfit.checks.clusters import find_clusters
from goodfit.checks.contract import Case, Outcome, Skipped
from goodfit.checks.duplicates import duplicates
from goodfit.checks.grouped_rows import grouped_rows
from goodfit.checks.id_column import find_ids, id_finding
from goodfit.checks.outlier import outlier
from goodfit.checks.rare_class import rare_class
from goodfit.checks.shift import shift
from goodfit.checks.splitting import settle
from goodfit.checks.table import NumericTable, target_of
from goodfit.checks.target_leak import target_leak
from goodfit.checks.time_order import time_order
from goodfit.checks.unused_columns import dropped_by_name
from goodfit.core.budget import has_passed
from goodfit.core.data import Array, Data
from goodfit.core.errors import described
from goodfit.core.finding import Finding
from goodfit.engine.fit_context import captured_warnings, one_thread

Check = Callable[[Case], Outcome | None]

# A subject's number or a date can pass for a leak, so those are settled first.
CHECKS: tuple[Check, ...] = (
    duplicates,
    grouped_rows,
    time_order,
    target_leak,
    shift,
    rare_class,
    outlier,
)
KINDS = ("id_column", *(check.__name__ for check in CHECKS), "label_noise")


@dataclass(frozen=True)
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
    seed: int,
    n_jobs: int | None,
    deadline: float = np.inf,
    checks: Sequence[Check] = CHECKS,
) -> Inspection:
    """Look for traps in `data`. No check starts after `deadline`."""
    with captured_warnings(), one_thread():
        try:
            whole = NumericTable.of(data)
            ids, unused = find_ids(data, whole, keep), dropped_by_name(model, data)
        except Exception as error:
            return Inspection(data, skipped={check.__name__: _reason(error) for check in checks})
        table, target = whole.without({*ids, *unused}), target_of(data)
        case = Case(
            model=model,
            data=data,
            declared=data,
            table=table,
            target=target,
            clusters=cache(lambda: find_clusters(table, target, np.random.default_rng(seed))),
            test=test,
            row_numbers=np.asarray(row_numbers),
            keep=frozenset(keep),
            scoring=scoring,
            seed=seed,
            n_jobs=n_jobs,
            deadline=deadline,
        )
        outcomes, skipped = _run(checks, case)
    settled, granted = settle(data, outcomes)
    findings = [_with_effect(each, each in granted, fixed_splits) for each in outcomes]
    if used := [name for name in ids if name not in unused]:
        findings.append(id_finding(used, left_out=False))
    return Inspection(
        data if fixed_splits else settled,
        sorted(findings, key=lambda finding: not finding.serious),
        [name for each in granted for name in each.identifiers],
        skipped,
    )


def _run(checks: Sequence[Check], case: Case) -> tuple[list[Outcome], dict[str, str]]:
    outcomes, skipped = [], {}
    for check in checks:
        try:
            if has_passed(case.deadline):
                raise Skipped("time ran out")
            if outcome := check(case):
                outcomes.append(outcome)
                data = settle(case.declared, outcomes)[0] if outcome.changes_splits else case.data
                case = replace(case, data=data, table=case.table.without(outcome.identifiers))
        except Exception as error:
            skipped[check.__name__] = _reason(error)
    return outcomes, skipped


def _with_effect(outcome: Outcome, granted: bool, fixed_splits: bool) -> Finding:
    """The finding, with a sentence on whether its splits are used."""
    if not outcome.changes_splits:
        return outcome.finding
    if fixed_splits:
        effect = "The splits are the ones that you chose, so the error may be flattered."
    elif not granted:
        effect = "The splits do not allow for this: they cannot keep groups whole and run forward."
    elif outcome.time is None:
        effect = "Each now stays on one side of every split."
    else:
        effect = "The splits now run forward in time."
    return replace(outcome.finding, message=f"{outcome.finding.message} {effect}")


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, Skipped) else f"failed: {described(error)}"
