"""Boosters' shapes: depth, leaf size, sampling and penalty, which work only together.

benchmarks/portfolio.py picked them, in this order, as the few that between them come closest to the
best of many on other tables.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.boosters import as_obeyed, library_of, name_in_force, value_in_force
from goodfit.core.data import Rows
from goodfit.core.log_target import is_skewed
from goodfit.core.settings import Setting
from goodfit.families.base import Shape

ROUNDS = (10, 20, 30, 50, 70, 100, 150)
LEARNT_ON = 2_500  # rows, at most. Longer tables get trees that grow with the root of the rows.
MANY_ROWS = 20_000  # rows, from which the first three shapes must do
SLOWER = 3  # times, that the best shape learns when it is tried again
MOST_ROUNDS = 1_000  # and twice as many for LightGBM, whose rounds cost least
MANY_LEVELS = 15


def _table(names: str, *rows: Sequence[Any]) -> list[dict[str, Any]]:
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


LIGHTGBM = _table(
    "leaves learning_rate random_splits leaf_size columns rows l2 cat_smooth min_data_per_group",
    (8, 0.1, False, 3, 1.0, 0.9, 3, 10, 100),
    (16, 0.2, True, 10, 1.0, 0.9, 10, 10, 100),
    (32, 0.2, False, 10, 1.0, 0.9, 1, 50, 10),
    (3, 0.2, True, 20, 0.7, 0.7, 3, 50, 10),
    (12, 0.2, False, 2, 1.0, 0.9, 1, 50, 10),
    (3, 0.05, False, 20, 1.0, 0.9, 3, 10, 10),
)
# By choice, for a column of many categories. The shapes above pass over any with few rows.
RARE_CATEGORIES = LIGHTGBM[4] | {"cat_smooth": 1, "min_data_per_group": 2, "cat_l2": 1}
LINEAR_LEAVES = _table(
    "leaves learning_rate random_splits leaf_size rows l2 linear_lambda linear_tree",
    (16, 0.1, False, 40, 0.7, 1, 1, True),
    (4, 0.05, True, 20, 0.7, 10, 1, True),
)
XGBOOST = _table(
    "depth learning_rate min_child_weight colsample_bynode subsample l2 max_cat_to_onehot",
    (3, 0.1, 3, 1.0, 0.5, 10, 64),
    (8, 0.2, 1, 0.5, 0.9, 30, 64),
    (2, 0.1, 1, 1.0, 0.9, 1, 64),
    (8, 0.1, 10, 1.0, 0.5, 10, 64),
    (1, 0.2, 1, 0.5, 0.7, 30, 4),
)
CATBOOST = _table(
    "depth learning_rate l2 random_strength",
    (4, 0.2, 3, 1),
    (6, 0.2, 1, 1),
    (2, 0.1, 10, 3),
    (4, 0.1, 3, 0.3),
)
_FOR_CATEGORIES = ("cat_smooth", "min_data_per_group", "max_cat_to_onehot")
_SQUARED = (None, "regression", "l2", "mse", "reg:squarederror", "RMSE")
# These still predict the mean, and add their trees on a logarithmic scale.
_LOG_LINKS = {
    "lightgbm": "tweedie",
    "xgboost": "reg:tweedie",
    "catboost": "Tweedie:variance_power=1.5",
}
# Brakes that no shape uses. One that the user set would hold every shape back.
_RELEASED: dict[str, Setting] = {
    "lightgbm": {"depth": -1, "l1": 0.0, "least_gain": 0.0, "leaf_weight": 1e-3},
    "xgboost": {"l1": 0, "least_gain": 0, "max_leaves": 0, "colsample_bytree": 1},
}


def library_shapes(model: Any, rows: Rows, table: Sequence[Setting] = ()) -> list[Shape]:
    library, params = str(library_of(model)), model.get_params()
    if params.get("booster") == "gblinear":
        return []
    tables = {"lightgbm": LIGHTGBM, "xgboost": XGBOOST, "catboost": CATBOOST}
    released = _changed(params, as_obeyed(library, params, _RELEASED.get(library, {})))
    released = {name: value for name, value in released.items() if params.get(name) is not None}
    # CatBoost has other defaults below 200 rounds, so that a shorter fit is no stage of a longer.
    counts = (200, 300, 400) if library == "catboost" else ROUNDS
    found: list[Shape] = []
    shapes = _sized(table or tables[library], rows)
    if library == "lightgbm" and not table and _most_levels(rows) >= MANY_LEVELS:
        shapes += _sized([RARE_CATEGORIES], rows)
    if value_in_force(library, "objective", params) in _SQUARED and is_skewed(rows.target):
        link = {"objective": _LOG_LINKS[library]}
        shapes += [shape | link for shape in shapes[bool(table) : 2]]
    for shape in shapes:
        if not _most_levels(rows):
            shape = {name: value for name, value in shape.items() if name not in _FOR_CATEGORIES}
        if library == "lightgbm":
            kinds = (
                value_in_force(library, "boosting", params),
                params.get("data_sample_strategy"),
            )
            shape |= {"rows": 1.0} if "goss" in kinds else {"rows_every": 1}
            if not (shape["random_splits"] or value_in_force(library, "random_splits", params)):
                del shape["random_splits"]
        setting = _changed(params, as_obeyed(library, params, shape)) | released
        found.append([{name_in_force(library, "rounds", params): n, **setting} for n in counts])
    return found


def scikit_learn_shapes(model: Any, rows: Rows) -> list[Shape]:
    """XGBoost's, as far as scikit-learn's boosters have their parameters."""
    params, found = model.get_params(), []
    for shape in _sized(XGBOOST[:4], rows):
        setting = {
            "max_depth": shape["depth"],
            "learning_rate": shape["learning_rate"],
            "min_samples_leaf": 3 * shape["min_child_weight"],
            "max_features": shape["colsample_bynode"],
            "subsample": shape["subsample"],
            "l2_regularization": shape["l2"],
            "max_leaf_nodes": 31 if len(rows.data) < MANY_ROWS else 63,
        }
        if params.get("max_leaf_nodes") is None and 2 ** shape["depth"] <= 31:
            del setting["max_leaf_nodes"]  # the depth is the tighter limit
        if params.get("max_features") is None and shape["colsample_bynode"] == 1:
            del setting["max_features"]
        setting = _changed(params, {name: setting[name] for name in setting if name in params})
        found.append([{_rounds_name(model): count, **setting} for count in ROUNDS])
    return list(found)


def slower(model: Any, shape: Shape, best: int) -> Shape:
    """The shape at a lower learning rate, which is nearly always better, and takes longer."""
    library, params = library_of(model), {**model.get_params(), **shape[best]}
    rounds = _rounds_name(model)
    rate = name_in_force(library, "learning_rate", params) if library else "learning_rate"
    # A shape that was still gaining at its last round needs more rounds most.
    factor = SLOWER / 2 if best == len(shape) - 1 else SLOWER
    most = min(1.5 * SLOWER * params[rounds], MOST_ROUNDS * (1 + (library == "lightgbm")))
    if most < 2 * params[rounds]:
        return []
    counts = sorted({int(float(f"{most * share:.2g}")) for share in (0.35, 0.5, 0.65, 0.8, 1)})
    setting = {**shape[best], rate: float(f"{params[rate] / factor:.2g}")}
    return [{**setting, rounds: count} for count in counts]


def other_splits(model: Any) -> Setting:
    """Random splits learn slowly, so a quick shape cannot tell whether they are better."""
    params = model.get_params()
    random = value_in_force("lightgbm", "random_splits", params)
    return as_obeyed("lightgbm", params, {"random_splits": not random})


def _rounds_name(model: Any) -> str:
    if library := library_of(model):
        return name_in_force(library, "rounds", model.get_params())
    return "max_iter" if hasattr(model, "max_iter") else "n_estimators"


def _sized(table: Sequence[Setting], rows: Rows) -> list[dict[str, Any]]:
    count = len(rows.data)
    growth = np.sqrt(max(count / LEARNT_ON, 1))
    grown = {
        "leaves": lambda leaves: round(leaves * growth),
        "depth": lambda depth: depth + round(np.log2(growth)),
        "leaf_size": lambda size: min(size, max(count // 8, 1)),
    }
    return [
        {name: grown[name](value) if name in grown else value for name, value in shape.items()}
        for shape in (table[:3] if count >= MANY_ROWS else table)
    ]


def _changed(params: Mapping[str, Any], setting: Setting) -> dict[str, Any]:
    return {name: value for name, value in setting.items() if params.get(name) != value}


def _most_levels(rows: Rows) -> int:
    """Of any categorical column; 0 if there is none."""
    kinds = getattr(rows.X, "dtypes", ())
    return max((len(k.categories) for k in kinds if isinstance(k, pd.CategoricalDtype)), default=0)
