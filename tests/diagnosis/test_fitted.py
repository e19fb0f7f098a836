"""Models that are judged as they are."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    RandomForestRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import brier_score_loss, f1_score, mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import goodfit
from goodfit import Adjusted, InputError
from goodfit.search.fitted import search

RNG = np.random.default_rng(0)
X = RNG.normal(size=(4000, 4))
LINE = X[:, 0] + RNG.normal(size=4000)
CURVE = X[:, 0] ** 2 + X[:, 1] + 0.5 * RNG.normal(size=4000)
CLASSES = (RNG.random(4000) < expit(2 * X[:, 0])).astype(int)
TRAIN, HELD, FRESH = slice(300), slice(300, 1000), slice(1000, None)


def diagnose(model, y, X=X, **options):
    sides = {"train": (X[TRAIN], y[TRAIN]), "held_out": (X[HELD], y[HELD])}
    return goodfit.diagnose_fitted(model, **sides, n_jobs=1, **options)


def fitted(model, y):
    return model.fit(X[TRAIN], y[TRAIN])


def fresh_error(model, y):
    return mean_squared_error(y[FRESH], model.predict(X[FRESH]))


@pytest.mark.parametrize(
    ("model", "y", "verdict"),
    [
        (DecisionTreeRegressor(random_state=0), LINE, "overfit"),
        (KNeighborsRegressor(1), LINE, "overfit"),
        (Ridge(1000), LINE, "underfit"),
        (Ridge(), CURVE, "underfit"),
        (Ridge(), LINE, "good"),
    ],
)
def test_the_verdict_and_the_errors_hold_on_fresh_rows(model, y, verdict):
    before = pickle.dumps(fitted(model, y).predict(X))
    report = diagnose(model, y)
    assert report.verdict == verdict
    assert report.error.value == pytest.approx(mean_squared_error(y[HELD], model.predict(X[HELD])))
    assert fresh_error(report.best_estimator, y) == pytest.approx(report.best_error.value, rel=0.15)
    assert pickle.dumps(model.predict(X)) == before
    assert ("Advice that was not tried" in str(report)) == (verdict != "good")


def test_the_code_of_every_remedy_builds_it():
    tree = fitted(DecisionTreeRegressor(random_state=0), CURVE)
    report = diagnose(tree, CURVE)
    assert len(report.remedies) > 6
    for remedy in report.remedies:
        names = {"model": tree, "X_train": X[TRAIN], "y_train": CURVE[TRAIN]}
        exec(remedy.code, names)
        error = mean_squared_error(CURVE[HELD], names["model"].predict(X[HELD]))
        assert error / report.error.value == pytest.approx(1 - remedy.gain.value, rel=0.1)


def test_without_rivals_good_is_not_earned():
    report = diagnose(fitted(Ridge(), LINE), LINE, rivals=False)
    assert (report.verdict, report.leaning) == ("inconclusive", "good")
    assert "other kinds of model" in report.skipped


@pytest.mark.parametrize(
    ("model", "cut", "value"),
    [
        (GradientBoostingRegressor(n_estimators=30, random_state=0), "n_estimators", 7),
        (HistGradientBoostingClassifier(max_iter=20), "max_iter", 7),
        (DecisionTreeRegressor(max_depth=4, random_state=0), "max_depth", 2),
        (DecisionTreeClassifier(random_state=0), "min_samples_split", 100),
        (RandomForestRegressor(5, max_depth=3, random_state=0), "max_depth", 1),
        (KNeighborsRegressor(1), "n_neighbors", 9),
    ],
)
def test_a_cut_is_the_model_that_a_refit_gives(model, cut, value):
    classes = [0, 1] if hasattr(model, "predict_proba") else None
    y, name = CLASSES if classes else LINE, "rounds" if value == 7 else cut
    whole = fitted(make_pipeline(StandardScaler(), model), y)
    found = Adjusted(whole, classes=classes, **{name: value}).outputs(X[HELD])
    refit = fitted(make_pipeline(StandardScaler(), model.set_params(**{cut: value})), y)
    np.testing.assert_allclose(found, (refit.predict_proba if classes else refit.predict)(X[HELD]))


def booster(library):
    module, inputs, y = pytest.importorskip(library.split()[0]), X[TRAIN], CLASSES[TRAIN]
    if library == "lightgbm":
        return module.LGBMClassifier(n_estimators=200, verbose=-1, n_jobs=1).fit(inputs, y)
    if library == "lightgbm native":
        settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
        return module.train(settings, module.Dataset(inputs, y), 200)
    if library == "xgboost":
        return module.XGBClassifier(n_estimators=100, n_jobs=1).fit(inputs, y)
    if library == "xgboost native":
        settings = {"objective": "binary:logistic", "nthread": 1}
        return module.train(settings, module.DMatrix(inputs, y), 100)
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    if library == "catboost native":
        settings = {"loss_function": "Logloss", "iterations": 100, "learning_rate": 0.5}
        return module.CatBoost(settings | quiet).fit(inputs, y)
    return module.CatBoostClassifier(100, 0.5, **quiet).fit(inputs, y)


@pytest.mark.parametrize(
    "library",
    ["lightgbm", "lightgbm native", "xgboost", "xgboost native", "catboost", "catboost native"],
)
def test_a_booster_is_read_at_fewer_rounds(library):
    report = diagnose(booster(library), CLASSES, rivals=False)
    rounds = next(each for each in report.remedies if each.description.startswith("rounds="))
    error = brier_score_loss(CLASSES[FRESH], rounds.estimator.predict_proba(X[FRESH])[:, 1])
    assert report.verdict == "overfit"
    assert error < 0.92 * report.error.value


def test_statsmodels():
    api = pytest.importorskip("statsmodels.formula.api")
    frame = pd.DataFrame(X, columns=list("abcd"))
    line = api.ols("y ~ a + b", frame[TRAIN].assign(y=CURVE[TRAIN])).fit()
    logit = api.logit("y ~ a", frame[TRAIN].assign(y=CLASSES[TRAIN])).fit(disp=0)
    assert diagnose(line, CURVE, frame, rivals=False).verdict == "underfit"
    assert diagnose(logit, CLASSES, frame).verdict == "good"


def test_a_torch_module_on_images_gives_logits_and_is_left_in_training_mode():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    nn, images = (
        torch.nn,
        torch.tensor(np.c_[X, np.random.default_rng(1).normal(size=(4000, 32))])
        .float()
        .view(-1, 6, 6),
    )
    net = nn.Sequential(
        nn.Flatten(), nn.Linear(36, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Linear(32, 2)
    )
    optimiser = torch.optim.Adam(net.parameters(), 0.03)
    for _ in range(60):
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(images[TRAIN]), torch.tensor(CLASSES[TRAIN])).backward()
        optimiser.step()
    before = {name: value.clone() for name, value in net.state_dict().items()}
    report = diagnose(net, torch.tensor(CLASSES), images)
    assert (report.verdict, report.has("miscalibrated")) == ("overfit", True)
    assert "other kinds of model" in report.skipped
    assert net.training
    assert all(value.equal(before[name]) for name, value in net.state_dict().items())
    assert report.best_estimator.predict_proba(images[:3]).shape == (3, 2)


def test_keras(capsys, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    keras = pytest.importorskip("keras")
    net = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
    net.set_weights([np.array([[0.3], [0], [0], [0]]), np.zeros(1)])
    report = diagnose(net, LINE, rivals=False)
    assert report.verdict == "underfit"
    assert fresh_error(report.best_estimator, LINE) < 1.1
    assert not capsys.readouterr().out


def test_texts_that_only_the_model_understands():
    texts = [f"{value:.3f} of something" for value in X[:, 0]]
    report = diagnose(lambda rows: [3 * float(each.split()[0]) for each in rows], LINE, texts)
    assert report.best_estimator.slope == pytest.approx(1 / 3, abs=0.07)
    assert not report.segments
    assert "traps in the data" in report.not_checked


@pytest.mark.parametrize("container", ["polars", "sparse", "lists"])
def test_other_containers_give_the_same_errors(container):
    kinds = {"sparse": sparse.csr_array, "lists": np.ndarray.tolist}
    convert = kinds.get(container) or pytest.importorskip("polars").DataFrame
    inputs = convert(X)
    model = DecisionTreeRegressor(random_state=0).fit(inputs[TRAIN], LINE[TRAIN])
    report, plain = (
        diagnose(model, LINE, inputs),
        diagnose(fitted(DecisionTreeRegressor(random_state=0), LINE), LINE),
    )
    assert report.skipped == plain.skipped
    assert report.best_error.value == pytest.approx(plain.best_error.value, rel=0.01)


def test_a_threshold_is_tried_for_a_metric_of_labels():
    rare = np.where(
        np.random.default_rng(1).random(4000) < expit(1.5 * X[:, 0] - 3), "sick", "fine"
    )
    model = fitted(LogisticRegression(), rare)
    report = diagnose(model, rare, scoring="f1", rivals=False)
    before, after = (
        f1_score(rare[FRESH], each.predict(X[FRESH]), pos_label="sick")
        for each in (model, report.best_estimator)
    )
    assert report.verdict != "good"
    assert after > before + 0.1


def test_reweighted_classes_are_miscalibrated():
    rare = np.random.default_rng(1).random(4000) < expit(X[:, 0] - 2)
    report = diagnose(fitted(LogisticRegression(class_weight="balanced"), rare), rare, rivals=False)
    assert report.has("miscalibrated")
    assert not report.has("overfit")


def test_a_model_of_labels_is_judged_by_its_error_rate():
    model = fitted(LinearSVC(), CLASSES)
    report = diagnose(model, CLASSES)
    assert report.error.value == pytest.approx(1 - model.score(X[HELD], CLASSES[HELD]))
    with pytest.raises(InputError, match="needs probabilities"):
        diagnose(model, CLASSES, scoring="neg_log_loss")


def test_several_targets():
    y = np.c_[LINE, CURVE]
    report = diagnose(fitted(DecisionTreeRegressor(random_state=0), y), y, rivals=False)
    assert report.verdict == "overfit"
    assert list(report.predictions) == ["model_0", "model_1", "best_0", "best_1"]


def test_a_class_that_training_lacked():
    y = np.where((np.arange(4000) > 300) & (X[:, 1] > 2), 2, CLASSES)
    model = fitted(DecisionTreeClassifier(random_state=0), y)
    report = diagnose(model, y, scoring="accuracy")
    assert report.error.value == pytest.approx(1 - model.score(X[HELD], y[HELD]))


def test_held_out_rows_that_were_trained_on_earn_no_good():
    model = fitted(Ridge(), LINE)
    sides = {"train": (X[TRAIN], LINE[TRAIN]), "held_out": (X[100:700], LINE[100:700])}
    report = goodfit.diagnose_fitted(model, **sides, n_jobs=1)
    assert (report.verdict, report.has("shift")) == ("inconclusive", True)


def test_a_remedy_set_on_a_sample_is_scored_on_every_row(monkeypatch):
    monkeypatch.setattr(search, "MOST_HELD_OUT_ROWS", 150)
    for model, rivals in (
        (Ridge(1000), False),
        (KNeighborsRegressor(1), False),
        (Ridge(1e3), True),
    ):
        report = diagnose(fitted(model, CURVE), CURVE, rivals=rivals)
        same = np.isclose(report.predictions.best, report.best_estimator.predict(X[HELD]))
        assert same.sum() >= 400


def test_the_pickle_holds_no_table():
    wide = np.random.default_rng(1).normal(size=(1000, 200))
    report = diagnose(Ridge(3000).fit(wide[TRAIN], wide[TRAIN, 0]), wide[:, 0], wide, rivals=False)
    assert len(pickle.dumps(report)) < wide.nbytes / 4
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_a_step_that_overwrites_its_input_leaves_the_table_alone():
    model, table = make_pipeline(StandardScaler(copy=False), DecisionTreeRegressor()), 5 + X
    model.fit(table[TRAIN].copy(), LINE[TRAIN])
    diagnose(model, LINE, table, rivals=False)
    np.testing.assert_array_equal(table, 5 + X)


def test_a_frozen_estimator_is_sent_here():
    frozen = FrozenEstimator(fitted(DecisionTreeRegressor(), LINE))
    with pytest.raises(InputError, match="diagnose_fitted"):
        goodfit.diagnose(frozen, X, LINE)
    assert diagnose(frozen, LINE, rivals=False).verdict == "overfit"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Ridge(), "cannot predict the training rows: NotFittedError"),
        (Ridge, "no fitted model"),
        ("model.pkl", "no fitted model"),
        (lambda rows: rows[:5, 0], "300 training targets and 5 predictions"),
        (lambda rows: np.full(len(rows), np.nan), "prediction is missing"),
    ],
)
def test_what_is_no_model(model, message):
    with pytest.raises(InputError, match=message):
        diagnose(model, LINE)
