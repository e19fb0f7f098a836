"""Run the checks in turn, each on the splits that the earlier ones call for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from goodfit.checks.clusters import lazy_clusters
from goodfit.checks.contract import Case, Outcome, Skipped, TooSmall
from goodfit.checks.duplicates import duplicates
from goodfit.checks.grouped_rows import grouped_rows
from goodfit.checks.id_column import find_ids, id_finding
from goodfit.checks.outlier import outlier
from goodfit.checks.oversampled import oversampled
from goodfit.checks.rare_class import rare_class
from goodfit.checks.shift import shift
from goodfit.checks.splitting import settle
from goodfit.checks.table import NumericTable, target_of
from goodfit.checks.target_leak import target_leak
from goodfit.checks.time_order import time_order
from goodfit.checks.unused_columns import dropped_by_name
from goodfit.core.data import Array, Data
from goodfit.core.errors import described, first_line
from goodfit.core.finding import Finding
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.show.words import listing

Check = Callable[[Case], Outcome | None]

# Synthetic rows can pass for subjects, and a subject's number or a date for a leak, so the order
# matters.
CHECKS: tuple[Check, ...] = (
    oversampled,
    duplicates,
    grouped_rows,
    time_order,
    target_leak,
    shift,
    rare_class,
    outlier,
)
KINDS = ("id_column", *(check.__name__ for check in CHECKS), "failed_check", "label_noise")


@dataclass(frozen=True)
class Inspection:
    data: Data  # the real rows, with the groups and time that should set the splits
    row_numbers: Array
    test: Data | None
    findings: list[Finding] = field(default_factory=list)  # the serious ones first
    identifiers: list[str] = field(default_factory=list)  # columns that name subjects
    splits_changed: bool = False
    skipped: dict[str, str] = field(default_factory=dict)  # why a check did not run
    could_not_check: list[str] = field(default_factory=list)  # those of them that do apply


def inspect(
    model: Any,
    data: Data,
    *,
    scoring: Any = None,
    test: Data | None = None,
    row_numbers: Array,
    keep: Collection[str] = (),
    fixed_splits: bool = False,
    fixed_rows: bool = False,
    seed: int,
    n_jobs: int | None,
    checks: Sequence[Check] = CHECKS,
) -> Inspection:
    """Look for traps in `data`. With `fixed_rows`, synthetic rows are reported and stay."""
    with captured_warnings(), one_thread():
        try:
            whole = NumericTable.of(data)
            ids, unused = find_ids(data, whole, keep), dropped_by_name(model, data)
        except Exception as error:
            names = ["id_column", *(check.__name__ for check in checks)]
            return _with_errors(Inspection(data, row_numbers, test), dict.fromkeys(names, error))
        table, target = whole.without({*ids, *unused}), target_of(data)
        case = Case(
            model=model,
            data=data,
            declared=data,
            table=table,
            all_columns=table,
            target=target,
            clusters=lazy_clusters(table, target, seed),
            test=test,
            row_numbers=np.asarray(row_numbers),
            keep=frozenset(keep),
            scoring=scoring,
            seed=seed,
            n_jobs=n_jobs,
        )
        case, outcomes, errors = _run(checks, case)
    if not fixed_rows:
        data, row_numbers, test = case.declared, case.row_numbers, case.test
    settled, granted = settle(case.declared, outcomes)
    findings = [_with_effect(each, each in granted, fixed_splits, fixed_rows) for each in outcomes]
    if used := [name for name in ids if name not in unused]:
        findings.append(id_finding(used, left_out=False))
    identifiers = [name for each in granted for name in each.identifiers]
    changed = bool(granted) and not fixed_splits
    data = settled if changed else data
    return _with_errors(Inspection(data, row_numbers, test, findings, identifiers, changed), errors)


def _run(checks: Sequence[Check], case: Case) -> tuple[Case, list[Outcome], dict[str, Exception]]:
    outcomes, errors = [], {}
    for check in checks:
        try:
            if outcome := check(case):
                if outcome.synthetic is not None:
                    case = _on_real_rows(case, outcome)
                outcomes.append(outcome)
                data = settle(case.declared, outcomes)[0] if outcome.changes_splits else case.data
                case = replace(case, data=data, table=case.table.without(outcome.identifiers))
        except Exception as error:
            errors[check.__name__] = error
    return case, outcomes, errors


def _on_real_rows(case: Case, outcome: Outcome) -> Case:
    def real(data: Data, synthetic: Any) -> Array:
        return np.delete(np.arange(len(data)), synthetic)

    test = case.test and case.test.subset(real(case.test, outcome.synthetic_test))
    return replace(case.subset(real(case.data, outcome.synthetic)), test=test)


def _with_effect(outcome: Outcome, granted: bool, fixed_splits: bool, fixed_rows: bool) -> Finding:
    """The finding, with a sentence on whether its splits are used."""
    if outcome.synthetic is not None and not fixed_rows:
        effect = "They are set aside: the report is of your model on the real rows alone."
    elif outcome.synthetic is None and not outcome.changes_splits:
        return outcome.finding
    elif fixed_splits:
        effect = "The splits are the ones that you chose, so the error may be flattered."
    elif not granted:
        effect = "The splits do not allow for this: they cannot keep groups whole and run forward."
    elif outcome.time is None:
        effect = "Each now stays on one side of every split."
    else:
        effect = "The splits now run forward in time."
    return replace(outcome.finding, message=f"{outcome.finding.message} {effect}")


def _with_errors(found: Inspection, errors: dict[str, Exception]) -> Inspection:
    """`found`, with what each check that did not run raised, and the serious findings first."""
    failed = {name: described(why) for name, why in errors.items() if not isinstance(why, Skipped)}
    findings = list(found.findings)
    if failed:
        cause = first_line(next(iter(failed.values())))
        message = f"The check for {listing(failed)} failed: {cause}"
        advice = "Look for that trap yourself: the error below may be flattered."
        findings.append(Finding("failed_check", message, advice=advice, serious=True))
    return replace(
        found,
        findings=sorted(findings, key=lambda finding: not finding.serious),
        skipped={
            name: f"failed: {failed[name]}" if name in failed else str(why)
            for name, why in errors.items()
        },
        could_not_check=[
            name for name, why in errors.items() if name in failed or isinstance(why, TooSmall)
        ],
    )
