"""Any model as a list of steps, and the one way that goodfit fits one."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import has_fit_parameter

from goodfit.core.boosters import library_of, on_one_thread, silence
from goodfit.core.data import Data, Rows
from goodfit.core.early_stopping import fixed_rounds, stops_early
from goodfit.core.errors import InputError, described, first_line
from goodfit.core.log_target import LogTarget
from goodfit.core.settings import Setting
from goodfit.core.splits import draw_splits
from goodfit.core.wrappers import from_fresh_weights, wraps_network


def steps_of(model: Any) -> list[tuple[str, Any]]:
    """Each step that does something, with the prefix of its parameters, such as "ridge__"."""
    if not isinstance(model, Pipeline):
        return [("", model)]
    return [
        (f"{name}__{prefix}", inner)
        for name, step in model.steps
        if step is not None and not isinstance(step, str)
        for prefix, inner in steps_of(step)
    ]


def rescales_target(step: Any) -> bool:
    return type(step) in (TransformedTargetRegressor, LogTarget) and step.regressor is not None


def inner_steps(model: Any) -> list[tuple[str, Any]]:
    """`steps_of`, followed by the steps inside a last one that rescales the target."""
    steps = steps_of(model)
    prefix, final = steps[-1]
    inside = inner_steps(final.regressor) if rescales_target(final) else []
    return steps + [(f"{prefix}regressor__{name}", step) for name, step in inside]


def learner(model: Any) -> Any:
    return inner_steps(model)[-1][1]


def target_transformer(wrapper: Any, rows: Rows) -> Any:
    """The transformer that a step which rescales the target fits on `rows`."""
    probe = configured(wrapper, {"regressor": DummyRegressor()})
    return probe.fit(rows.target, rows.target).transformer_


def final_step(model: Any) -> Any:
    return steps_of(model)[-1][1]


def chain(*steps: Any) -> Any:
    return make_pipeline(*steps) if len(steps) > 1 else steps[0]


def constant(data: Data) -> Any:
    """The model that predicts the mean, or the share of each class."""
    return DummyRegressor() if data.classes is None else DummyClassifier()


def parts_of(model: Any) -> dict[str, Any]:
    """`model` and every estimator inside it, each under the prefix of its parameters."""
    inner = model.get_params().items() if hasattr(model, "get_params") else ()
    return {"": model} | {
        f"{name}__": value
        for name, value in inner
        if hasattr(value, "get_params") and not isinstance(value, type)
    }


def configured(model: Any, setting: Setting) -> Any:
    """An unfitted copy of `model` with `setting` applied."""
    copy = _clone(model)
    if setting:
        copy.set_params(**{name: _clone(value) for name, value in setting.items()})
    return copy


def can_be_nested(model: Any) -> bool:
    """Whether scikit-learn's meta-estimators, which clone what they hold, can hold `model`."""
    try:
        clone(model)
    except (RuntimeError, KeyError):
        return False
    return True


def _clone(value: Any) -> Any:
    try:
        return clone(value, safe=False)
    except (RuntimeError, KeyError):
        # CatBoost hands out copies of its lists and drops None, which fails clone's own check.
        if isinstance(value, list | tuple):
            return type(value)(map(_clone, value))
        parts = [each for each in parts_of(value).values() if library_of(each) == "catboost"]
        return clone(deepcopy(value, {id(each): _Rebuilt(each) for each in parts}))


class _Rebuilt:
    """Stands for an estimator, and clones into a new one with its parameters."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def __sklearn_clone__(self) -> Any:
        return type(self.estimator)(**self.estimator.get_params())


def repeatable(model: Any, seed: int) -> dict[str, Any]:
    """The setting that seeds what `model` leaves to chance, and holds boosters to one thread."""
    setting = {}
    for prefix, part in parts_of(model).items():
        if part.get_params(deep=False).get("random_state", 0) is None:
            setting[f"{prefix}random_state"] = seed
        setting |= {prefix + name: value for name, value in on_one_thread(part).items()}
    return setting


def without_early_stopping(model: Any, rows: Rows) -> dict[str, Any]:
    """If the last step is a booster that stops early, the setting that fixes its rounds instead."""
    if not stops_early(final_step(model)):
        return {}
    steps = steps_of(configured(model, {}))
    prefix, booster = steps[-1]
    silence(booster)
    setting = fixed_rounds([step for _, step in steps], rows)
    return {prefix + name: value for name, value in setting.items()}


def fit_fresh(model: Any, rows: Rows, setting: Setting | None = None, **arguments: Any) -> Any:
    """A copy of `model` fitted on a copy of `rows`.

    Weights go to its final step, if it takes them, and so do `arguments`.
    """
    copy = configured(model, setting or {})
    if rounds := without_early_stopping(copy, rows):
        copy.set_params(**rounds)
    for part in parts_of(copy).values():
        silence(part)
    prefix, final = steps_of(copy)[-1]
    if rows.weights is not None and takes_weights(learner(final)):
        inside = inner_steps(final)[-1][0].replace("regressor__", "", 1)
        arguments[f"{inside}sample_weight"] = rows.weights.copy()
    searches = rows.data.groups is not None and hasattr(final, "cv")
    if searches:
        own_cv, final.cv = final.cv, _by_group(final.cv, rows)
    # Against a column of outputs, torch would broadcast a flat target into a wrong loss.
    y = rows.y[:, None] if rows.data.column_target and wraps_network(final) else rows.y
    with config_context(enable_metadata_routing=False), from_fresh_weights(copy, rows.index):
        copy.fit(rows.fresh_X(), y, **{prefix + name: each for name, each in arguments.items()})
    if searches:
        final.cv = own_cv
    return copy


def _by_group(cv: Any, rows: Rows) -> Any:
    """The splits for a search inside the model, which must keep the groups apart as well."""
    if not (cv is None or isinstance(cv, int) or hasattr(cv, "get_n_splits")):
        return cv
    data = rows.data.subset(rows.index)
    with suppress(InputError):
        return list(draw_splits(data, cv or 5, seed=0))
    return list(draw_splits(data, 5, seed=0))


def takes_weights(estimator: Any) -> bool:
    if has_fit_parameter(estimator, "sample_weight"):
        return True
    # Wrappers such as searches hand their keyword arguments on to the model inside.
    inner = getattr(estimator, "estimator", None) or getattr(estimator, "regressor", None)
    return inner is not None and has_fit_parameter(inner, "sample_weight")


def cannot_fit(model: Any, error: Exception | str) -> InputError:
    """`error` is what the fit raised, or the text of it that a sweep kept."""
    text = error if isinstance(error, str) else described(error)
    cause = first_line(text.removeprefix("InputError: "))
    cause = cause or "its predictions or their score are not numbers"
    return InputError(
        f"{type(final_step(model)).__name__} cannot be fitted and scored on this data: "
        f"{cause.rstrip('.')}. Mend that, or choose another model or metric."
    )
