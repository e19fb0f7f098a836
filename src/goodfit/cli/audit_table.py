"""From a table of predictions on disk to a diagnosis, as `goodfit audit` does it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from goodfit.checks.id_column import id_columns
from goodfit.cli.advice import for_command
from goodfit.cli.table_report import TableReport, TableSummary
from goodfit.cli.task import checked_task, target_values
from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.diagnosis.fitted.conclude import examine_fitted
from goodfit.diagnosis.fitted.inputs import GivenRows, fitted_model
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.page import describe
from goodfit.search.fitted.model import FittedModel
from goodfit.show.page import Block, Code, Page, Text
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
    def page(self, pictures: bool = True) -> Page:
        page = describe(self.diagnosis, pictures, [*self._to_type()])
        return replace(page, preface=str(self.reading))

    def _to_type(self) -> Iterator[Block]:
        if self.diagnosis.winner and (fix := self.diagnosis.fix):
            method = "predict_proba" if self.reading.classes else "predict"
            yield Text("To mend the predictions in Python:")
            yield Code(f"{fix.code}\nmended = model.{method}(predictions)")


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
    known = frame[target].notna().to_numpy()
    values = target_values(frame[target][known], task or _task_of(frame[target]), table.notes)
    y = (
        values
        if known.all()
        else pd.Series(values, np.flatnonzero(known), object).reindex(range(len(frame))).to_numpy()
    )
    outputs = frame[predicted]
    if len(predicted) == 1 and outputs.dtypes.iloc[0].kind == "b":
        outputs = outputs.astype(object)

    def model_on(X: pd.DataFrame) -> FittedModel:
        sides = (
            GivenRows(name, X.iloc[rows], y[rows], outputs.iloc[rows])
            for name, rows in (("training", train), ("held-out", held_out))
        )
        first, second = sides
        classify = None if task is None else task == "classification"
        return fitted_model(None, first, second, options.scoring, classify)

    X = frame.drop(columns=[target, split, *predicted])
    fitted = model_on(X)
    if ids := id_columns(fitted.train.data, keep) if fitted.has_columns else []:
        fitted = model_on(X := X.drop(columns=ids))
    numbered = [
        replace(
            side, positions=numbers[side.positions], without_target=numbers[side.without_target]
        )
        for side, numbers in (
            (fitted.train, table.rows[train]),
            (fitted.held_out, table.rows[held_out]),
        )
    ]
    fitted = replace(fitted, train=numbered[0], held_out=numbered[1])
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


def _task_of(target: pd.Series) -> str:
    """How to spell the values. Whether whole numbers are classes depends on the predictions."""
    whole = target.dtype.kind != "f" or not (target.dropna() % 1).any()
    return "classification" if whole else "regression"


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
