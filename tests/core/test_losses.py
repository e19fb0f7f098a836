import numpy as np
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer, mean_pinball_loss
from sklearn.svm import LinearSVC

from goodfit.core.choose_loss import choose_loss
from goodfit.core.validate import study_data
from goodfit.engine.evaluator import score_fitted

WEIGHTS = np.random.default_rng(0).uniform(0.1, 2, 80)


def problem(classes):
    if not classes:
        return Ridge(), *make_regression(80, 4, noise=30, random_state=0)
    X, y = make_classification(80, 6, n_informative=4, n_classes=classes, random_state=0)
    return LogisticRegression(), X, y


def error(model, X, y, scoring, weights=None):
    data, _ = study_data(model, X, y, weights=weights)
    return score_fitted(model.fit(X, y), data, choose_loss(model, data, scoring))[0].errors[0]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    ("classes", "name"),
    [
        *((0, name) for name in ("r2", "neg_mean_absolute_error", "neg_root_mean_squared_error")),
        *((0, name) for name in ("neg_median_absolute_error", "explained_variance")),
        *((2, name) for name in ("roc_auc", "f1", "average_precision", "neg_brier_score")),
        *((3, name) for name in ("accuracy", "balanced_accuracy", "neg_log_loss", "roc_auc_ovr")),
        (3, "neg_brier_score"),
    ],
)
def test_a_score_becomes_a_loss(classes, name, weights):
    model, X, y = problem(classes)
    loss = error(model, X, y, name, weights)
    score = get_scorer(name)(model, X, y, sample_weight=weights)
    assert loss == pytest.approx(-score if name.startswith("neg_") else 1 - score)


@pytest.mark.parametrize(
    ("model", "classes", "same"),
    [
        (None, 0, "neg_mean_squared_error"),
        (None, 2, "neg_brier_score"),
        (LinearSVC(), 2, "accuracy"),
    ],
)
def test_default_losses(model, classes, same):
    usual, X, y = problem(classes)
    assert error(model or usual, X, y, None) == error(model or usual, X, y, same)


def test_a_custom_scorer_is_measured_from_its_own_best_value():
    model, X, y = problem(0)
    scorer = make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)
    assert error(model, X, y, scorer) == pytest.approx(-scorer(model, X, y))
    assert error(model, X, y, lambda m, X, y: m.score(X, y)) == pytest.approx(1 - model.score(X, y))
