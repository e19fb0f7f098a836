"""From a table of predictions on disk to a diagnosis, as `goodfit audit` does it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from goodfit.checks.id_column import id_columns
from goodfit.cli.advice import for_command
from goodfit.cli.next_step import audit_steps
from goodfit.cli.table_report import TableReport, TableSummary
from goodfit.cli.task import checked_task, target_values
from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.diagnosis.fitted.conclude import examine_fitted
from goodfit.diagnosis.fitted.inputs import GivenRows, fitted_model
from goodfit.diagnosis.fitted.outputs import classes_named
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.page.next_step import Steps
from goodfit.search.fitted.model import FittedModel
from goodfit.show.words import count, listing
from goodfit.tables.kinds import kinds_of
from goodfit.tables.options import ReadOptions, listed_names
from goodfit.tables.read import load_table

# What a split's value may be, in lower case and without spaces, marks or a last "set" or "data".
_PARTS = {
    "train": "train|training|tr|trn|fit|learn|insample",
    "valid": "val|valid|validate|validation|dev|eval|evaluation|oof|outoffold",
    "test": "test|testing|te|tst|holdout|heldout|oos|oot|outofsample|outoftime",
}


@dataclass(frozen=True, repr=False)
class AuditReport(TableReport):
    def _steps(self, pictures: bool) -> Steps:
        return audit_steps(self.diagnosis, self.command, bool(self.reading.classes))


def audit_table(
    path: str,
    reading: ReadOptions,
    target: str,
    prediction: Sequence[str],
    split: str,
    task: str | None,
    options: Options,
) -> AuditReport:
    task = task and checked_task(task)
    needed = (split, *prediction, *options.keep)
    table = load_table(path, reading, target=target, needed=needed, seed=options.seed)
    frame, target, split = table.frame, table.column(target), table.column(split)
    predicted, keep = (
        listed_names(list(each), frame.columns.tolist()) for each in (prediction, options.keep)
    )
    if len({target, split, *predicted}) < 2 + len(predicted):
        raise InputError("--target, --prediction and --split must name different columns.")
    notes = list(table.notes)
    train, held_out = _sides(frame[split], table.rows, notes)
    y, outputs = _targets(frame[target], task, notes), _by_class(frame[predicted], table.labels)

    def model_on(X: pd.DataFrame) -> FittedModel:
        first, second = (
            GivenRows(name, X.iloc[rows], y[rows], outputs.iloc[rows], table.rows[rows])
            for name, rows in (("training", train), ("held-out", held_out))
        )
        classify = None if task is None else task == "classification"
        return fitted_model(None, first, second, options.scoring, classify)

    X = frame.drop(columns=[target, split, *predicted])
    fitted = model_on(X)
    if ids := id_columns(fitted.train.data, keep) if fitted.has_columns else []:
        fitted = model_on(X := X.drop(columns=ids))
    diagnosis = examine_fitted(fitted, replace(options, keep=keep))
    findings = [
        for_command(each) if each.kind in ("id_column", "target_leak") else each
        for each in diagnosis.findings
    ]
    classes = fitted.held_out.data.classes
    summary = TableSummary(
        path=path,
        description=table.describe(),
        rows=table.total_rows,
        columns=kinds_of(X),
        target=target,
        task="regression" if classes is None else "classification",
        classes=None if classes is None else len(classes),
        left_out=[*table.dropped, *ids],
        notes=notes,
    )
    return AuditReport(replace(diagnosis, findings=findings), summary, built=False, saved=None)


def _targets(target: pd.Series, task: str | None, notes: list[str]) -> Array:
    """With their gaps. Whether whole numbers are classes is left to the predictions."""
    known = target.dropna()
    whole = known.dtype.kind != "f" or not (known % 1).any()
    values = target_values(known, task or ("classification" if whole else "regression"), notes)
    if len(known) == len(target):
        return values
    return np.asarray(pd.Series(values, known.index, object).reindex(target.index))


def _by_class(outputs: pd.DataFrame, spellings: Mapping[Any, str]) -> pd.DataFrame:
    """A target of yes and no is read as True and False, so "p_yes" is matched by its spelling."""
    named = classes_named(np.array([*spellings.values()]), outputs.columns.tolist())
    if not spellings or len(named) != len(spellings):
        return outputs
    value_of = {spelt: value for value, spelt in spellings.items()}
    order = np.argsort([value_of[each] for each in named])
    return pd.DataFrame(outputs.to_numpy()[:, order])


def _sides(split: pd.Series, row_numbers: Array, notes: list[str]) -> tuple[Array, Array]:
    """The positions of the training rows and of the held-out rows."""
    codes, values = split.factorize()
    if (codes < 0).any():
        raise InputError(
            f"{split.name!r} is empty in row {row_numbers[codes.argmin()]}. Say of every row "
            "whether it is train or test."
        )
    parts = np.array([_part(str(split.name), each) for each in values])
    train, valid, test = (np.flatnonzero((parts == each)[codes]) for each in _PARTS)
    if not len(train) or not len(valid) + len(test):
        raise InputError(
            f"{split.name!r} holds only {listing(map(repr, values.tolist()))}. A verdict needs the "
            "predictions for training rows and for held-out rows."
        )
    if len(valid) and len(test):
        notes.append(f"Left {count(len(test), 'test row')} unseen, so that they choose nothing.")
    return train, valid if len(valid) else test


def _part(column: str, value: object) -> str:
    """A flag says which part it marks only through its column's name, such as is_train."""
    flag = not isinstance(value, str) and value in (0, 1)
    text = re.sub(
        r"^(is|in)(?!sample)|(set|data|split)$",
        "",
        re.sub(r"[\W_]", "", str(column if flag else value).lower()),
    )
    part = next((name for name, words in _PARTS.items() if re.fullmatch(words, text)), None)
    if part is None:
        raise InputError(
            f"{column!r} holds {str(value)!r}, which names no part of a split. Write train, and "
            "valid or test; or name a column of yes and no is_train or is_test."
        )
    return part if value or not flag else "test" if part == "train" else "train"
