"""From a raw table on disk to a diagnosis, as `goodfit check` does it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline

from goodfit.checks.id_column import id_columns, id_finding
from goodfit.cli import models, own_model
from goodfit.cli.advice import flags, for_command
from goodfit.cli.table_report import TableReport, TableSummary
from goodfit.cli.task import checked_task, guess_task, target_values
from goodfit.core.data import Data
from goodfit.core.encoding import TableEncoder, has_prose
from goodfit.core.errors import InputError
from goodfit.core.splits import subsample
from goodfit.core.validate import held_back_data, study_data
from goodfit.diagnosis.doubts import suspected_leaks
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.prepare import CheckedRows, prepare, shared_subjects
from goodfit.diagnosis.run import Interrupted, examine
from goodfit.engine.evaluator import fit_on_all
from goodfit.show.words import count, listing
from goodfit.tables.formats import formats_of
from goodfit.tables.kinds import kinds_of
from goodfit.tables.options import ReadOptions, find_names, listed_names
from goodfit.tables.read import LoadedTable, load_table


@dataclass(frozen=True, kw_only=True)
class CheckArguments:
    """The command's arguments. Columns are as the user typed them."""

    table: str
    target: str
    model: str | None = None
    settings: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    gap: str | None = None
    weight: str | None = None
    keep: Sequence[str] = ()
    task: str | None = None
    test: str | None = None
    save: Path | None = None
    reading: ReadOptions


class Roles(NamedTuple):
    """The columns that the arguments name, as the table spells them."""

    target: str
    group: str | None
    time: str | None
    weight: str | None

    @staticmethod
    def of(arguments: CheckArguments, table: LoadedTable) -> "Roles":
        target = table.column(arguments.target)
        others = [
            name and table.column(name)
            for name in (arguments.group, arguments.time, arguments.weight)
        ]
        if target in others:
            raise InputError(
                f"{target!r} is the target, so it cannot be the group, time or weight."
            )
        return Roles(target, *others)


def check_table(arguments: CheckArguments, options: Options) -> TableReport:
    if arguments.settings and arguments.model is None:
        raise InputError("--set needs a model to set. Add --model, such as --model tree.")
    path = own_model.file_of(arguments.model)
    own = own_model.load(str(arguments.model), path) if path else None
    table = _read(arguments, options.seed)
    roles = Roles.of(arguments, table)
    keep = listed_names(arguments.keep, table.frame.columns.tolist())

    known = table.frame[roles.target].notna().to_numpy()
    frame = table.frame[known].reset_index(drop=True)
    task = _task(arguments, own, frame[roles.target])
    inputs = _inputs(frame, roles, own.columns if own else ())
    model = (
        own.estimator if own else models.build(arguments.model, task, len(frame), has_prose(inputs))
    )
    models.apply_settings(model, arguments.settings)
    group, time, weights = (frame[name] if name else None for name in roles[1:])
    data, _ = study_data(
        model,
        inputs,
        target_values(frame[roles.target], task, table.notes),
        group,
        time,
        weights,
        arguments.gap,
    )
    if data.series is not None and not (own and own.columns):  # its name is known in the future too
        data = replace(data, X=inputs.assign(**{str(roles.group): frame[roles.group]}))

    # A user's own model gets every column, since it may pick them by name or by place.
    ids = [] if own else id_columns(data, [*keep, *filter(None, roles)])
    data = _without(data, ids)
    if own:
        model = _able_to_read(model, data, options.seed)
    else:
        models.refuse_vast_polynomial(model, data.X)
    options = replace(
        options,
        keep=keep,
        # Only a model from a Python file, used as it is, is one that the reader has in hand.
        standalone_code=own is None or bool(own.columns) or model is not own.estimator,
        report_on_best=arguments.model is None,
    )
    test_table = _read_test(arguments, table, roles, data) if arguments.test else None
    test = _test_rows(test_table, table, roles, data, task) if test_table else None
    checked = prepare(model, data, table.rows[known], table.rows[~known].tolist(), test, options)
    subjects = [] if own else checked.identifiers
    findings = [each for each in checked.findings if each.kind != "id_column"]
    findings += [id_finding(ids, left_out=True)] if ids else []
    if test_table and roles.group and data.series is None and roles.group in test_table.frame:
        findings += shared_subjects(roles.group, group, test_table.frame[roles.group])
    checked = replace(
        checked,
        data=_without(checked.data, subjects),
        test=checked.test and _without(checked.test, subjects),
        findings=list(map(for_command, findings)),
        population=round(len(checked.data) * table.total_rows / len(table.frame)),
    )
    if arguments.save:
        _refuse_to_save(model, checked)

    reading = TableSummary(
        path=arguments.table,
        description=table.describe(),
        rows=table.total_rows,
        columns=kinds_of(checked.data.X),
        target=roles.target,
        task=task,
        classes=None if data.classes is None else len(data.classes),
        left_out=[*table.dropped, *ids, *subjects],
        notes=table.notes,
    )
    try:
        diagnosis = examine(model, checked, options)
    except Interrupted as stop:
        return TableReport(stop.report, reading, own is None, saved=None, interrupted=True)
    if arguments.save:
        from goodfit.tables.store import save_model

        save_model(
            diagnosis.best_estimator,
            arguments.save,
            checked.data.X,
            roles.target,
            table.labels,
            table.formats,
        )
    return TableReport(diagnosis, reading, own is None, arguments.save)


def _read(arguments: CheckArguments, seed: int) -> LoadedTable:
    needed = (arguments.time, arguments.weight, *arguments.keep)
    return load_table(
        arguments.table,
        arguments.reading,
        target=arguments.target,
        group=arguments.group,
        needed=needed,
        seed=seed,
    )


def _task(arguments: CheckArguments, own: own_model.Loaded | None, target: pd.Series) -> str:
    if own:
        task = "classification" if is_classifier(own.estimator) else "regression"
        if arguments.task and checked_task(arguments.task) != task:
            raise InputError(f"The model is for {task}, not {arguments.task}. Leave --task out.")
        return task
    return checked_task(arguments.task) if arguments.task else guess_task(target)


def _inputs(frame: pd.DataFrame, roles: Roles, trained_on: Sequence[str]) -> pd.DataFrame:
    """A saved model gets the columns that it was `trained_on`, under the names that it knows."""
    if not trained_on:
        return frame.drop(columns=list(filter(None, (roles.target, roles.group, roles.weight))))
    names = find_names(trained_on, frame.columns.tolist())
    if roles.target in names:
        raise InputError(
            f"The saved model takes {roles.target!r} as an input, so that cannot be its target. "
            "Name the column that it predicts."
        )
    return frame[names].set_axis(trained_on, axis=1)


def _without(data: Data, columns: Sequence[str]) -> Data:
    if len(columns) >= len(data.columns):
        left_out = f" once {listing(map(repr, columns))} is left out as an ID" if columns else ""
        raise InputError(f"No column is left to predict from{left_out}. Add some, or use --keep.")
    return replace(data, X=data.X.drop(columns=list(columns))) if columns else data


def _able_to_read(model: Any, data: Data, seed: int) -> Any:
    """A user's model as it is, or behind the encoder if it cannot take text, dates or gaps."""
    X = data.X
    if all(kind.kind in "fiub" for kind in X.dtypes) and not X.isna().any(axis=None):
        return model
    gaps = X.isna().to_numpy().argmax(axis=0)
    sample = data.subset(np.union1d(subsample(data, 300, np.random.default_rng(seed)), gaps))
    try:
        fit_on_all(model, sample, seed)
    except InputError as as_it_is:
        encoded = make_pipeline(TableEncoder(), model)
        try:
            fit_on_all(encoded, sample, seed)
        except InputError:
            raise as_it_is from None
        return encoded
    return model


def _test_rows(found: LoadedTable, table: LoadedTable, roles: Roles, data: Data, task: str) -> Data:
    target, weight = roles.target, roles.weight
    frame = found.frame.dropna(subset=target).reset_index(drop=True)
    # Whether labels are whole numbers or text depends on them all, so both sides go in together.
    both = pd.concat([frame[target], table.frame[target].dropna()])
    y = target_values(both, task, found.notes)[: len(frame)]
    return held_back_data(data, frame[data.columns], y, frame[weight] if weight else None)


def _read_test(
    arguments: CheckArguments, table: LoadedTable, roles: Roles, data: Data
) -> LoadedTable:
    answers = table.frame[[roles.target, *filter(None, [roles.weight])]]
    return load_table(
        str(arguments.test),
        replace(arguments.reading, drop=(), text=()),
        kinds=kinds_of(data.X) | kinds_of(answers),
        optional=kinds_of(table.frame[[roles.group]]) if roles.group else {},
        formats=formats_of(table.frame, table.formats),
    )


def _refuse_to_save(model: Any, checked: CheckedRows) -> None:
    from goodfit.tables.store import check_savable

    check_savable(model)
    if columns := suspected_leaks(checked.findings):
        leak = next(each for each in checked.findings if each.kind == "target_leak")
        drop, keep = flags("drop", columns), flags("keep", columns)
        raise InputError(
            f"Not saving a model with {count(len(columns), 'suspected leak')}. {leak.message} "
            f"Add {drop} to leave that out, or {keep} if it is known at prediction time."
        )
