"""The parameter names of LightGBM, XGBoost and CatBoost. Each is imported only on request."""

from importlib import import_module
from typing import Any

from goodfit.core.errors import InputError
from goodfit.core.settings import Setting

# Each parameter's spellings. Where several are set, the library obeys the first (CatBoost refuses).
# A star marks the one that its estimator's constructor takes.
_SPELLINGS = {
    "lightgbm": {
        "rounds": "num_iterations n_iter nrounds max_iter num_tree num_round num_trees num_rounds "
        "num_iteration num_boost_round *n_estimators",
        "learning_rate": "*learning_rate eta shrinkage_rate",
        "leaves": "*num_leaves max_leaf num_leaf max_leaves max_leaf_nodes",
        "leaf_size": "min_data_in_leaf min_data min_samples_leaf *min_child_samples "
        "min_data_per_leaf",
        "depth": "*max_depth",
        "leaf_weight": "min_sum_hessian_in_leaf min_hessian min_sum_hessian *min_child_weight "
        "min_sum_hessian_per_leaf",
        "columns": "feature_fraction sub_feature *colsample_bytree",
        "rows": "bagging_fraction bagging sub_row *subsample",
        "rows_every": "bagging_freq *subsample_freq",
        "l1": "lambda_l1 *reg_alpha l1_regularization",
        "l2": "lambda_l2 lambda *reg_lambda l2_regularization",
        "least_gain": "min_gain_to_split *min_split_gain",
        "random_splits": "*extra_trees extra_tree",
        "objective": "*objective app loss application objective_type",
        "boosting": "boosting boost *boosting_type",
        "patience": "*early_stopping_round early_stopping n_iter_no_change early_stopping_rounds",
        "threads": "num_threads *n_jobs nthread nthreads num_thread",
        "verbosity": "verbosity *verbose",
    },
    "xgboost": {
        "rounds": "*n_estimators",
        "learning_rate": "*learning_rate eta",
        "depth": "*max_depth",
        "objective": "*objective",
        "l1": "*reg_alpha alpha",
        "l2": "*reg_lambda lambda",
        "least_gain": "min_split_loss *gamma",
        "patience": "*early_stopping_rounds",
        "threads": "nthread *n_jobs",
    },
    "catboost": {
        "rounds": "*iterations n_estimators num_boost_round num_trees",
        "learning_rate": "*learning_rate eta",
        "depth": "*depth max_depth",
        "l2": "*l2_leaf_reg reg_lambda",
        "objective": "objective *loss_function",
        "patience": "od_wait *early_stopping_rounds od_type od_pval",
        "threads": "*thread_count",
        "verbosity": "*verbose silent logging_level",
    },
}
_CLASS_PREFIXES = {"lightgbm": "LGBM", "xgboost": "XGB", "catboost": "CatBoost"}


def booster_class(library: str, regression: bool) -> Any:
    try:
        module = import_module(library)
    except ImportError:
        raise InputError(f"{library} is not installed. Run: pip install {library}") from None
    except (OSError, ValueError) as error:  # what LightGBM and XGBoost raise
        raise InputError(
            f"{library} cannot load its compiled library, which needs OpenMP. Install that with "
            "`brew install libomp` on macOS, or `apt install libgomp1` on Debian and Ubuntu."
        ) from error
    return getattr(module, _CLASS_PREFIXES[library] + ("Regressor" if regression else "Classifier"))


def library_of(estimator: Any) -> str | None:
    """The boosting library that `estimator`, or a class that it inherits from, belongs to."""
    if not hasattr(estimator, "fit") or isinstance(estimator, type):
        return None
    packages = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((package for package in packages if package in _SPELLINGS), None)


def spellings(library: str, parameter: str) -> tuple[str, ...]:
    return tuple(_SPELLINGS[library].get(parameter, "").replace("*", "").split())


def name_in_force(library: str, parameter: str, params: Setting) -> str:
    """The spelling of `parameter` that a booster with these `params` obeys."""
    usual = _SPELLINGS[library][parameter].partition("*")[2].split()[0]
    names = spellings(library, parameter)
    return next((name for name in names if params.get(name) is not None), usual)


def value_in_force(library: str, parameter: str, params: Setting, default: Any = None) -> Any:
    value = params.get(name_in_force(library, parameter, params))
    return default if value is None else value


def as_obeyed(library: str, params: Setting, setting: Setting) -> dict[str, Any]:
    """`setting`, with each parameter that has several spellings under the one in force."""
    return {
        name_in_force(library, name, params) if name in _SPELLINGS[library] else name: value
        for name, value in setting.items()
    }


def on_one_thread(estimator: Any) -> dict[str, Any]:
    """The setting that holds a booster to one thread, where a limit on OpenMP would not."""
    if (library := library_of(estimator)) is None:
        return {}
    params = estimator.get_params()
    asked = [name for name in spellings(library, "threads") if params.get(name) not in (None, 1)]
    setting = {"thread_count": 1} if library == "catboost" else dict.fromkeys(asked, 1)
    if library == "lightgbm" and not (params.get("force_col_wise") or params.get("force_row_wise")):
        setting["force_row_wise"] = True  # or it times both layouts, and the faster decides
    return setting


def silence(estimator: Any) -> None:
    """Stop a booster from printing and from leaving files. Logs that were asked for stay."""
    if (library := library_of(estimator)) not in ("catboost", "lightgbm"):
        return
    params = estimator.get_params()
    if library == "catboost":
        estimator.set_params(allow_writing_files=False)
    elif value_in_force(library, "threads", params) is None:
        estimator.set_params(n_jobs=0)  # OpenMP's own number of threads, which a limit can lower
    if value_in_force(library, "verbosity", params) is None:
        estimator.set_params(verbose=False if library == "catboost" else -1)
