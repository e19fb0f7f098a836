"""Which family a model belongs to, and the axes of a whole pipeline."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from goodfit.core.pipelines import steps_of
from goodfit.core.settings import Setting
from goodfit.families import polynomial_regression
from goodfit.families.base import Axis, Family, Path, type_name
from goodfit.families.kinds import (
    bagging,
    boosting,
    boosting_libraries,
    forest,
    gradient_descent,
    lasso,
    least_squares,
    logistic,
    neighbours,
    other_linear,
    probabilistic,
    ridge,
    skorch_nets,
    svm,
    transformers,
    tree,
)
from goodfit.families.kinds.wrappers import inner_models

FAMILIES: list[Family] = [
    ridge.FAMILY,
    least_squares.FAMILY,
    least_squares.POLYNOMIAL_FEATURES,
    polynomial_regression.FAMILY,
    lasso.FAMILY,
    logistic.FAMILY,
    neighbours.FAMILY,
    tree.FAMILY,
    forest.FAMILY,
    bagging.FAMILY,
    *boosting.FAMILIES,
    *boosting_libraries.FAMILIES,
    *svm.FAMILIES,
    *gradient_descent.FAMILIES,
    skorch_nets.FAMILY,
    *transformers.FAMILIES,
    *other_linear.FAMILIES,
    *probabilistic.FAMILIES,
]
UNKNOWN = Family("other", ())


def register(family: Family) -> None:
    """Add a family from a package that this one must not import."""
    FAMILIES.append(family)


def family_of(step: Any) -> Family:
    """By exact type, else by a base class, whose axes still hold though its path may not."""
    for family in FAMILIES:
        if type(step) in family.types or type_name(step) in family.types:
            return family
    for family in FAMILIES:
        if any(kind in family.types for kind in type(step).__mro__):
            params = step.get_params()
            if family.axes and all(axis.param in params for axis in family.axes):
                return family
    return UNKNOWN


def all_paths() -> list[type[Path]]:
    return list(dict.fromkeys(path for family in FAMILIES for path in family.paths))


def own_axes(step: Any) -> list[Axis]:
    family, params = family_of(step), step.get_params(deep=False)
    known = family.types and isinstance(family.types[0], str)  # these may hide defaults
    return [
        replace(axis, param=axis.name_in(step)) if axis.name_in else axis
        for axis in family.axes
        if known or axis.param in params
    ]


def axes_of(model: Any) -> dict[str, Axis]:
    """Every axis of a model, under the name that `set_params` takes, the most telling first."""
    axes: dict[str, Axis] = {}
    for prefix, step in steps_of(model):
        axes |= {prefix + axis.param: axis for axis in own_axes(step)}
        for inner, held in inner_models(step).items():
            axes |= {f"{prefix}{inner}__{name}": axis for name, axis in axes_of(held).items()}
    return axes


def flexibilities(model: Any, settings: Sequence[Setting]) -> np.ndarray:
    """(settings, axes): each setting's rank on every known axis that varies, simplest first."""
    own, columns = model.get_params(), []
    for name, axis in axes_of(model).items():
        if any(name in setting for setting in settings):
            values = [axis.flexibility(setting.get(name, own.get(name))) for setting in settings]
            if axis.role == "ensemble":  # fewer members are not more flexible, only cheaper
                values = [-value for value in values]
            columns.append(_ranks(values))
    return np.array(columns).reshape(-1, len(settings)).T


def _ranks(values: Iterable[float]) -> np.ndarray:
    return rankdata(list(values), method="dense", nan_policy="omit")
