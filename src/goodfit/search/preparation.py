"""The steps that any rival needs in front, to see and accept just what the user's model does."""

from typing import Any

from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD
from sklearn.feature_selection import SelectorMixin
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.preprocessing import (
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    PolynomialFeatures,
    RobustScaler,
    SplineTransformer,
    StandardScaler,
)

from goodfit.core.boosters import library_of
from goodfit.core.clip import Clip
from goodfit.core.kernel_features import KernelFeatures
from goodfit.core.pipelines import steps_of
from goodfit.core.splines import Splines

# These take every column as a number and only shape it for one model, so a rival can do without.
_SHAPING = (
    *(StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, Clip, SelectorMixin),
    *(PolynomialFeatures, SplineTransformer, Splines, KernelFeatures, KBinsDiscretizer),
    *(PCA, KernelPCA, TruncatedSVD, Nystroem, RBFSampler),
)


def preparation(model: Any) -> list[Any]:
    """The steps of `model`, at any depth, up to the last that may drop, fill or encode a column."""
    *early, final = (step for _, step in steps_of(model))
    steps = [step for step in early if hasattr(step, "transform")] + _inside(final)
    while steps and isinstance(steps[-1], _SHAPING):
        steps.pop()
    return steps


def _inside(final: Any) -> list[Any]:
    params = final.get_params(deep=False)
    if library_of(final) == "catboost" and (ignored := params.get("ignored_features")):
        drop = make_column_transformer(
            ("drop", list(ignored)), remainder="passthrough", verbose_feature_names_out=False
        )
        return [drop.set_output(transform="pandas")]
    members = [params.get("estimator"), params.get("regressor")]
    members += [member for _, member in params.get("estimators", ())]
    found = [preparation(member) for member in members if hasattr(member, "fit")]
    # An ensemble sees whatever any member sees, so one member's steps hide too much at worst.
    return found[0] if found and all(found) else []
