"""Databases, notebooks and exports, which may hold several runs or none."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from goodfit import InputError, diagnose_log


@pytest.fixture
def database(run, tmp_path):
    """The two tables of MLflow's that are read, with its names for their columns."""
    path = tmp_path / "what? #1" / "mlflow.db"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE runs (run_uuid, name, start_time, lifecycle_stage)")
        connection.execute("CREATE TABLE metrics (key, value, timestamp, run_uuid, step, is_nan)")
        runs = [("worse", 0.2, "active"), ("better", 0, "active"), ("gone", -0.2, "deleted")]
        for name, shift, stage in runs:
            connection.execute("INSERT INTO runs VALUES (?, ?, 0, ?)", (name[0], name, stage))
            for r in reversed(run):
                lost = r["e"] == 3  # MLflow stores NaN as 0
                values = ("loss", r["loss"], 0), ("val_loss", 0 if lost else r["val"] + shift, lost)
                rows = [(key, v, r["e"], name[0], r["step"], nan) for key, v, nan in values]
                connection.executemany("INSERT INTO metrics VALUES (?, ?, ?, ?, ?, ?)", rows)
    return path


def test_an_mlflow_database(database):
    before = database.read_bytes()
    for path in (database, database.parent):
        result = diagnose_log(path)
        assert [run.source for run in result.runs] == [f"{database}/better", f"{database}/worse"]
        assert (result.best.best_step, result.best.best_value) == (800, 0.4321)
    assert (database.read_bytes(), list(database.parent.iterdir())) == (before, [database])


def test_another_database_or_a_damaged_one(database):
    damaged = database.with_name("damaged.db")
    damaged.write_bytes(database.read_bytes()[:200])
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("DROP TABLE runs")
    for path in (database, damaged):
        with pytest.raises(InputError, match="as an MLflow database"):
            diagnose_log(path)


def test_mlflow_models_and_deleted_runs_are_no_runs(run, tmp_path):
    for folder, stage in (("ab12", "active"), ("models/m-34", "active"), ("cd56", "deleted")):
        (tmp_path / folder / "metrics").mkdir(parents=True)
        (tmp_path / folder / "meta.yaml").write_text(f"lifecycle_stage: {stage}\n")
        lines = (f"{1700000000000 + r['e']} {r['val']} {r['e']}\n" for r in run)
        (tmp_path / folder / "metrics" / "val_loss").write_text("".join(lines))
    assert diagnose_log(tmp_path).source == str(tmp_path / "ab12")


def notebook(*cells):
    return json.dumps({"nbformat": 4, "cells": [{"outputs": outputs} for outputs in cells]})


def printed(text):
    """Jupyter stores a stream in pieces, which can end anywhere."""
    pieces = (text[start : start + 37] for start in range(0, len(text), 37))
    return [{"output_type": "stream", "name": "stdout", "text": [piece]} for piece in pieces]


def shown(frame, **options):
    return [{"output_type": "display_data", "data": {"text/html": frame.to_html(**options)}}]


def lines(run):
    return "".join("Epoch {e} loss: {loss} val_loss: {val}\n".format(**row) for row in run)


def test_a_notebook_with_printed_lines_among_other_outputs(run, read):
    frame = pd.DataFrame(run).rename(columns={"e": "epoch", "val": "val_loss"})
    cells = printed("{\n"), shown(frame.head()), printed(lines(run)), printed("Test loss: 0.1\n")
    report = read(notebook(*cells))
    assert (report.verdict, report.best_step, report.points) == ("overfit", 8, 20)


def test_a_notebook_whose_next_cell_trains_on(run, read):
    later = [row | {"e": row["e"] - 5} for row in run[5:]]
    report = read(notebook(printed(lines(run[:5])), printed(lines(later))))
    assert (report.points, report.checkpoint.place) == (20, "epoch 3 of fit 2")


def test_a_notebook_with_tables_and_with_two_models(run, read):
    names = {"step": "Step", "loss": "Training Loss", "val": "Validation Loss", "acc": "Accuracy"}
    table = shown(pd.DataFrame(run)[list(names)].rename(columns=names), index=False)
    report = read(notebook(table))
    assert (report.best_step, [each.name for each in report.others]) == (800, ["Accuracy"])
    assert len(read(notebook(table, printed(lines(run)))).runs) == 2


@pytest.mark.parametrize(
    ("cells", "cause"), [([[]], "save its outputs"), ([[{"text": 3}]], "damaged"), ([7], "damaged")]
)
def test_a_notebook_without_a_log(cells, cause, read):
    with pytest.raises(InputError, match=cause):
        read(notebook(*cells))


@pytest.mark.parametrize("endings", [("",), ("", "__MIN", "__MAX")])
def test_an_export_of_several_runs(endings, run, read):
    frame = pd.DataFrame(run)
    export = {"Step": frame.step}
    for name, shift, length in (("wild-fog-1", 0.1, 20), ("test - run-2", 0, 14)):
        for end in endings:
            export[f"{name} - loss{end}"] = frame.loss[:length]
            export[f"{name} - val_loss{end}"] = frame.val[:length] + shift
    export = pd.DataFrame(export)
    for result in (diagnose_log(export), read(export.to_csv(index=False))):
        assert result.best.source.endswith("/test - run-2")
        assert [(each.verdict, each.points) for each in result.runs] == [
            ("overfit", 14),
            ("overfit", 20),
        ]


@pytest.mark.parametrize("names", [("Train - Loss", "Val - Loss"), ("Loss - Train", "Loss - Val")])
def test_a_dash_in_a_name_is_no_export(names, run):
    log = {names[0]: [r["loss"] for r in run], names[1]: [r["val"] for r in run]}
    assert diagnose_log(log).monitor == names[1]
