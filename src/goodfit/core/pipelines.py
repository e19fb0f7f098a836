"""Any model as a list of steps, and the one way that goodfit fits one."""

from contextlib import suppress
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from goodfit.core.data import Rows
from goodfit.core.errors import InputError, described, first_line
from goodfit.core.settings import Setting, short_name
from goodfit.core.splits import draw_splits
from goodfit.core.wrappers import from_fresh_weights, wraps_network

_VERBOSITY = {"verbose", "verbosity", "silent", "logging_level"}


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


def final_step(model: Any) -> Any:
    return steps_of(model)[-1][1]


def configured(model: Any, setting: Setting) -> Any:
    """An unfitted copy of `model` with `setting` applied."""
    copy = clone(model)
    return copy.set_params(**clone(dict(setting), safe=False)) if setting else copy


def unseeded(model: Any) -> list[str]:
    """The names of the random states in `model` that are left to chance."""
    return [
        name
        for name, value in model.get_params().items()
        if short_name(name) == "random_state" and value is None
    ]


def fit_fresh(model: Any, rows: Rows, setting: Setting | None = None) -> Any:
    """A copy of `model` fitted on a copy of `rows`. Weights go to its final step, if it can."""
    copy = configured(model, setting or {})
    prefix, final = steps_of(copy)[-1]
    _tame(final)
    extra = {}
    if rows.weights is not None and takes_weights(final):
        extra[f"{prefix}sample_weight"] = rows.weights.copy()
    searches = rows.data.groups is not None and hasattr(final, "cv")
    if searches:
        own_cv, final.cv = final.cv, _by_group(final.cv, rows)
    # Against a column of outputs, torch would broadcast a flat target into a wrong loss.
    y = rows.y[:, None] if rows.data.column_target and wraps_network(final) else rows.y
    with config_context(enable_metadata_routing=False), from_fresh_weights(copy, rows.index):
        copy.fit(rows.fresh_X(), y, **extra)
    if searches:
        final.cv = own_cv
    return copy


def _tame(estimator: Any) -> None:
    """Stop the libraries that print, leave files or take every core. What was asked for stays."""
    library = type(estimator).__module__.partition(".")[0]
    if library == "catboost":
        estimator.set_params(allow_writing_files=False)
    if library == "lightgbm" and estimator.n_jobs is None:
        estimator.set_params(n_jobs=0)  # OpenMP's own number of threads, which a limit can lower
    if library in ("catboost", "lightgbm") and not _VERBOSITY & estimator.get_params().keys():
        estimator.set_params(verbose=False if library == "catboost" else -1)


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
