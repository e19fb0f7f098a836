"""Segments, memorised columns and the held-out predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import goodfit
from goodfit.analysis.conditions import Conditions
from goodfit.analysis.segments import weak_rules
from goodfit.tables.store import check_savable

RNG = np.random.default_rng(0)
ROWS = 1500
TABLE = pd.DataFrame(
    {
        "age": RNG.uniform(18, 80, ROWS),
        "size": RNG.normal(size=ROWS),
        "city": RNG.choice(["Bern", "Oslo", "Rome"], ROWS),
        "income": np.where(RNG.random(ROWS) < 0.2, np.nan, RNG.lognormal(10, 1, ROWS)),
        "joined": pd.Timestamp("2020") + pd.to_timedelta(RNG.integers(0, 1000, ROWS), "D"),
    }
)
NOISE = RNG.normal(size=ROWS)
ENCODED = make_pipeline(goodfit.TableEncoder(), Ridge())


def diagnose(model, X, y, **options):
    return goodfit.diagnose(model, X, y, **{"cv": 3, "rivals": False, "n_jobs": 1} | options)


@pytest.mark.parametrize(
    ("weak", "words"),
    [
        ((TABLE.city == "Oslo") & (TABLE.age > 50), ["city is Oslo", "age > "]),
        (TABLE.income.isna(), ["income is missing"]),
        (TABLE.joined > "2022-03-01", ["joined > 2022-0"]),
    ],
)
def test_a_planted_segment_is_named_and_measured(weak, words):
    y = TABLE["size"] + np.where(weak, 3, 1) * NOISE
    report = diagnose(ENCODED, TABLE, y)
    (segment,) = report.segments
    assert all(each in segment.description for each in words)
    assert len(segment.columns) == len(words)
    assert weak[list(segment.rows)].mean() > 0.85
    assert segment.error.low < 9 < segment.error.high
    assert segment.ratio == pytest.approx(9, rel=0.4)
    assert segment.description in str(report)
    assert json.loads(report.to_json())["segments"][0]["columns"] == list(segment.columns)


def test_a_segment_says_whether_the_model_memorises_or_a_rival_does_better():
    X, old = TABLE[["age", "size"]][:600], TABLE.age[:600] > 65
    noisy = diagnose(KNeighborsRegressor(1), X, np.where(old, 4, 1) * NOISE[:600]).segments[0]
    assert "memorises" in noisy.explanation
    y = np.where(old, 4 * X["size"], 0) + NOISE[:600]
    missed = diagnose(Ridge(), X, y, rivals=True).segments[0]
    assert missed.rival_error < missed.error.value / 2
    assert "less error" in missed.explanation


def test_even_errors_seldom_give_a_segment_even_if_subjects_repeat():
    found = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        units = np.arange(900) // (1 if seed % 2 else 15)
        cells, losses = rng.normal(size=(900, 6))[units], rng.standard_t(4, 900)[units] ** 2
        found += bool(weak_rules(cells, [False] * 6, losses, np.ones(900), units, rng))
    assert found <= 2


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from([np.nan, 0, 1, 2.5]) | st.floats(-1e9, 1e9), min_size=1), st.booleans()
)
def test_the_sums_are_those_of_the_rows_that_meet_each_condition(values, unordered):
    cells = np.array(values, float)[:, None]
    conditions, weights = Conditions(cells, [unordered]), np.arange(len(cells), dtype=float)
    wanted = [weights[each.holds(cells)].sum() for each in conditions.all]
    np.testing.assert_allclose(conditions.sums(weights[:, None])[:, 0], wanted)


def agents():
    X = TABLE[["size"]][:900].assign(
        agent=np.random.default_rng(1).integers(0, 300, 900).astype(str)
    )
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    picks = make_column_transformer((encoder, ["agent"]), remainder="passthrough")
    return make_pipeline(picks, Ridge(0.1)), X, X["size"] + NOISE[:900]


def test_a_memorised_column_is_left_out_of_a_model_that_picks_it_by_name():
    model, X, y = agents()
    report = diagnose(model, X, y)
    assert [each.columns for each in report.findings if each.kind == "memorised_column"] == [
        ("agent",)
    ]
    remedy = next(each for each in report.remedies if each.description == "'agent' left out")
    names = {"model": model}
    exec(remedy.code, names)
    cured = names["model"].fit(X, y)
    assert remedy.gain > 0.15
    np.testing.assert_allclose(cured.predict(X), cured.predict(X.assign(agent="7")))
    check_savable(cured)


def test_a_fitted_model_gets_the_column_named_and_the_advice_marked():
    model, X, y = agents()
    sides = {"train": (X[:500], y[:500]), "held_out": (X[500:], y[500:])}
    report = goodfit.diagnose_fitted(model.fit(*sides["train"]), **sides, rivals=False)
    (finding,) = (each for each in report.findings if each.kind == "memorised_column")
    assert finding.columns == ("agent",)
    assert "not tried" in finding.advice


def test_a_column_that_helps_on_new_rows_is_not_named():
    model, X, y = agents()
    effect = np.random.default_rng(1).normal(size=300)[X.agent.astype(int)]
    assert not diagnose(model, X, y + 2 * effect).has("memorised_column")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_leave_out_keeps_every_type(library):
    frame = TABLE.astype({"city": "category"})
    frame = frame if library == "pandas" else pytest.importorskip("polars").from_pandas(frame)
    names = ["city", "income", "joined"]
    held = goodfit.LeaveOut(names).fit(frame).transform(frame[5:])
    assert list(held.dtypes) == list(frame.dtypes)
    assert [len(held[name].unique()) for name in [*names, "age"]] == [1, 1, 1, ROWS - 5]


def test_the_predictions_are_those_of_cross_validation_by_row_of_X():
    X, y = TABLE[["age", "size"]][:200], np.where(TABLE["size"] + NOISE > 0, "yes", "no")[:200]
    gappy = np.where(np.arange(200) == 3, None, y)
    report = diagnose(LogisticRegression(), X.set_axis(X.index[::-1]), gappy, cv=KFold(3))
    kept = np.delete(np.arange(200), 3)
    wanted = cross_val_predict(
        LogisticRegression(), X.iloc[kept], y[kept], cv=KFold(3), method="predict_proba"
    )
    table = report.predictions
    assert table.index.tolist() == kept.tolist()
    np.testing.assert_allclose(table.model_proba_yes, wanted[:, 1], atol=1e-3)
    assert (table.model == np.where(table.model_proba_yes > 0.5, "yes", "no")).all()
    table["model"] = "changed"
    assert set(report.predictions.model) == set(report.predictions.best) == {"yes", "no"}
