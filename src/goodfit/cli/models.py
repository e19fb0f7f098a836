"""The models that `--model` knows by name, and what `--set` does to a model."""

import ast
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from inspect import signature
from typing import Any

from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from goodfit.core.boosters import booster_class, library_of, name_in_force, spellings
from goodfit.core.encoding import TableEncoder
from goodfit.core.errors import InputError, unknown_name
from goodfit.core.pipelines import steps_of
from goodfit.diagnosis.sampling import MOST_ROWS


def _net(name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module("goodfit.nets"), name)()


@dataclass(frozen=True)
class _Recipe:
    regressor: Callable[[], Any] | None
    classifier: Callable[[], Any]
    early: Sequence[Callable[[], Any]] = (StandardScaler,)


def _booster(library: str, **quiet: Any) -> _Recipe:
    return _Recipe(
        lambda: booster_class(library, True)(**quiet),
        lambda: booster_class(library, False)(**quiet),
        (),
    )


RECIPES = {
    "ridge": _Recipe(linear_model.Ridge, linear_model.RidgeClassifier),
    "lasso": _Recipe(
        linear_model.Lasso,
        partial(
            linear_model.LogisticRegression,
            l1_ratio=1,
            solver="saga",
            max_iter=2000,
            random_state=0,
        ),
    ),
    "logistic": _Recipe(None, linear_model.LogisticRegression),
    "polynomial": _Recipe(
        linear_model.LinearRegression,
        linear_model.LogisticRegression,
        (StandardScaler, PolynomialFeatures),
    ),
    "knn": _Recipe(neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
    "tree": _Recipe(tree.DecisionTreeRegressor, tree.DecisionTreeClassifier, ()),
    "forest": _Recipe(ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, ()),
    "boosting": _Recipe(
        ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier, ()
    ),
    "lightgbm": _booster("lightgbm", verbose=-1),
    "xgboost": _booster("xgboost"),
    "catboost": _booster("catboost", verbose=False, allow_writing_files=False),
    "svm": _Recipe(svm.SVR, svm.SVC),
    "mlp": _Recipe(neural_network.MLPRegressor, neural_network.MLPClassifier),
    "net": _Recipe(_net("NetRegressor"), _net("NetClassifier"), ()),
}
_SHORT_NAMES = {
    "c": ["C"],
    "depth": ["max_depth"],
    "epochs": ["max_iter"],
    "hidden": ["hidden_layer_sizes"],
    "k": ["n_neighbors"],
    "leaf": ["min_samples_leaf"],
    "leaves": ["max_leaf_nodes"],
    "rounds": ["n_estimators", "max_iter"],
    "trees": ["n_estimators", "max_iter"],
}
MOST_POLYNOMIAL_CELLS = 50_000_000


def build(name: str | None, task: str, rows: int, prose: bool = False) -> Any:
    """At its library's defaults, behind the encoder and a scaler where the model needs one."""
    recipe = RECIPES[(name or _starting_point(task, rows)).lower()]
    final = recipe.regressor if task == "regression" else recipe.classifier
    if final is None:
        raise InputError(
            f"--model {name} predicts classes, and this target is a quantity. "
            "Use --model ridge, or --task classification."
        )
    if prose and str(name).lower() in ("ridge", "logistic"):
        return make_pipeline(TableEncoder(sparse=True), final())
    return make_pipeline(TableEncoder(), *(step() for step in recipe.early), final())


def _starting_point(task: str, rows: int) -> str:
    """Where the search begins when no model is named. The rivals cover the other shapes."""
    if rows >= 500:
        return "lightgbm"
    return "ridge" if task == "regression" else "logistic"


def apply_settings(model: Any, assignments: Sequence[str]) -> None:
    """Each is NAME=VALUE, where NAME may leave out the step or be a short name, such as depth."""
    full = {name: name for name in model.get_params()}
    for prefix, step in steps_of(model):
        full |= {name: prefix + name for name in step.get_params(deep=False)}
        if library := library_of(step):
            full |= _booster_names(library, prefix, step)
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment} lacks a value. Write it as --set depth=5.")
        meant = next((each for each in [name, *_SHORT_NAMES.get(name, ())] if each in full), None)
        if meant is None:
            raise unknown_name("parameter", name, (each for each in full if "__" not in each))
        model.set_params(**{full[meant]: _literal(text)})


def sets_one_of(assignment: str, parameters: Collection[str]) -> bool:
    """Whether NAME=VALUE names one of `parameters`, in full or by a short name."""
    name = assignment.partition("=")[0].strip()
    return any(each in parameters for each in [name, *_SHORT_NAMES.get(name, ())])


def _booster_names(library: str, prefix: str, booster: Any) -> dict[str, str]:
    """CatBoost lists only the parameters that were set, and each library has its own names."""
    params = booster.get_params()
    names = {name: name for name in signature(type(booster)).parameters if name != "kwargs"}
    short = {"depth": "depth", "leaf": "leaf_size", "leaves": "leaves"}
    for name, parameter in (short | dict.fromkeys(("rounds", "trees"), "rounds")).items():
        if spellings(library, parameter):
            names[name] = name_in_force(library, parameter, params)
    return {name: prefix + meant for name, meant in names.items()}


def refuse_vast_polynomial(model: Any, frame: Any) -> None:
    steps = [step for _, step in steps_of(model)]
    expander = next((step for step in steps if type(step) is PolynomialFeatures), None)
    if expander is None or not isinstance(expander.degree, int) or expander.degree < 1:
        return
    width = TableEncoder().fit_transform(frame.iloc[:2000]).shape[1]
    features = math.comb(width + expander.degree, expander.degree)
    if features * min(len(frame), MOST_ROWS) > MOST_POLYNOMIAL_CELLS:
        raise InputError(
            f"A polynomial of degree {expander.degree} in these {width:,} inputs has {features:,} "
            "terms, too many for so many rows. Use --drop, a lower degree, or --model boosting."
        )


def _literal(text: str) -> Any:
    words = {"none": None, "true": True, "false": False, "inf": float("inf")}
    try:
        return words[text.lower()] if text.lower() in words else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
