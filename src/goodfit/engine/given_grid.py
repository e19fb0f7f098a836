"""A user's grid, checked and named in full."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.model_selection import ParameterGrid

from goodfit.core.errors import InputError, unknown_name
from goodfit.core.pipelines import steps_of
from goodfit.core.settings import Setting


def checked_grid(model: Any, grid: Any) -> list[dict[str, Any]]:
    """The settings of a user's grid, in which a pipeline's last step needs no prefix."""
    try:
        settings = list(ParameterGrid(grid))
    except (TypeError, ValueError) as error:
        raise InputError(f"grid must map parameter names to lists of values: {error}") from error
    return [_in_full(model, setting) for setting in settings]


def _in_full(model: Any, setting: Setting) -> dict[str, Any]:
    """With the names that `set_params` takes, once the setting has swapped any estimators."""
    known, (prefix, final) = model.get_params(), steps_of(model)[-1]
    for name, value in setting.items():
        if hasattr(value, "get_params") and not isinstance(value, type):
            known = {key: old for key, old in known.items() if not key.startswith(f"{name}__")}
            known |= {f"{name}__{key}": new for key, new in value.get_params().items()}
    named = {}
    for name, value in setting.items():
        full = prefix + name if prefix + name in known else name
        if full not in known:
            full = full if "__" in name and name.partition("__")[0] in known else prefix + name
            owner = known.get(full.rpartition("__")[0], final)
            if not _takes_any_name(owner):
                raise unknown_name("parameter", name, known)
        named[full] = value
    return named


def _takes_any_name(estimator: Any) -> bool:
    """Libraries such as CatBoost and skorch set more parameters than `get_params` lists."""
    own_way = getattr(type(estimator), "set_params", BaseEstimator.set_params)
    return not own_way.__module__.startswith("sklearn.")
