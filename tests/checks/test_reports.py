"""What the checks do to a report, and to the command's exit status."""

import io
import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import goodfit
from goodfit.checks import target_leak
from tests.cli.conftest import goodfit_command  # noqa: F401

QUICK = {"cv": 3, "rivals": False, "n_jobs": 1}


@pytest.fixture
def loans(rng):
    X = pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))
    return X, (X["a"] + rng.logistic(size=400) > 0).to_numpy(int)


@pytest.fixture
def check(goodfit_command):  # noqa: F811
    def run(table, *arguments):
        table.to_csv("table.csv", index=False)
        options = ("--target", "y", "--model", "logistic", "--jobs", 1)
        return goodfit_command("check", "table.csv", *options, *arguments)

    return run


@pytest.fixture
def broken_leak_check(monkeypatch):
    monkeypatch.delattr(target_leak, "likeness_along")


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, np.asarray, sparse.csr_array])
def test_a_leak_suspends_the_verdict_and_the_code_removes_it(loans, container):
    X, y = loans
    table = container(X.assign(closed=y).astype(float))
    report = goodfit.diagnose(LogisticRegression(C=0.01), table, y, **QUICK)
    (leak,) = report.findings
    assert report.verdict == "inconclusive"
    assert repr(leak.columns[0]) in report.headline
    assert (report.winner, report.fix, report.remedies) == (None, None, [])
    assert report.best_estimator.C == 0.01
    assert str(report).rstrip().endswith(leak.code.splitlines()[-1])
    assert "inconclusive" in report._repr_html_().lower()
    names = {"X": table}
    exec(leak.code, names)
    left = names["X"]
    assert np.array_equal(left.toarray() if sparse.issparse(left) else left, X)


def test_keep_takes_names_and_positions(loans):
    X, y = loans
    X = X.assign(closed=y)
    for table, keep in ((X, "closed"), (X.to_numpy(), [3])):
        report = goodfit.diagnose(DecisionTreeClassifier(), table, y, keep=keep, **QUICK)
        assert not report.has("target_leak")
    with pytest.raises(goodfit.InputError, match="Did you mean 'closed'"):
        goodfit.diagnose(DecisionTreeClassifier(), X, y, keep=["close"])


def test_no_budget_is_too_short_for_the_checks(check, loans):
    X, y = loans
    ended = check(X.assign(closed=y, y=y), "--budget", 1e-6, "--fail-on", "target_leak")
    assert ended.status == 1
    assert "INCONCLUSIVE" in ended.out
    assert ended.out.rstrip().endswith("--drop closed")


@pytest.mark.usefixtures("broken_leak_check")
def test_good_needs_every_check_to_have_run(loans):
    report = goodfit.diagnose(LogisticRegression(), *loans, **QUICK)
    assert (report.verdict, report.leaning) == ("inconclusive", "good")
    assert "The check for target_leak failed" in str(report)


@pytest.mark.usefixtures("broken_leak_check")
def test_fail_on_a_check_that_failed(check, loans):
    X, y = loans
    assert check(X.assign(y=y), "--budget", 0.01, "--fail-on", "target_leak").status == 1
    assert check(X.assign(y=y), "--budget", 0.01, "--fail-on", "duplicates").status == 0


def test_fail_on_a_check_that_lacks_rows(check, loans):
    X, y = loans
    ended = check(X.assign(y=y)[:30], "--budget", 0.01, "--fail-on", "target_leak")
    assert ended.status == 1
    assert ended.out.index("Not checked for a possible leak") < ended.out.index("training rows")


def test_shared_subjects_in_a_test_table_from_standard_input(check, loans, monkeypatch):
    X, y = loans
    table = X.assign(y=y, client=np.arange(400) // 4)
    piped = table[290:].to_csv(index=False).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    arguments = ("--test", "-", "--group", "client", "--json", "--fail-on", "shift")
    ended = check(table[:290], *arguments, "--budget", 0.01)
    assert ended.status == 1
    (shared,) = (each for each in json.loads(ended.out)["findings"] if each["kind"] == "shift")
    assert shared["figures"] == {"rows_of_known_subjects": 2}


def test_a_leak_suspends_the_verdict_on_a_fitted_model(loans):
    X, y = loans
    X = X.assign(closed=y)
    model = LogisticRegression(C=0.01).fit(X[:250], y[:250])
    sides = {"train": (X[:250], y[:250]), "held_out": (X[250:], y[250:])}
    report = goodfit.diagnose_fitted(model, **sides, rivals=False)
    assert (report.verdict, report.winner) == ("inconclusive", None)
    assert "'closed'" in report.headline
    kept = goodfit.diagnose_fitted(model, **sides, rivals=False, keep="closed")
    assert not kept.has("target_leak")
