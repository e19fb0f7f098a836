"""Hold out the test rows and run the data checks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from goodfit.checks.run import inspect
from goodfit.core.data import Array, Data, column_of
from goodfit.core.errors import unknown_name
from goodfit.core.finding import Finding
from goodfit.core.splits import hold_out
from goodfit.core.validate import training_data
from goodfit.diagnosis.options import Options
from goodfit.search.stage import Stage
from goodfit.show.words import count


@dataclass(frozen=True)
class CheckedRows:
    data: Data  # all but the test rows, with any groups or time that the checks found
    row_numbers: Array
    test: Data | None
    findings: list[Finding]
    not_checked: dict[str, str]
    could_not_check: list[str]  # the checks that apply, and that failed or lacked rows
    identifiers: list[str]  # columns that name subjects
    splits_changed: bool  # by the checks, so that a shuffled error differs
    population: int  # the rows that the model is meant to train on, if `data` is a sample


def prepare(
    model: Any,
    data: Data,
    row_numbers: Array,
    without_target: Sequence[int],
    test: Any,
    options: Options,
) -> CheckedRows:
    """`test` holds the test rows, or the share of `data` to hold out, or is None."""

    def with_share_held_out(whole: Data, numbers: Array) -> CheckedRows:
        train, held = hold_out(whole, float(test), np.random.default_rng(options.seed), "test")
        return _checked(
            model, training_data(whole, train), numbers[train], whole.subset(held), options
        )

    if not isinstance(test, Real):
        rows = _checked(model, data, row_numbers, test, options)
    elif (rows := with_share_held_out(data, row_numbers)).splits_changed:
        # The test rows must be as new as the splits are, so they are drawn again.
        whole = _checked(model, data, row_numbers, None, options)
        again = with_share_held_out(whole.data, whole.row_numbers)
        known = {finding.kind for finding in again.findings} | {"shift"}
        findings = [each for each in rows.findings if each.kind not in known] + again.findings
        rows = replace(again, findings=findings, identifiers=rows.identifiers, splits_changed=True)
    if missing := len(without_target):
        fact = "has no target and was" if missing == 1 else "have no target and were"
        message = f"{count(missing, 'row')} {fact} left out."
        rows.findings.append(Finding("missing_target", message, rows=tuple(without_target)))
    return rows


def kept_columns(keep: Any, data: Data) -> list[str]:
    """The names of the columns in `keep`. Where columns have no names, they go by position."""
    if keep is None:
        return []
    given = [keep] if isinstance(keep, str) or not np.iterable(keep) else list(keep)
    by_position = not hasattr(data.X, "columns")
    names = [f"x{one}" if by_position and isinstance(one, Integral) else str(one) for one in given]
    for name in sorted(set(names).difference(data.columns)):
        raise unknown_name("column", name, data.columns)
    return names


def shared_subjects(column: str, train: Any, test: Any) -> list[Finding]:
    """From the column that names the subjects, in the training rows and in the test rows."""
    subjects = pd.Series(np.asarray(test))
    seen = int((subjects.notna() & subjects.isin(np.asarray(train))).sum())
    if not seen:
        return []
    finding = Finding(
        "shift",
        f"{seen:,} of the {len(subjects):,} test rows share their {column!r} with training rows, "
        "which flatters the test error as a guide to new subjects.",
        columns=(column,),
        advice="Keep all the rows of each subject on one side.",
        serious=True,
        figures={"rows_of_known_subjects": seen},
    )
    return [finding]


def _checked(
    model: Any, data: Data, row_numbers: Array, test: Data | None, options: Options
) -> CheckedRows:
    Stage.CHECKS.show(options.progress)
    found = inspect(
        model,
        data,
        scoring=options.scoring,
        test=test,
        row_numbers=row_numbers,
        keep=options.keep,
        fixed_splits=options.cv is not None,
        fixed_rows=isinstance(options.cv, Iterable),  # pairs of positions
        seed=options.seed,
        n_jobs=options.n_jobs,
    )
    findings = list(found.findings)
    for name in found.identifiers:
        if test is not None:
            sides = (column_of(each.X, data.columns.index(name)) for each in (data, test))
            findings += shared_subjects(name, *sides)
    return CheckedRows(
        found.data,
        found.row_numbers,
        found.test,
        findings,
        found.skipped,
        found.could_not_check,
        found.identifiers,
        found.splits_changed,
        len(found.data),
    )
