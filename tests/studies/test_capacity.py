import json

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier

import goodfit

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 40))
Y = X[:, 0] + RNG.normal(size=400)
LABELS = np.where(Y > 0, "up", "down")


def test_least_squares_fits_a_share_of_noise_for_each_weight():
    found = goodfit.capacity(LinearRegression(), X, Y)
    assert (found.parameters, found.degrees_of_freedom, found.vc_dimension) == (41, 41, 41)
    assert found.random_fit.low < 40 / 399 < found.random_fit.high
    assert found.real_fit == pytest.approx(LinearRegression().fit(X, Y).score(X, Y))


def test_derived_features_are_counted():
    model = make_pipeline(PolynomialFeatures(3, include_bias=False), LinearRegression())
    assert goodfit.capacity(model, X[:, :2], Y).degrees_of_freedom == 10


@pytest.mark.parametrize(
    ("model", "y", "freedom"),
    [
        (Ridge(400), Y, 1 + np.sum(1 / (1 + 400 / np.linalg.svd(X - X.mean(axis=0))[1] ** 2))),
        (KNeighborsClassifier(4), LABELS, 100),
    ],
)
def test_measured_degrees_of_freedom_agree_with_the_formula(model, y, freedom):
    known = goodfit.capacity(model, X, y)
    measured = goodfit.capacity(make_pipeline(FunctionTransformer(), model), X, y)
    assert (known.freedom_is_measured, measured.freedom_is_measured) == (False, True)
    assert known.degrees_of_freedom == pytest.approx(freedom)
    assert measured.degrees_of_freedom == pytest.approx(freedom, rel=0.15)


def test_a_full_tree_memorises_anything():
    found = goodfit.capacity(DecisionTreeClassifier(), X[:, :2], LABELS)
    assert found.random_fit.value == 1
    assert found.degrees_of_freedom == pytest.approx(400)
    assert "can memorise these 400 rows" in str(found)


def test_the_vc_bound_for_a_line_in_the_plane():
    model = LogisticRegression()
    found = goodfit.capacity(model, X[:, :2], LABELS)
    wrong = 1 - model.fit(X[:, :2], LABELS).score(X[:, :2], LABELS)
    assert found.vc_dimension == 3
    assert found.vc_bound == pytest.approx(wrong + 0.2457, abs=1e-4)


def test_no_bound_is_claimed_after_a_step_that_chooses_by_the_labels():
    found = goodfit.capacity(make_pipeline(SelectKBest(k=2), LogisticRegression()), X, LABELS)
    assert (found.parameters, found.vc_dimension, found.vc_bound) == (3, None, None)
    assert found.degrees_of_freedom > 6


def test_an_infinite_dimension_prints_and_saves():
    found = goodfit.capacity(KNeighborsClassifier(1), X[:50], LABELS[:50])
    assert found.vc_bound == 1
    assert "infinite" in str(found)
    assert json.loads(found.to_json())["random_fit"]["value"] == 1
    assert found.plot().get_title().startswith("KNeighborsClassifier can")
