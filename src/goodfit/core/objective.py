"""What a model was built to do: the objective that it is judged by, and that remedies keep."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.stats import median_abs_deviation
from sklearn import ensemble, linear_model
from sklearn.dummy import DummyClassifier, DummyRegressor

from goodfit.core.boosters import library_of, value_in_force
from goodfit.core.data import Array, Data, columnwise
from goodfit.core.pipelines import (
    configured,
    inner_steps,
    repeatable,
    rescales_target,
    target_transformer,
)

Kind = Literal["mean", "quantile", "huber", "deviance"]
UNEVEN = 1.2  # class weights that differ by a smaller factor say nothing of intent


@dataclass(frozen=True, eq=False)
class Objective:
    kind: Kind = "mean"
    # The quantile, the error at which Huber's loss turns linear, or Tweedie's power.
    level: float = 0.0
    class_weights: Array | None = None  # for each class; their mean over the rows is 1
    rescaler: Any = None  # the user's step that puts the target on another scale
    reason: str = ""  # as it follows "because"; empty for the usual objective

    def constant(self, data: Data) -> Any:
        """The best model that ignores its inputs."""
        if data.classes is not None:
            shares = np.bincount(data.target, data.weights, len(data.classes))
            weighted = shares if self.class_weights is None else shares * self.class_weights
            balanced = weighted.std() < shares.std() * weighted.sum() / shares.sum() / 2
            return (
                DummyClassifier(strategy="uniform", random_state=0)
                if balanced
                else DummyClassifier()
            )
        if self.kind == "quantile":
            return self.on_own_scale(DummyRegressor(strategy="quantile", quantile=self.level))
        return self.on_own_scale(
            DummyRegressor(strategy="median" if self.kind == "huber" else "mean")
        )

    def on_own_scale(self, regressor: Any) -> Any:
        if self.rescaler is None:
            return regressor
        return configured(self.rescaler, {}).set_params(regressor=regressor)


_OF_METRIC = {
    "neg_mean_absolute_error": Objective("quantile", 0.5),
    "neg_median_absolute_error": Objective("quantile", 0.5),
    "neg_mean_poisson_deviance": Objective("deviance", 1),
    "neg_mean_gamma_deviance": Objective("deviance", 2),
}
_MEDIAN = "absolute_error l1 mae mean_absolute_error regression_l1 reg:absoluteerror"
_POWERS = {"poisson": 1, "count:poisson": 1, "gamma": 2, "reg:gamma": 2}
_ROBUST = (linear_model.RANSACRegressor, linear_model.TheilSenRegressor)
_NAMED_BY_CLASS = {
    linear_model.QuantileRegressor: "quantile",
    linear_model.HuberRegressor: "huber",
    linear_model.PoissonRegressor: "poisson",
    linear_model.GammaRegressor: "gamma",
    linear_model.TweedieRegressor: "tweedie",
    **dict.fromkeys(_ROBUST, "mae"),
}


def objective_of(model: Any, data: Data, scoring: Any = None) -> Objective:
    """The model's own. If that is the usual one, the objective that `scoring` asks for."""
    if not hasattr(model, "get_params"):
        return Objective()
    steps = [step for _, step in inner_steps(model)]
    if data.classes is not None:
        return _of_classifier(steps, data)
    target, rescaler = data.target, next(filter(rescales_target, steps), None)
    if rescaler is not None and not getattr(rescaler, "unbiased", False):
        target = columnwise(target_transformer(rescaler, data.rows()).transform, target[None])[0]
    found = _of_regressor(_held_by(steps[-1]), target)
    pairs = zip(target.reshape(len(data), -1).T, data.target.reshape(len(data), -1).T, strict=True)
    if any(np.corrcoef(*pair)[0, 1] ** 2 < 1 - 1e-9 for pair in pairs):  # a scaler bends nothing
        reason = f"{found.reason or 'the model learns'} on a transformed target"
        return replace(found, rescaler=rescaler, reason=reason)
    return found if found.reason or not isinstance(scoring, str) else _OF_METRIC.get(scoring, found)


def _held_by(step: Any) -> Any:
    """The model inside a search or a bag. A calibrator or a threshold undoes class weights."""
    passes_on = (
        hasattr(step, "refit") and hasattr(step, "scoring") and not hasattr(step, "thresholds")
    )
    if passes_on or isinstance(step, ensemble.BaggingClassifier | ensemble.BaggingRegressor):
        inner = getattr(step, "estimator", None)
        return step if inner is None else _held_by(inner_steps(inner)[-1][1])
    return step


def _of_regressor(step: Any, target: Array) -> Objective:
    name, params = _objective_name(step)

    def first(*names: str, default: float) -> float:
        values = (params.get(name) for name in names)
        return float(np.squeeze(next((each for each in values if each is not None), default)))

    if name in _MEDIAN.split():
        return Objective("quantile", 0.5, reason="the model predicts the median")
    if name in ("quantile", "reg:quantileerror"):
        usual = 0.9 if library_of(step) == "lightgbm" else 0.5
        level = first("quantile", "quantile_alpha", "alpha", default=usual)
        return Objective("quantile", level, reason=f"the model predicts the {level:g} quantile")
    if name in ("huber", "reg:pseudohubererror"):
        # scikit-learn's bend depends on the fit, so the usual 1.35 robust deviations stand in.
        bend = 1.35 * float(np.mean(median_abs_deviation(target, scale="normal")) or target.std())
        if library := library_of(step):
            names = ("alpha",) if library == "lightgbm" else ("huber_slope", "delta")
            bend = first(*names, default=0.9 if library == "lightgbm" else 1)
        return Objective("huber", bend, reason="the model is built to resist wild targets")
    power = _POWERS.get(name, 0.0)
    if name in ("tweedie", "reg:tweedie"):
        power = first("power", "tweedie_variance_power", "variance_power", default=1.5)
    if power >= 1:
        return Objective("deviance", power, reason="the model is fitted to that deviance")
    return Objective()


def _objective_name(step: Any) -> tuple[str, dict[str, Any]]:
    """In lower case, with the parameters that go with it."""
    params = dict(step.get_params(deep=False))
    if library := library_of(step):
        name = value_in_force(library, "objective", params, "")
    else:
        by_class = (name for kind, name in _NAMED_BY_CLASS.items() if isinstance(step, kind))
        name = next(by_class, None) or params.get("loss") or params.get("criterion")
    if not isinstance(name, str):
        return "", params
    if library == "catboost":  # such as "Quantile:alpha=0.9"
        name, _, options = name.partition(":")
        params = dict(option.split("=") for option in options.split(";") if "=" in option)
    return name.lower(), params


def _of_classifier(steps: list[Any], data: Data) -> Objective:
    assert data.classes is not None
    counts = np.maximum(np.bincount(data.target, minlength=len(data.classes)), 1)
    resampled = _resampled_counts(steps, data, counts)
    weights = resampled / counts * _class_weights(_held_by(steps[-1]), data.classes, resampled)
    if weights.max() < UNEVEN * weights.min():
        return Objective()
    reason = (
        "the model weighs its classes" if resampled is counts else "the model resamples its classes"
    )
    return Objective(class_weights=weights * counts.sum() / (weights @ counts), reason=reason)


def _resampled_counts(steps: list[Any], data: Data, counts: Array) -> Array:
    last = max((at for at, step in enumerate(steps) if hasattr(step, "fit_resample")), default=-1)
    if last < 0:
        return counts
    X, y = data.rows().fresh_X(), data.y
    for step in steps[: last + 1]:
        copy = configured(step, repeatable(step, 0))
        X, y = (
            copy.fit_resample(X, y)
            if hasattr(copy, "fit_resample")
            else (copy.fit_transform(X, y), y)
        )
    return np.array([max(np.sum(np.asarray(y) == label), 1) for label in np.asarray(data.classes)])


def _class_weights(step: Any, classes: Array, counts: Array) -> Array:
    params = step.get_params(deep=False)
    given = params.get("class_weight") or params.get("auto_class_weights")
    given = params.get("class_weights") if given is None else given
    weights = np.ones(len(classes))
    balancing = ("is_unbalance", "unbalance", "unbalanced_sets", "sampling_strategy")
    if isinstance(given, dict):
        weights = np.array([given.get(label, 1.0) for label in classes.tolist()], float)
    elif isinstance(given, str):
        weights = {"sqrtbalanced": counts**-0.5, "none": weights}.get(given.lower(), 1 / counts)
    elif given is not None:
        weights = np.array(given, float)
    elif any(map(params.get, balancing)):
        weights = 1 / counts
    if len(classes) == 2:
        weights = weights * [1, params.get("scale_pos_weight") or 1]
    return weights
