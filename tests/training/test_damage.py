"""Whatever happens to a log, it gives a report that can be shown or an InputError."""

import json
import warnings
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from goodfit import InputError, diagnose_log

quick = settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
NAMES = ["epoch", "step", "loss", "val_loss", "val_acc", "val_x", "validation_0-l2", "valid_1-l2"]
NAMES += ["lr", "metrics/mAP50-95", "a - val_loss", "b - val_loss"]
JUNK = [b"", b"nan", b"-inf", b"1e999", b"\n", b",", b'"', b"\x00", b"\xff", b"{", b"-", b"9" * 400]
LOGS = {
    "csv": lambda run: "epoch,loss,val_loss\n" + each(run, "{e},{loss},{val}\n"),
    "console": lambda run: each(run, "Epoch {e}/20\n9/9 [=] - loss: {loss} - val_acc: {acc}/1\n"),
    "lines": lambda run: each(run, '{{"step": {step}, "loss": {loss}, "val_loss": {val}}}\n'),
    "json": lambda run: json.dumps({"log_history": run}),
    "notebook": lambda run: json.dumps(
        {"nbformat": 4, "cells": [{"outputs": [printed(LOGS["console"](run))]}]}
    ),
    "mlflow": lambda run: each(run, "1700000000000 {val} {e}\n"),
}


def printed(text):
    return {"output_type": "stream", "text": text}


def each(run, template):
    return "".join(template.format(**row) for row in run)


def assert_result_or_error(diagnose):
    with suppress(InputError), warnings.catch_warnings(action="error"):
        report = diagnose()
        assert report.verdict.upper() in str(report)
        assert json.loads(report.to_json())["verdict"] == report.verdict


@pytest.mark.parametrize("kind", LOGS)
@quick
@given(
    st.lists(
        st.tuples(st.integers(0, 1500), st.integers(0, 300), st.sampled_from(JUNK)), max_size=4
    )
)
def test_damaged_files(kind, run, read, edits):
    content = LOGS[kind](run).encode()
    for start, length, junk in edits:
        start %= len(content) + 1
        content = content[:start] + junk + content[start + length :]
    assert_result_or_error(lambda: read(content, name="val_loss"))


@settings(quick, max_examples=200)
@given(
    st.dictionaries(
        st.sampled_from(NAMES),
        st.lists(st.floats() | st.floats(0, 1) | st.integers(0, 9) | st.none(), max_size=14),
    )
)
def test_any_columns(log):
    assert_result_or_error(lambda: diagnose_log(log))


@quick
@given(
    st.recursive(
        st.none() | st.floats() | st.text(max_size=2),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(
                st.sampled_from([*NAMES, "meta", "iterations", "history", "1"]), inner
            )
        ),
        max_leaves=12,
    )
)
def test_any_json(read, document):
    assert_result_or_error(lambda: read(json.dumps(document)))
