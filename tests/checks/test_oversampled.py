"""Rows that a sampler made before the split, against imbalanced-learn's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import goodfit

samplers = pytest.importorskip("imblearn.over_sampling")
ROWS = 600
QUICK = {"cv": 3, "rivals": False, "n_jobs": 1}


def draw(rows, columns=6, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, (X[:, 0] + rng.logistic(size=rows) > 2.3).astype(int)


def smote(X, y):
    return samplers.SMOTE(random_state=0).fit_resample(X, y)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("sampler", "columns", "saved"),
    [
        ("SMOTE", 2, np.asarray),
        ("SMOTE", 6, lambda X: X.round(4)),
        ("ADASYN", 6, np.float32),
        ("BorderlineSMOTE", 40, np.asarray),
    ],
)
def test_the_synthetic_rows_are_named(look, rng, sampler, columns, saved, shuffled):
    X, y = getattr(samplers, sampler)(random_state=0).fit_resample(*draw(ROWS, columns))
    order = rng.permutation(len(y)) if shuffled else np.arange(len(y))
    kinds, found = look(saved(X[order]), y[order])
    assert list(kinds) == ["oversampled"]
    named = order[np.array(kinds["oversampled"].rows) - 2]
    assert np.sum(named < ROWS) <= 1
    assert len(named) >= 0.98 * (len(y) - ROWS)
    assert len(found.data) == len(y) - len(named)


def test_rows_that_a_rule_or_a_grid_puts_in_line(look, rng):
    X, y = draw(ROWS, 3)
    assert not look(X.round(1), y)[0]
    X[y == 1, 1:] = X[y == 1, :1]
    assert "oversampled" not in look(X, y)[0]


def test_the_error_is_that_of_real_rows():
    model, (X, y), (X_new, y_new) = KNeighborsClassifier(), draw(ROWS), draw(5_000, seed=1)
    truth = brier_score_loss(y_new, model.fit(X, y).predict_proba(X_new)[:, 1])
    X_train, X_test, y_train, y_test = train_test_split(*smote(X, y), random_state=0)
    for report in (
        goodfit.diagnose(model, *smote(X, y), **QUICK),
        goodfit.diagnose(model, *smote(X, y), test=0.3, **QUICK),
        goodfit.diagnose(model, X_train, y_train, test=(X_test, y_test), **QUICK),
    ):
        assert report.has("oversampled")
        assert report.rows <= ROWS + 5
        assert report.error.value == pytest.approx(truth, abs=0.045)  # some 150 test rows
        assert report.measures["new"]["AUC"] < 0.75 < report.findings[0].figures["auc_with"]


@pytest.mark.parametrize("with_text", [False, True])
def test_the_advised_pipeline_runs_and_clears_the_finding(rng, with_text):
    X, y = draw(ROWS)
    model, made = KNeighborsClassifier(), smote(X, y)
    if with_text:
        X = pd.DataFrame(X).add_prefix("x").assign(town=rng.choice(["a", "b"], ROWS))
        encode = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
        model = make_pipeline(encode, model)
        made = samplers.SMOTENC(["town"], random_state=0).fit_resample(X, y)
    report = goodfit.diagnose(model, *made, **QUICK)
    names = {"model": model}
    exec(report.findings[0].code, names)
    assert report.findings[0].code in str(report)
    again = goodfit.diagnose(names["model"], X, y, **QUICK)
    assert not again.has("oversampled")
    assert again.measures["new"]["AUC"] < 0.75


def test_a_fitted_model_may_oversample_its_training_rows_alone():
    def report(train, held_out):
        model = KNeighborsClassifier().fit(*train)
        return goodfit.diagnose_fitted(model, train=train, held_out=held_out, rivals=False)

    assert not report(smote(*draw(ROWS)), draw(200, seed=1)).has("oversampled")
    X_train, X_test, y_train, y_test = train_test_split(*smote(*draw(ROWS)), random_state=0)
    assert report((X_train, y_train), (X_test, y_test)).has("oversampled")
