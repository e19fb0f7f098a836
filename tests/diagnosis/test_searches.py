"""A fitted search."""

import numpy as np
import pytest
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.tree import DecisionTreeClassifier

import goodfit

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 8))
LINE = X[:, 0] + RNG.normal(size=300)
ALPHAS = {"alpha": [0.1, 10, 1000]}


def diagnose(search, X, y, **options):
    return goodfit.diagnose(search, X, y, rivals=False, n_jobs=1, **options)


@pytest.mark.parametrize("cv", [4, ShuffleSplit(1, test_size=0.3, random_state=0)])
def test_luck_on_random_labels_is_taken_back(cv, monkeypatch):
    y, grid = np.arange(80) % 2, {"random_state": range(60)}
    search = GridSearchCV(DecisionTreeClassifier(max_features=1), grid, cv=cv).fit(X[:80], y)
    monkeypatch.setattr(GridSearchCV, "fit", None)  # the search is never run again
    report = diagnose(search, X[:80], y, cv=4)
    assert report.has("tuning_overfit")
    assert report.tuning.best_score == pytest.approx(search.best_score_)
    assert abs(report.tuning.honest_score - 0.5) < 0.08 < search.best_score_ - 0.5
    assert report.error.low < 0.5 < report.error.high


@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(Ridge(), ALPHAS),
        GridSearchCV(Ridge(), ALPHAS, scoring="neg_root_mean_squared_error", refit=False),
        GridSearchCV(Ridge(), ALPHAS, scoring=["r2", "neg_mean_absolute_error"], refit="r2"),
        HalvingGridSearchCV(Ridge(), ALPHAS, random_state=0),
        goodfit.GridSearchCV(Ridge(), ALPHAS, refit="simplest"),
    ],
)
def test_a_sound_search_keeps_its_score(search):
    report = diagnose(search.fit(X, LINE), X, LINE)
    assert (report.model, report.verdict) == ("Ridge", "good")
    assert report.curve.values[report.curve.own] == search.best_params_["alpha"]
    assert not report.has("tuning_overfit")
    assert report.tuning.honest_score == pytest.approx(search.best_score_, abs=0.04)
    assert "Allowing for the choice" in " ".join(str(report).split())


def test_the_metric_and_the_kind_of_split_are_those_of_the_search():
    y = LINE > 0
    search = GridSearchCV(
        LogisticRegression(), {"C": [1]}, scoring="roc_auc", cv=TimeSeriesSplit(3)
    )
    report = diagnose(search.fit(X, y), X, y)
    assert (report.loss, report.method) == ("1 - AUC", "TimeSeriesSplit")
    assert 1 - report.error.value == pytest.approx(search.best_score_, abs=1e-3)
    grouped = search.set_params(cv=GroupKFold(3)).fit(X, y, groups=np.arange(300) % 30)
    with pytest.raises(goodfit.InputError, match="groups"):
        diagnose(grouped, X, y)


def test_the_code_of_a_remedy_does_not_set_parameters_on_the_search():
    search = GridSearchCV(Ridge(), {"alpha": [3e3, 1e4]}).fit(X, LINE)
    names = {"model": search}
    exec(diagnose(search, X, LINE).winner.code, names)
    assert names["model"].fit(X, LINE).score(X, LINE) > 0.4


def test_a_search_that_picked_nothing():
    search = GridSearchCV(Ridge(), ALPHAS, scoring=["r2", "neg_max_error"], refit=False)
    with pytest.raises(goodfit.InputError, match="picked no setting"):
        diagnose(search.fit(X, LINE), X, LINE)
