"""Boosters that stop early, which need rows to stop on that a plain `fit(X, y)` does not give."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from goodfit.core.boosters import library_of, name_in_force, spellings, value_in_force
from goodfit.core.data import Rows, take
from goodfit.core.splits import hold_out

STOPPING_SHARE = 0.15  # of the training rows


def stops_early(estimator: Any) -> bool:
    if (library := library_of(estimator)) is None:
        return False
    params = estimator.get_params()
    patience = value_in_force(library, "patience", params)
    if library == "catboost":
        return bool(params.get("use_best_model", patience))
    return bool((patience or 0) > 0 or _stopping_callbacks(params))


def fixed_rounds(steps: Sequence[Any], rows: Rows) -> dict[str, Any]:
    """The setting that trains the last step for as long as it takes to stop, without stopping.

    Fits `steps`. The rows to stop on are whole groups of `rows`, or the latest.
    """
    light = replace(rows.data, X=rows.data.target).subset(rows.index)  # the inputs stay uncopied
    train, stop = hold_out(
        light, STOPPING_SHARE, np.random.default_rng(0), "Early stopping's share"
    )
    if light.classes is not None:  # a booster cannot score a class that it was not trained on
        unseen = ~np.isin(light.target[stop], light.target[train])
        train, stop = np.union1d(train, stop[unseen]), stop[~unseen]
    X, y, X_stop = take(rows.X, train), light.y[train], take(rows.X, stop)
    weights = None if light.weights is None else light.weights[train]
    *early, booster = steps
    for step in early:
        if hasattr(step, "fit_resample"):
            (X, y), weights = step.fit_resample(X, y), None
        else:
            X, X_stop = step.fit_transform(X, y), step.transform(X_stop)
    stop_weights = None if light.weights is None else light.weights[stop]
    _fit_until_stop(booster, (X, y, weights), (X_stop, light.y[stop], stop_weights))
    return _without_stopping(booster)


def _fit_until_stop(booster: Any, train: tuple[Any, ...], stop: tuple[Any, ...]) -> None:
    library, (X, y, weights) = library_of(booster), stop
    arguments: dict[str, Any] = {"eval_set": [(X, y)]}
    if library == "xgboost":
        arguments |= {"sample_weight_eval_set": [weights], "verbose": False}
    elif library == "lightgbm":
        if has_fit_parameter(booster, "eval_X"):  # it replaces eval_set from version 4.7
            arguments = {"eval_X": X, "eval_y": y}
        arguments["eval_sample_weight"] = [weights]
    elif weights is not None:
        from catboost import Pool

        kinds = ("cat_features", "text_features", "embedding_features")
        columns = {kind: booster.get_params().get(kind) for kind in kinds}
        arguments = {"eval_set": Pool(X, y, weight=weights, **columns)}
    booster.fit(train[0], train[1], sample_weight=train[2], **arguments)


def _without_stopping(fitted: Any) -> dict[str, Any]:
    library, params = str(library_of(fitted)), fitted.get_params()
    rounds = name_in_force(library, "rounds", params)
    if library == "catboost":
        # Its automatic learning rate depends on the rounds, so the one that it chose is kept.
        rate = float(f"{fitted.get_all_params()['learning_rate']:.6g}")
        return {
            rounds: fitted.tree_count_,
            name_in_force(library, "learning_rate", params): rate,
            "use_best_model": False,
        }
    best = fitted.best_iteration + 1 if library == "xgboost" else fitted.best_iteration_
    setting = {rounds: best or params[rounds]}  # LightGBM's DART never stops, and gives 0
    setting |= {name: None for name in spellings(library, "patience") if params.get(name)}
    if stoppers := _stopping_callbacks(params):
        setting["callbacks"] = [
            each for each in params["callbacks"] if each not in stoppers
        ] or None
    return setting


def _stopping_callbacks(params: dict[str, Any]) -> list[Any]:
    """XGBoost's own, and goodfit's."""
    names = ("EarlyStopping", "StopAtBest")
    return [each for each in params.get("callbacks") or () if type(each).__name__ in names]
