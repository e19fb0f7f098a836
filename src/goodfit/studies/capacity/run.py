"""`capacity`: how much a model can express, by theory and by fitting random labels."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtrit
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)

from goodfit.core.choose_loss import choose_loss, usual_scoring
from goodfit.core.data import Array, Data
from goodfit.core.estimate import Estimate
from goodfit.core.losses import Loss
from goodfit.core.pipelines import constant, final_step, steps_of
from goodfit.core.splits import evenly
from goodfit.core.validate import as_seed, study_data
from goodfit.engine.evaluator import fit_on_all, score_fitted
from goodfit.engine.fit_context import captured_warnings
from goodfit.families.base import Size
from goodfit.families.registry import family_of
from goodfit.studies.capacity.result import Capacity
from goodfit.studies.effort import is_quick

MOST_ROWS_SCORED = 20_000
# After these steps, what a linear model can express is the same whatever rows it is given.
FIXED_STEPS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, PolynomialFeatures)


def capacity(model: Any, X: Any, y: Any, *, random_state: Any = 0) -> Capacity:
    """Count what `model` can express on these rows, and see how well it fits shuffled labels.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. It is never changed.
    X, y : array-like
        The inputs and the target, as `diagnose` takes them.
    random_state : int, default=0
        Seeds the shuffles, and any random state that the model leaves to chance.

    Returns
    -------
    Capacity
        The parameters, degrees of freedom and VC dimension, and the fit to shuffled labels.

    See Also
    --------
    diagnose : Whether that capacity does any harm.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> capacity(LinearRegression(), *load_diabetes(return_X_y=True)).parameters
    11
    """
    data, _ = study_data(model, X, y)
    seed, loss = as_seed(random_state), choose_loss(model, data, usual_scoring(model, data))
    scored = evenly(np.arange(len(data)), MOST_ROWS_SCORED)
    fitted = fit_on_all(model, data, seed)[0]
    real, _ = _explained(fitted, data, loss, scored)
    shares, freedoms, rng = [], [], np.random.default_rng([seed, *b"shuffled labels"])
    for _ in range(10 if is_quick(data, model) else 3):
        order = rng.permutation(len(data))
        shuffled = replace(data, y=data.y[order], target=data.target[order])
        share, predicted = _explained(fit_on_all(model, shuffled, seed)[0], shuffled, loss, scored)
        shares.append(share)
        freedoms.append(_freedom(shuffled, scored, predicted))
    reach = stdtrit(len(shares) - 1, 0.975) * np.std(shares, ddof=1) / np.sqrt(len(shares))
    ends = np.minimum(np.mean(shares) + np.array([0, -reach, reach]), 1)

    size = _size(fitted, data)
    # Theory speaks of the last step, and an earlier one that learns has a capacity of its own.
    whole = all(type(step) in FIXED_STEPS for _, step in steps_of(model)[:-1])
    exact = size.degrees_of_freedom if whole else None
    dimension = size.vc_dimension if whole else None
    bound = None
    if dimension is not None and data.classes is not None and len(data.classes) == 2:
        with captured_warnings():
            wrong = float(np.mean(fitted.predict(data.rows().X) != data.y))
        bound = vc_bound(wrong, dimension, len(data))
    return Capacity(
        type(final_step(model)).__name__,
        len(data),
        loss.name,
        None if size.parameters is None else int(size.parameters),
        max(float(np.mean(freedoms)), 0) if exact is None else float(exact),
        exact is None,
        None if dimension is None else float(dimension),
        bound,
        Estimate(*ends.tolist()),
        real,
    )


def vc_bound(train_error: float, dimension: float, rows: int) -> float:
    """An error rate that new rows stay under with 95% confidence, by Vapnik's inequality."""
    if dimension >= rows:
        return 1.0
    complexity = dimension * (np.log(2 * rows / dimension) + 1) + np.log(4 / 0.05)
    return float(min(train_error + np.sqrt(complexity / rows), 1))


def _explained(fitted: Any, data: Data, loss: Loss, index: Array) -> tuple[float, Array]:
    """The share of a constant's loss that `fitted` removes on its own rows, and its predictions."""
    losses, predicted = score_fitted(fitted, data, loss, index)
    baseline = score_fitted(fit_on_all(constant(data), data, 0)[0], data, loss, index)[0].means[0]
    return float(1 - losses.means[0] / (baseline or 1)), predicted


def _freedom(data: Data, index: Array, predicted: Array) -> float:
    """How closely predictions follow their own rows' labels: the summed covariance, in variances.

    For a linear smoother it estimates the trace of the hat matrix.
    """
    labels = data.target[index].reshape(len(index), -1)
    outputs = labels.shape[1]
    if data.classes is not None:
        labels, outputs = labels == np.arange(len(data.classes)), len(data.classes) - 1
    centred = labels - labels.mean(axis=0)
    following = (predicted.reshape(centred.shape) * centred).sum() / ((centred**2).sum() or 1)
    # Shuffling leaves the mean of the labels as it is, and fitting that mean takes one more.
    return float(outputs * (1 + following * (len(data) - 1)))


def _size(fitted: Any, data: Data) -> Size:
    *early, last = [step for _, step in steps_of(fitted)]
    count = family_of(last).size
    if count is None:
        return Size()
    rows = data.rows()
    with captured_warnings():
        for step in early:
            if hasattr(step, "transform"):  # a resampler acts only while it is fitted
                rows = rows.through(step.transform(rows.fresh_X()))
        return count(last, rows)
