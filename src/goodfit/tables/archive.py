"""An estimator as the bytes of a skops archive, which may hold only trusted types."""

import copy
import sys
import zipfile
from importlib import import_module
from types import ModuleType
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from goodfit.core.errors import InputError
from goodfit.core.splits import Split
from goodfit.show.words import listing
from goodfit.tables.trust import TRUSTED

_ARRAY_ADAPTERS = [f"sklearn.externals.array_api_compat.{name}" for name in ("torch", "dask")]


def to_archive(estimator: Any) -> bytes:
    """The archive, once it has been seen to load."""
    cure = (
        "Use parts from scikit-learn, goodfit, LightGBM, XGBoost and CatBoost, "
        "or save it from Python in its own way."
    )
    try:
        plain = _with_plain_containers(estimator, {})
        data = _skops().dumps(plain, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        _, untrusted = _load(data)
    except Exception as error:  # Saving calls the estimator's own methods.
        raise InputError(f"The model cannot be saved: {error}. {cure}") from error
    if untrusted:
        raise InputError(f"The model cannot be saved: {untrusted} would not be loaded. {cure}")
    return data


def from_archive(data: bytes) -> Any:
    try:
        estimator, untrusted = _load(data)
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        if library not in ("lightgbm", "xgboost", "catboost"):
            raise
        raise InputError(f"It needs {library}. Install it: pip install {library}") from None
    except OSError as error:  # such as LightGBM without OpenMP
        raise InputError(f"A library that it needs does not start: {error}") from None
    if untrusted:
        raise InputError(
            f"It holds {untrusted}, which goodfit does not trust. "
            "If you do, load it in Python with skops.io.load."
        )
    if not hasattr(estimator, "fit"):
        raise InputError(f"It holds a {type(estimator).__name__}. Save the estimator alone.")
    return estimator


def _load(data: bytes) -> tuple[Any, str]:
    """The object, or else the names of the types that stop it from loading."""
    skops = _skops()
    try:
        return skops.loads(data, trusted=TRUSTED), ""
    except skops.exceptions.UntrustedTypesFoundException:
        return None, listing(sorted(set(skops.get_untrusted_types(data=data)).difference(TRUSTED)))


def _skops() -> ModuleType:
    """`skops.io`, imported without torch and Dask.

    It lists estimators by importing every package in scikit-learn, even its adapters for those
    two, which takes seconds. A package that is None in `sys.modules` is skipped.
    """
    hidden = [] if "skops.io" in sys.modules else set(_ARRAY_ADAPTERS).difference(sys.modules)
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        for name in hidden:
            sys.modules.pop(name, None)


def _with_plain_containers(value: Any, copies: dict[int, Any]) -> Any:
    """A copy with lists for pandas' columns and masks, which skops cannot save."""
    if isinstance(value, pd.Index | pd.Series):
        return value.tolist()
    if type(value) in (list, tuple, Split):
        items = [_with_plain_containers(item, copies) for item in value]
        return items if type(value) is list else tuple(items)
    if not isinstance(value, dict | BaseEstimator | BaseCrossValidator):
        return value
    if id(value) not in copies:  # An estimator that is held twice is saved once.
        copies[id(value)] = twin = copy.copy(value)
        members = twin if isinstance(twin, dict) else vars(twin)
        members.update({key: _with_plain_containers(item, copies) for key, item in members.items()})
    return copies[id(value)]
