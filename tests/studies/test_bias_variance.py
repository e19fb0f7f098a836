import json

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import goodfit


def wave(X):
    return np.sin(2 * np.pi * X[:, 0])


def draw(rows, seed=0, columns=2):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, columns))
    return X, wave(X) + 0.5 * rng.normal(size=rows)


def split(model, *arguments, **options):
    return goodfit.bias_variance(model, *arguments, n_jobs=1, **options)


@pytest.mark.parametrize(
    "model", [KNeighborsRegressor(1), DecisionTreeRegressor(max_depth=4), Ridge(0.1)]
)
def test_the_parts_match_fresh_training_sets(model):
    found = split(model, *draw(600))
    points = draw(500, 99)[0]
    fits = np.array([clone(model).fit(*draw(found.rows, s)).predict(points) for s in range(1, 61)])
    variance = fits.var(axis=0, ddof=1).mean()
    rest = ((fits.mean(axis=0) - wave(points)) ** 2).mean() + 0.25
    assert found.rows == 270
    assert found.variance.low <= variance <= found.variance.high < 2.5 * variance
    assert found.bias_and_noise.low <= rest <= found.bias_and_noise.high < 1.4 * rest


def test_other_models_bound_the_noise_of_a_biased_one():
    found = split(LinearRegression(), *draw(400), cv=3)
    assert found.noise_at_most.value < 0.3 < 0.4 < found.bias_and_noise.value
    assert found.noise_at_most.high > 0.25
    assert "is bias" in found.conclusion


def test_along_the_axis_bias_gives_way_to_variance():
    found = split(KNeighborsRegressor(3), *draw(400), {"n_neighbors": [100, 10, 1]})
    frame = found.to_frame()
    assert frame.index.tolist() == [100, 10, 3, 1]
    assert frame["variance"].is_monotonic_increasing
    assert frame.loc[100, "bias_and_noise"] > 1.3 * frame.loc[10, "bias_and_noise"]
    assert frame.loc[3, "variance"] == found.variance.value


@pytest.mark.parametrize(("classes", "scale"), [(2, 0.5), (3, 1.0)])
def test_one_neighbour_on_random_labels_is_half_variance(classes, scale):
    y = np.random.default_rng(0).integers(classes, size=900)
    found = split(KNeighborsClassifier(1), draw(900)[0], y, {"n_neighbors": [1]})
    assert found.disagreement.value == pytest.approx(1 - 1 / classes, abs=0.03)
    assert found.variance.value == pytest.approx(scale * found.disagreement.value)
    assert found.bias_and_noise.value == pytest.approx(scale * (1 - 1 / classes), rel=0.15)


def test_bare_labels_count_as_certain():
    X, y = draw(200)
    found = split(RidgeClassifier(), X, np.digitize(y, [-0.5, 0.5]))
    assert found.loss == "error rate"
    assert found.variance.value == pytest.approx(found.disagreement.value / 2)


def test_losses_that_are_squared_errors_in_other_units():
    X, y = draw(100)
    plain = split(Ridge(), X, y).variance.value
    rooted = split(Ridge(), X, y, scoring="neg_root_mean_squared_error")
    assert rooted.variance.value == pytest.approx(plain)
    assert split(Ridge(), X, y, scoring="r2").variance.value == pytest.approx(plain / y.var())
    assert split(Ridge(), X, np.c_[y, 3 * y]).variance.value == pytest.approx(5 * plain)


def test_copies_of_a_row_stay_in_one_half():
    X, y = draw(150)
    model, grid = KNeighborsRegressor(1), {"n_neighbors": [1]}
    groups = np.arange(150).repeat(4)
    grouped = split(model, X[groups], y[groups], grid, groups=groups)
    assert grouped.variance.value == pytest.approx(split(model, X, y, grid).variance.value, 0.15)


def test_the_best_rival_bounds_the_noise(monkeypatch):
    monkeypatch.setattr("goodfit.studies.bias_variance.run.rivals_loss", lambda *_: 0.26)
    parts = goodfit.bias_variance(LinearRegression(), *draw(100), time=np.arange(100), n_jobs=1)
    assert parts.noise_at_most.value == 0.26


def test_simulated_least_squares_has_its_textbook_parts():
    x = np.linspace(-1, 1, 25)
    found = split(LinearRegression(), x, lambda X: X[:, 0] ** 2, noise=0.4, draws=600)
    design = np.c_[np.ones(25), x]
    hat = design @ np.linalg.pinv(design)
    assert found.noise == pytest.approx(0.16)
    assert found.variance.low <= 0.16 * 2 / 25 <= found.variance.high
    assert found.bias.value == pytest.approx(np.mean((hat @ x**2 - x**2) ** 2), rel=0.01)
    assert found.per_point["variance"].to_numpy() == pytest.approx(0.16 * np.diag(hat), rel=0.2)
    assert found.fits.shape == (600, 25)


def test_simulated_neighbours_average_their_noise():
    found = split(
        KNeighborsRegressor(), lambda rng: rng.random(60), wave, noise=3.0, at=[0.25, 0.75]
    )
    frame = found.to_frame()
    assert frame.loc[[1, 5, 10], "variance"].to_numpy() == pytest.approx([9, 1.8, 0.9], rel=0.2)
    assert frame.loc[5, "error"] == pytest.approx(found.error)
    assert "average fit" in [mark.label for mark in found.fits_chart().marks]


def test_simulated_classes_add_up_to_the_brier_score():
    x = np.linspace(-2, 2, 40)
    found = split(DummyClassifier(), x, expit, draws=300)
    assert found.noise == pytest.approx(np.mean(expit(x) * expit(-x)))
    assert found.bias.value == pytest.approx(expit(x).var(), rel=0.01)
    assert found.variance.value == pytest.approx(found.noise / 40, rel=0.2)


def test_both_kinds_of_result_print_and_save(tmp_path):
    table = split(KNeighborsRegressor(1), *draw(60), cv=2)
    simulated = split(Ridge(), lambda rng: rng.random(20), wave, noise=0.1, draws=10)
    for found in (table, simulated):
        assert found.conclusion in " ".join(str(found).split())
        assert json.loads(found.to_json())["variance"]["value"] == found.variance.value
        found.save(tmp_path / "parts.html")
        assert "<svg" in (tmp_path / "parts.html").read_text()


@pytest.mark.parametrize(
    ("model", "y", "options", "cause"),
    [
        (Ridge(), draw(40)[1], {"scoring": "neg_mean_absolute_error"}, "does not split"),
        (LogisticRegression(), np.arange(40) % 2, {"scoring": "accuracy"}, "does not split"),
        (KNeighborsRegressor(30), draw(40)[1], {}, "half the rows"),
        (Ridge(), draw(40)[1], {"noise": 1}, "belong to a simulation"),
        (Ridge(), draw(40)[1], {"draws": 1}, "draws=1"),
        (Ridge(), draw(40)[1], {"grid": {"alpha": [1], "tol": [1]}}, "one parameter"),
        (Ridge(), wave, {}, "standard deviation"),
        (Ridge(), wave, {"noise": 1, "cv": 3}, "its own rows"),
        (Ridge(), wave, {"noise": 1, "at": [0.5]}, "2 columns"),
        (Ridge(), lambda X: X[:3, 0], {"noise": 1}, "for each row"),
        (LogisticRegression(), wave, {}, "probabilities"),
    ],
)
def test_bad_requests_name_their_cause(model, y, options, cause):
    with pytest.raises(goodfit.InputError, match=cause):
        split(model, draw(40)[0], y, **options)


def test_an_exact_fit_has_no_parts():
    X = draw(60)[0]
    table = split(LinearRegression(), X, X[:, 0], cv=2)
    simulated = split(LinearRegression(), X, lambda X: X[:, 0], noise=0, draws=4)
    assert "no error" in table.conclusion
    assert "no error" in simulated.conclusion
