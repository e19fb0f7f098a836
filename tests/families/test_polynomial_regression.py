import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

from goodfit import InputError, PolynomialRegression
from goodfit.core.validate import study_data
from goodfit.families.registry import family_of

NIST = ["filip", "longley", "pontius", "norris", *(f"wampler{n}" for n in range(1, 6))]


def digits(found, truth):
    return -np.log10(max(np.abs(found / np.asarray(truth, float) - 1).max(), 1e-15))


def exact_fit(x, y, degree, alpha):
    """The coefficients, by Gaussian elimination in rational numbers."""
    powers = np.array([[Fraction(each) ** k for k in range(degree + 1)] for each in x])
    system = powers.T @ np.column_stack([powers, [Fraction(each) for each in y]])
    for k in range(1, degree + 1):
        system[k, k] += Fraction(alpha)
    for k in range(degree + 1):
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    return system[:, -1], (powers @ system[:, -1]).astype(float)


@pytest.mark.filterwarnings("ignore")
def test_is_a_scikit_learn_estimator():
    check_estimator(PolynomialRegression(degree=2))


@pytest.mark.parametrize("name", NIST)
def test_matches_nist(shared, name):
    folder = shared / "data" / "reference"
    entries = json.loads((folder / "index.json").read_text())
    entry = next(each for each in entries if each["file"] == f"nist_{name}.csv")
    table = pd.read_csv(folder / entry["file"])
    model = PolynomialRegression(entry["degree"] or 1).fit(table.drop(columns="y"), table["y"])
    by_numpy = [n for key, n in entry["verified"]["correct_digits"].items() if "numpy" in key]
    found = digits(np.append(model.intercept_, model.coef_), entry["published"]["coefficients"])
    assert found >= max(by_numpy) - 1
    assert found >= 12 or name != "filip"


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (170, 520), (1990, 2020)])
def test_a_long_table_keeps_ten_digits(low, high):
    """Copies of the rows leave the fit as it is, and make it too long to be refined anyway."""
    rng = np.random.default_rng(0)
    share = rng.random(30)
    x, y = low + (high - low) * share, np.sin(6 * share) + rng.normal(0, 0.1, 30)
    model = PolynomialRegression(7).fit(np.tile(x, 1000)[:, None], np.tile(y, 1000))
    assert digits(np.append(model.intercept_, model.coef_), exact_fit(x, y, 7, 0)[0]) > 10


@pytest.mark.parametrize("alpha", [0, 1e-6, 1, 1e6])
@pytest.mark.parametrize(("low", "high"), [(170, 520), (1990, 2020), (0, 1e-3), (-1e4, 1e4)])
def test_degree_nine_matches_rational_arithmetic(low, high, alpha):
    rng = np.random.default_rng(0)
    share = rng.random(30)
    x, y = low + (high - low) * share, np.sin(6 * share) + rng.normal(0, 0.1, 30)
    coefficients, fitted = exact_fit(x, y, 9, alpha)
    model = PolynomialRegression(9, alpha).fit(x[:, None], y)
    np.testing.assert_allclose(model.predict(x[:, None]), fitted, atol=1e-5 if alpha else 1e-9)
    if not alpha:
        assert digits(np.append(model.intercept_, model.coef_), coefficients) > 10


def test_is_polynomial_features_then_ridge():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(1, 2, (60, 3)), rng.normal(size=(60, 2)), rng.random(60)
    ours = PolynomialRegression(3, alpha=2).fit(X, y, sample_weight=weights)
    theirs = make_pipeline(PolynomialFeatures(3, include_bias=False), Ridge(2))
    theirs.fit(X, y, ridge__sample_weight=weights)
    np.testing.assert_array_equal(ours.powers_, theirs[0].powers_)
    np.testing.assert_allclose(ours.coef_, theirs[1].coef_, atol=1e-10)
    np.testing.assert_allclose(ours.intercept_, theirs[1].intercept_, atol=1e-10)


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize(("degree", "X"), [(0, [[1], [2], [3]]), (3, [[0.1], [0.1], [0.1]])])
def test_predicts_the_mean_when_there_is_nothing_else(degree, X, alpha):
    model = PolynomialRegression(degree, alpha).fit(X, [1, 2, 6])
    assert model.predict([[10]]) == pytest.approx(3)


@pytest.mark.parametrize(("columns", "freedom"), [(np.arange(20.0), 4), (np.arange(20.0) % 2, 2)])
def test_degrees_of_freedom_count_what_the_rows_determine(columns, freedom):
    model = PolynomialRegression()
    data, _ = study_data(model, columns[:, None], np.arange(20.0))
    size = family_of(model).size(model.fit(data.X, data.y), data.rows())
    assert (size.parameters, size.degrees_of_freedom) == (4, pytest.approx(freedom))


@pytest.mark.parametrize(
    ("params", "message"),
    [({"degree": 1.5}, "degree must"), ({"alpha": -1}, "alpha must"), ({"degree": 30}, "limit")],
)
def test_refuses_what_it_cannot_fit(params, message):
    with pytest.raises(InputError, match=message):
        PolynomialRegression(**params).fit(np.eye(5), np.arange(5))
