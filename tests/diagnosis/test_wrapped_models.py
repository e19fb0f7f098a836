"""A wrapper around a model hides none of its axes."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_moons, make_regression
from sklearn.linear_model import Lasso
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import goodfit

X, y = make_regression(150, 2, noise=60, random_state=0)
MOONS = make_moons(200, noise=0.35, random_state=0)


def on_logs(model):
    return TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)


@pytest.mark.parametrize(
    ("model", "table", "verdict"),
    [
        (on_logs(make_pipeline(StandardScaler(), KNeighborsRegressor(1))), (X, y + 500), "overfit"),
        (make_pipeline(StandardScaler(), on_logs(Lasso(1.0))), (X, y + 500), "underfit"),
        (MultiOutputRegressor(KNeighborsRegressor(1)), (X, np.c_[y, -y]), "overfit"),
        (OneVsRestClassifier(KNeighborsClassifier(1)), MOONS, "overfit"),
        (CalibratedClassifierCV(DecisionTreeClassifier(max_depth=1), cv=2), MOONS, "underfit"),
    ],
)
def test_the_model_inside_is_tuned(model, table, verdict):
    report = goodfit.diagnose(model, *table, cv=4, rivals=False, n_jobs=1)
    assert report.verdict == verdict
    assert model.get_params().keys() >= report.quick_fix.setting.keys()
    assert report.quick_fix.gain > 0.1


def test_a_range_follows_the_transformed_target():
    wrapped = goodfit.sweep(on_logs(Lasso()), X, y + 500, cv=2, n_jobs=1).to_frame()
    plain = goodfit.sweep(Lasso(), X, np.log(y + 500), cv=2, n_jobs=1).to_frame()
    assert list(wrapped["regressor__alpha"][:10]) == list(plain["alpha"][:10])
