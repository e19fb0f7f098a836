import threading
import warnings
from unittest import mock

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_regression
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, ParameterGrid, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVR
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_info

from goodfit.core.choose_loss import choose_loss
from goodfit.core.validate import study_data
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.run import Grid
from goodfit.engine.sweep import Status
from goodfit.stats.validation import Validation

X, y = make_regression(60, 5, noise=10, random_state=0)


def measure(model, grid, n_jobs=1, **per_row):
    data = study_data(model, X, y, **per_row)[0]
    with Evaluator(
        Validation.drawn(data, choose_loss(model, data, None), 3, 0), n_jobs
    ) as evaluator:
        evaluator.workers.eager = True
        sweep = evaluator.measure([Grid(model, list(ParameterGrid(grid)))])
    return sweep, sweep.splits


def test_early_steps_are_fitted_once_per_split_and_setting_of_their_own():
    model = make_pipeline(PCA(), LinearSVR(random_state=0))
    grid = {"pca__n_components": [2, 4], "linearsvr__C": [0.1, 1, 10]}
    with mock.patch.object(
        PCA, "fit_transform", autospec=True, side_effect=PCA.fit_transform
    ) as fit:
        sweep, splits = measure(model, grid)
    assert fit.call_count == 2 * len(splits)
    for place, setting in enumerate(ParameterGrid(grid)):
        theirs = cross_val_score(
            model.set_params(**setting), X, y, cv=list(splits), scoring="neg_mean_squared_error"
        )
        np.testing.assert_allclose([each["loss"][place].mean() for each in sweep.outputs], -theirs)


def test_a_failed_fit_is_a_status_and_ends_nothing_else():
    sweep, _ = measure(DecisionTreeRegressor(), {"max_depth": [2, -1, 3]})
    assert sweep.status[:, 0].tolist() == [Status.DONE, Status.FAILED, Status.DONE]
    assert "max_depth" in sweep.first_error(1)


class Locked(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)

    def __getstate__(self):
        return {"lock": threading.Lock()}


def test_a_model_that_cannot_be_sent_to_a_worker_is_fitted_here():
    sweep, _ = measure(Locked(), {}, n_jobs=2)
    assert (sweep.status == Status.DONE).all()


def test_a_search_inside_the_model_keeps_groups_apart():
    groups, seen = np.arange(60) // 5, []
    original = Ridge.fit

    def spy(model, X_part, y_part, **params):
        seen.append(np.bincount(groups[np.isin(y, y_part)]))
        return original(model, X_part, y_part, **params)

    with mock.patch.object(Ridge, "fit", spy):
        measure(
            make_pipeline(PCA(), GridSearchCV(Ridge(), {"alpha": [1]}, cv=3)), {}, groups=groups
        )
    assert len(seen) == 3 * 4
    assert set(np.concatenate(seen)) == {0, 5}


def test_threads_and_warnings_are_as_they_were_afterwards():
    before = [pool["num_threads"] for pool in threadpool_info()], list(warnings.filters)
    with one_thread(), captured_warnings() as heard:
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        warnings.warn("one of many", FutureWarning, stacklevel=1)
    assert list(heard) == [FutureWarning]
    assert before == ([pool["num_threads"] for pool in threadpool_info()], warnings.filters)
    with pytest.warns(FutureWarning):
        warnings.warn("heard again", FutureWarning, stacklevel=1)
