"""A model is judged by its own job, and every remedy keeps that job."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit
from sklearn import linear_model, metrics, model_selection
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import goodfit
from goodfit.analysis.label_noise import label_noise
from goodfit.core.choose_loss import choose_loss
from goodfit.core.predictions import as_block
from goodfit.core.splits import draw_splits
from goodfit.core.validate import study_data
from goodfit.search.rivals import rival_candidates
from goodfit.tables.store import save_model

RNG = np.random.default_rng(0)
X = RNG.normal(size=(6000, 3))
AMOUNT = np.exp(X[:, 0] + 0.3 * RNG.normal(size=6000))
CHANCE = expit(1.3 * X[:, 0] - 3)
RARE = (RNG.random(6000) < CHANCE).astype(int)
FOLDS = model_selection.KFold(3)


def diagnose(model, y, rows=400, **options):
    options = {"cv": FOLDS, "n_jobs": 1, "rivals": False} | options
    return goodfit.diagnose(model, X[:rows], y[:rows], **options)


def logged(regressor):
    return TransformedTargetRegressor(regressor, func=np.log, inverse_func=np.exp)


def mean_loss(model, y, predictions):
    data = study_data(model, X, y)[0]
    block = as_block(predictions[None], data)
    return choose_loss(model, data, None).per_row(block, data.rows()).mean()


@pytest.mark.parametrize(
    ("model", "metric", "options"),
    [
        (LGBMRegressor(objective="quantile"), metrics.mean_pinball_loss, {"alpha": 0.9}),
        (linear_model.QuantileRegressor(quantile=0.2), metrics.mean_pinball_loss, {"alpha": 0.2}),
        (LGBMRegressor(objective="mae"), metrics.mean_absolute_error, {}),
        (HistGradientBoostingRegressor(loss="gamma"), metrics.mean_gamma_deviance, {}),
        (linear_model.PoissonRegressor(), metrics.mean_poisson_deviance, {}),
        (LGBMRegressor(objective="tweedie"), metrics.mean_tweedie_deviance, {"power": 1.5}),
        (linear_model.TweedieRegressor(), metrics.mean_squared_error, {}),
        (logged(linear_model.Ridge()), lambda y, p: np.mean(np.log(y / p) ** 2), {}),
    ],
)
def test_the_loss_is_the_models_own(model, metric, options):
    said = np.exp(X[:, 0])
    assert mean_loss(model, AMOUNT, said) == pytest.approx(metric(AMOUNT, said, **options))


def test_other_libraries_spell_their_objectives_their_own_way():
    xgboost, catboost = pytest.importorskip("xgboost"), pytest.importorskip("catboost")
    said = np.exp(X[:, 0])
    for model in (
        xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.8),
        catboost.CatBoostRegressor(loss_function="Quantile:alpha=0.8"),
    ):
        truth = metrics.mean_pinball_loss(AMOUNT, said, alpha=0.8)
        assert mean_loss(model, AMOUNT, said) == pytest.approx(truth)


@pytest.mark.parametrize(
    "model",
    [linear_model.LogisticRegression(class_weight={1: 7}), LGBMClassifier(scale_pos_weight=7)],
)
def test_class_weights_weigh_the_loss(model):
    truth = metrics.brier_score_loss(RARE, CHANCE, sample_weight=1 + 6 * RARE)
    assert mean_loss(model, RARE, np.c_[1 - CHANCE, CHANCE]) == pytest.approx(truth)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "y", "keeps"),
    [
        (LGBMRegressor(objective="quantile"), AMOUNT, lambda said: np.mean(said > AMOUNT) > 0.7),
        (linear_model.PoissonRegressor(), AMOUNT.round(), lambda said: said.min() > 0),
        (LGBMClassifier(is_unbalance=True), RARE, lambda said: said[RARE == 1].mean() > 0.05),
    ],
)
def test_every_rival_keeps_the_objective(model, y, keeps):
    sample = study_data(model, X[:400], y[:400])[0].rows()
    rivals = {each.group: each for each in rival_candidates(model, sample, "r2")}
    assert len(rivals) > 2
    for name, rival in rivals.items():
        assert keeps(rival.estimator.fit(X[:400], y[:400]).predict(X)), name


@pytest.mark.parametrize("wrap", [logged, goodfit.LogTarget])
def test_paths_serve_a_model_behind_a_transformed_target(wrap):
    model = wrap(make_pipeline(StandardScaler(), linear_model.Ridge()))
    name, alphas, scoring = "regressor__ridge__alpha", [0.1, 30, 900], "neg_mean_absolute_error"
    options = {"param_name": name, "param_range": alphas, "scoring": scoring, "cv": 3}
    np.testing.assert_allclose(
        goodfit.validation_curve(model, X[:200], AMOUNT[:200], **options),
        model_selection.validation_curve(model, X[:200], AMOUNT[:200], **options),
    )
    assert goodfit.sweep(model, X[:200], AMOUNT[:200], {name: alphas}, n_jobs=1).used_path


def test_a_skewed_target_gets_a_logarithm_that_keeps_the_mean():
    report = diagnose(linear_model.Ridge(), AMOUNT)
    assert "logarithm" in report.fix.description
    assert report.best_estimator.predict(X).mean() == pytest.approx(AMOUNT.mean(), rel=0.04)


def test_f1_gets_a_threshold_and_is_shown_as_a_score():
    report = diagnose(linear_model.LogisticRegression(), RARE, 1500, scoring="f1")
    fresh = metrics.f1_score(RARE[1500:], report.best_estimator.predict(X[1500:]))
    assert fresh > 0.3
    assert report.best_error.low < 1 - fresh < report.best_error.high
    assert report.measures["best"]["recall"] > 2 * report.measures["new"]["recall"]
    assert report.measures["baseline"]["recall"] == 0
    assert "1 - " not in str(report)


def test_overconfidence_is_found_and_calibrated():
    copies, y = np.repeat(X[:600, :1], 12, axis=1), (X[:600, 0] + 2 * X[:600, 1] > 0).astype(int)
    report = goodfit.diagnose(GaussianNB(), copies, y, cv=3, rivals=False, n_jobs=1)
    assert report.has("miscalibrated")
    assert not diagnose(linear_model.LogisticRegression(), RARE, 1500).has("miscalibrated")


def test_a_rare_class_and_a_long_tail_are_no_label_noise():
    rows = np.arange(len(X))
    data = study_data(GaussianNB(), X, RARE)[0]
    found = label_noise(data, rows, np.c_[1 - CHANCE, CHANCE], rows)
    assert not (found and RARE[list(found.rows)].any())
    data = study_data(linear_model.Ridge(), X, np.exp(1.2 * X[:, 1]))[0]
    assert label_noise(data, rows, np.full(len(X), 2.0), rows) is None


def panel():
    shop, month = np.divmod(np.arange(600), 40)
    sales = np.random.default_rng(0).normal(size=(15, 40)).cumsum(axis=1).ravel() + 5 * shop
    return pd.DataFrame({"shop": shop % 4, "id": shop, "month": month}), sales


def test_a_panel_is_compared_with_its_last_known_values():
    table, sales = panel()
    options = {"time": "month", "groups": table.pop("id"), "rivals": False, "n_jobs": 1}
    assert goodfit.diagnose(linear_model.Ridge(), table, sales, **options).has("naive_baseline")


@pytest.mark.parametrize(("dates", "gap"), [(False, 3), (True, 3), (True, "21D"), (False, "3")])
def test_a_gap_keeps_recent_rows_out_of_training(dates, gap):

    table, sales = panel()
    week = table.month.to_numpy()
    time = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * week, "D") if dates else week
    data = study_data(linear_model.Ridge(), table, sales, "id", time, gap=gap)[0]
    for cv in (4, model_selection.TimeSeriesSplit(3)):
        for train, test in draw_splits(data, cv, 0):
            assert week[test].min() - week[train].max() == 4


def test_learnt_codes_never_see_their_own_rows_target():
    rng = np.random.default_rng(0)
    words = rng.integers(900, size=(400, 6))
    prose = [" ".join(f"w{word}" for word in row) for row in words]
    table = pd.DataFrame({"prose": prose, "town": words[:, 0].astype(str)})
    noise, encoder = rng.normal(size=400), goodfit.TableEncoder()
    features = encoder.fit_transform(table, noise)
    assert features.shape[1] == len(encoder.get_feature_names_out())
    assert all(abs(np.corrcoef(column, noise)[0, 1]) < 0.2 for column in features.T[-3:])
    assert np.corrcoef(encoder.transform(table)[:, -1], noise)[0, 1] > 0.5


@pytest.mark.parametrize("sparse", [False, True])
def test_rare_words_carry_their_meaning(sparse):
    rng = np.random.default_rng(0)
    liked = rng.integers(2, size=1200)
    words = np.c_[
        rng.integers(120, size=(1200, 8)),
        500 + 200 * liked[:, None] + rng.integers(200, size=(1200, 2)),
    ]
    table = pd.DataFrame({"prose": [" ".join(f"{word * 7919:x}" for word in row) for row in words]})
    model = make_pipeline(goodfit.TableEncoder(sparse), linear_model.LogisticRegression())
    assert model.fit(table[:900], liked[:900]).score(table[900:], liked[900:]) > 0.85


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("final", "sparse", "y"),
    [
        (linear_model.Ridge(), False, AMOUNT),
        (linear_model.PoissonRegressor(), True, AMOUNT),
        (linear_model.LogisticRegression(class_weight={1: 3}), False, RARE),
    ],
)
def test_every_rival_can_be_saved(final, sparse, y, tmp_path):
    words = np.random.default_rng(0).integers(60, size=(150, 4))
    prose = [" ".join(f"w{word}" for word in row) for row in words]
    table = pd.DataFrame({"x": X[:150, 0], "prose": prose, "town": [f"t{w}" for w in words[:, 0]]})
    model = make_pipeline(goodfit.TableEncoder(sparse), final)
    sample = study_data(model, table, y[:150])[0].rows()
    for rival in {each.label: each for each in reversed(rival_candidates(model, sample))}.values():
        fitted = rival.estimator.fit(table, y[:150])
        save_model(fitted, tmp_path / "model.skops", table, target="y")
        loaded = goodfit.load_model(tmp_path / "model.skops").estimator
        np.testing.assert_allclose(loaded.predict(table), fitted.predict(table))
