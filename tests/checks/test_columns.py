"""IDs and leaks."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder

from goodfit.checks.id_column import id_columns, id_finding
from goodfit.cli.advice import for_command

ROWS = 500


@pytest.fixture
def patients(rng):
    X = pd.DataFrame(rng.normal(size=(ROWS, 4)), columns=list("abcd"))
    return X, (X["a"] + X["b"] + 1.5 * rng.normal(size=ROWS) > 0.5).to_numpy(int)


def test_ids_names_and_row_numbers(as_data, rng):
    ids = {
        "n": np.arange(ROWS),
        "shuffled": rng.permutation(ROWS) + 1,
        "AccountNo": rng.choice(10**9, ROWS, replace=False),
        "who": [f"Smith, Mr. John {each}" for each in range(ROWS)],
    }
    inputs = {
        "income": rng.choice(10**6, ROWS, replace=False),
        "weight": np.sort(rng.random(ROWS)),
        "day": np.arange(ROWS),
        "when": pd.date_range("2020", periods=ROWS),
        "patient_id": np.arange(ROWS) // 3,
        "review": [f"it was good on visit {each}" for each in range(ROWS)],
    }
    frame, y = pd.DataFrame(ids | inputs), np.sort(rng.random(ROWS))
    assert id_columns(as_data(frame, y)) == list(ids)
    assert id_columns(as_data(pd.concat([frame, frame]), np.r_[y, y])) == list(ids)
    assert id_columns(as_data(frame, y), keep=["n", "who"]) == ["shuffled", "AccountNo"]
    assert id_columns(as_data(frame[["n"]], y)) == []


def test_an_id_in_rows_sorted_by_the_target_is_no_leak(look, patients):
    X, y = patients
    order = np.argsort(y)
    kinds, _ = look(X.iloc[order].assign(row=np.arange(ROWS)), y[order])
    assert {kind: each.columns for kind, each in kinds.items()} == {"id_column": ("row",)}


def test_advice_can_be_pasted_into_a_shell():
    advice = for_command(id_finding(["a b; c", "-n"], left_out=True)).advice
    assert advice.endswith("--keep 'a b; c' --keep=-n")


LEAKS = {
    "label": lambda y, rng: np.where(y, "closed", "open"),
    "imperfect label": lambda y, rng: y ^ (rng.random(ROWS) < 0.04),
    "gaps": lambda y, rng: np.where(y, rng.random(ROWS), np.nan),
    "some gaps": lambda y, rng: np.where(y & (rng.random(ROWS) < 0.6), rng.random(ROWS), np.nan),
    "an amount": lambda y, rng: y * rng.lognormal(size=ROWS),
    "quantity": lambda y, rng: y + 0.1 * rng.normal(size=ROWS),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_of_a_class(look, patients, rng, leak):
    X, y = patients
    kinds, _ = look(X.assign(z=LEAKS[leak](y, rng)), y)
    finding = kinds["target_leak"]
    assert finding.columns == ("z",)
    assert finding.serious
    assert finding.figures["auc_with"] > finding.figures["auc_without"] + 0.05
    assert "--drop z" in for_command(finding).advice


def test_leaks_of_a_quantity_are_named_together(look, patients, rng):
    X, _ = patients
    y = np.exp(0.3 * (X["a"] + X["b"] + rng.normal(size=ROWS))).to_numpy()
    X = X.assign(tax=0.2 * y, fee=y * rng.normal(1, 0.03, ROWS))
    assert set(look(X, y)[0]["target_leak"].columns) == {"tax", "fee"}


def test_a_leak_in_a_wide_sparse_matrix(look, rng):
    y = rng.integers(0, 2, ROWS) * rng.integers(0, 2, ROWS)
    X = sparse.hstack([sparse.random_array((ROWS, 300), density=0.3, rng=rng), y[:, None]])
    assert look(X, y)[0]["target_leak"].columns == ("x300",)


def test_a_column_that_is_kept_or_that_the_model_drops_is_not_reported(look, patients):
    X, y = patients
    X = X.assign(z=y)
    assert not look(X, y, keep=["z"])[0]
    model = make_pipeline(
        make_column_transformer(("passthrough", ["a", "b"])), LogisticRegression()
    )
    assert not look(X.assign(id=np.arange(ROWS)), y, model=model)[0]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_a_column_that_is_dropped_by_its_place(look, patients, container):
    X, y = patients
    X = container(np.c_[X, y])
    for columns, leaks in (([0, 1], False), (slice(0, 4), False), ([0, 4], True)):
        pick = make_column_transformer(("passthrough", columns))
        model = make_pipeline(StandardScaler(with_mean=False), pick, LogisticRegression())
        assert ("target_leak" in look(X, y, model=model)[0]) == leaks


def test_an_unused_leak_does_not_hide_a_used_one(look, patients, rng):
    X, y = patients
    X = X.assign(copy=y, noisy=y ^ (rng.random(ROWS) < 0.04))
    drop = FunctionTransformer(lambda frame: frame.drop(columns="copy"))
    kinds, _ = look(X, y, model=make_pipeline(drop, LogisticRegression()))
    assert kinds["target_leak"].columns == ("noisy",)


@pytest.fixture
def animals(rng):
    """Measures of size that all follow one cause, and that all depend on the animal's build."""
    size, build = rng.normal(size=(2, ROWS))
    X = pd.DataFrame({"length": size + 0.15 * build, "girth": size - 0.5 * build})
    X = X.assign(age=size + rng.normal(size=ROWS)) + 0.03 * rng.normal(size=(ROWS, 3))
    return X, np.exp(0.3 * size + 0.01 * rng.normal(size=ROWS))


def test_a_strong_column_that_depends_on_the_others_is_honest(look, animals):
    assert not look(*animals)[0]


@pytest.mark.parametrize(
    "made", [lambda y: y, lambda y: 3 - 0.2 * y, np.log, lambda y: pd.qcut(y, 6).astype(str)]
)
def test_a_function_of_the_target_is_named_alone_among_strong_columns(look, animals, made):
    X, y = animals
    assert look(X.assign(z=made(y)), y)[0]["target_leak"].columns == ("z",)


def smoothed(y, shop):
    by_shop = pd.Series(y).groupby(shop)
    return (by_shop.transform("sum") + 5 * y.mean()) / (by_shop.transform("size") + 5)


MEANS = {
    "plain": lambda y, shop: pd.Series(y).groupby(shop).transform("mean"),
    "rounded": lambda y, shop: pd.Series(y).groupby(shop).transform("mean").round(3),
    "smoothed": smoothed,
}


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("means", MEANS)
def test_target_means_that_hold_each_rows_own(look, patients, rng, means, classes):
    X, y = patients
    y = y if classes else X["a"].to_numpy() + 2 * rng.normal(size=ROWS)
    X = X.assign(shop=MEANS[means](y, rng.integers(0, 150, ROWS)))
    finding = look(X, y)[0]["target_leak"]
    assert finding.columns == ("shop",)
    assert "means of the target" in finding.message
    assert not look(X, y, keep=["shop"])[0]


def test_target_means_out_of_fold_or_of_large_categories_are_harmless(look, rng):
    X = pd.DataFrame(rng.normal(size=(ROWS, 3)))
    shop, town = rng.integers(0, 100, (ROWS, 1)), rng.integers(0, 5, ROWS)
    y = X[0].to_numpy() + rng.normal(size=100)[shop[:, 0]] + town + rng.normal(size=ROWS)
    X["shop"] = TargetEncoder().fit_transform(shop, y)
    X["town"] = MEANS["plain"](y, town)
    assert "target_leak" not in look(X, y)[0]
