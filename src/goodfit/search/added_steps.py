"""Proposes the user's own kind of model with a step or a penalty added."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, PolynomialFeatures, StandardScaler

from goodfit.analysis.results import Results
from goodfit.core.clip import Clip, usual_range
from goodfit.core.data import Rows
from goodfit.core.log_target import LogTarget, is_skewed
from goodfit.core.pipelines import chain, configured, inner_steps, rescales_target, steps_of
from goodfit.core.settings import Setting
from goodfit.core.splines import Splines
from goodfit.engine.plan import is_one_path
from goodfit.engine.ranges import ranges_on
from goodfit.families.kinds.logistic import MANY_CLASSES
from goodfit.families.polynomial_regression import PolynomialRegression
from goodfit.families.registry import axes_of
from goodfit.families.solvers.linear import column_variances
from goodfit.search.axes import has_gap
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.profile import ModelProfile
from goodfit.search.rivals import MOST_FOR_PAIRS, selector, suits_splines
from goodfit.stats.validation import LARGE_TABLE

MOST_REFITS = 7  # along the main axis of a changed model
_MENDED_BY_SCALING = ("ill_conditioned", "not_converged")


def added_steps(
    profile: ModelProfile, results: Results[Candidate], ill_conditioned: bool
) -> list[Candidate]:
    # Steps can be added only to a plain pipeline whose last step receives numbers.
    plain = type(profile.model) is Pipeline or not isinstance(profile.model, Pipeline)
    if not (plain and profile.inputs[-1].is_numeric):
        return []
    return [
        *_of_family(profile),
        *_for_wild_values(profile),
        *(_for_rounding if ill_conditioned else _for_scale)(profile),
        *_for_skew(profile, results.validation.loss.quadratic),
        *_for_bias(profile),
        *(_for_variance(profile) if has_gap(profile, results) else ()),
    ]


def along_main_axis(
    profile: ModelProfile,
    model: Any,
    group: str,
    label: str | None = None,
    fixed: Setting | None = None,
    mends: tuple[str, ...] = (),
    most_refits: int = MOST_REFITS,
) -> list[Candidate]:
    """A changed model along the main axis, or along its own if its last step is new."""
    fixed = {**profile.renamed(profile.base, model), **(fixed or {})}
    try:
        spans = ranges_on(configured(model, fixed), profile.inputs[0])
    except (ValueError, TypeError):
        return []
    prefix, final = steps_of(model)[-1]
    wanted = {prefix + name for name in axes_of(final)}
    if any(step is profile.final for _, step in inner_steps(model)):
        wanted = profile.main_axis_in(model)
    span = next((span for span in spans if span.name in wanted), None)
    settings = [fixed] if span is None else [{**fixed, **each} for each in span.settings]
    # Without a fast path, try one setting. If it wins, a combination sweeps the axis.
    if len(settings) > most_refits and not is_one_path(model, settings):
        settings = [fixed]
    label = group if label is None else label
    return [
        Candidate(model, each, Kind.ADDED_STEP, group, label, each, mends=mends)
        for each in settings
    ]


def _of_family(profile: ModelProfile) -> Iterator[Candidate]:
    rows, prefix = profile.inputs[-1], steps_of(profile.model)[-1][0]
    for cure in profile.family.cures(profile.final, rows) if profile.family.cures else ():
        label = cure.description
        if cure.replacement is None:
            setting = {prefix + name: value for name, value in (cure.setting or {}).items()}
            yield Candidate(
                profile.model, setting, Kind.ADDED_STEP, label, label, simpler=cure.simpler
            )
        else:
            model = chain(*profile.early, *_scaler(rows), cure.replacement)
            yield from along_main_axis(profile, model, label)


def _for_wild_values(profile: ModelProfile) -> list[Candidate]:
    """Clip the inputs as soon as they are numbers, before a scaler learns from a wild one."""
    place, X = next((at, rows.matrix) for at, rows in enumerate(profile.inputs) if rows.is_numeric)
    if sparse.issparse(X) or not (profile.family.linear or profile.family.needs_scaling):
        return []
    if np.array_equal(usual_range(X), (X.min(axis=0), X.max(axis=0))):
        return []
    model = chain(*profile.early[:place], Clip(), *profile.early[place:], profile.final)
    return along_main_axis(profile, model, "clipping wild values", mends=("outlier",))


def _for_scale(profile: ModelProfile) -> list[Candidate]:
    scaler = _scaler(profile.inputs[-1]) if profile.family.needs_scaling else []
    return _scaled(profile, *profile.early, *scaler) if scaler else []


def _for_rounding(profile: ModelProfile) -> Iterator[Candidate]:
    """Scale the inputs before any powers are taken, or take the powers exactly."""
    before = list(takewhile(lambda step: type(step) is not PolynomialFeatures, profile.early))
    from_powers = profile.early[len(before) :]
    yield from _scaled(profile, *before, StandardScaler(), *from_powers)
    if from_powers and type(profile.final) is LinearRegression:
        model, label = chain(*before, PolynomialRegression()), "a numerically exact polynomial"
        yield from along_main_axis(profile, model, label, mends=("ill_conditioned",))


def _scaled(profile: ModelProfile, *early: Any) -> list[Candidate]:
    model = chain(*early, profile.final)
    return along_main_axis(profile, model, "scaled inputs", mends=_MENDED_BY_SCALING, most_refits=1)


def _for_skew(profile: ModelProfile, for_the_mean: bool) -> list[Candidate]:
    """A booster's shapes include a logarithmic link instead."""
    family, plain = profile.family, not (profile.objective.reason or rescales_target(profile.final))
    if not plain or family.refine or not is_skewed(profile.inputs[0].target):
        return []
    model = chain(*profile.early, LogTarget(profile.final, for_the_mean))
    return along_main_axis(profile, model, "a logarithm of the target", most_refits=1)


def _for_bias(profile: ModelProfile) -> Iterator[Candidate]:
    rows, early, final = profile.inputs[-1], profile.early, profile.final
    expands = any(isinstance(step, PolynomialFeatures) for step in early)
    costly = rows.data.classes is not None and len(rows.data.classes) > MANY_CLASSES
    if not profile.family.linear or expands or costly or sparse.issparse(rows.matrix):
        return
    if suits_splines(rows.matrix, len(rows.data)):
        yield from along_main_axis(profile, chain(*early, Splines(), final), "spline features")
    if rows.matrix.shape[1] <= MOST_FOR_PAIRS:
        squares = PolynomialFeatures(2, include_bias=False)
        model = chain(*early, Clip(), *_scaler(rows), squares, final)
        yield from along_main_axis(profile, model, "squares and products of the inputs")


def _for_variance(profile: ModelProfile) -> Iterator[Candidate]:
    rows, family = profile.inputs[-1], profile.family
    counts = [count for count in (3, 10, 30, 300) if 2 * count <= rows.matrix.shape[1]]
    # Trees choose their own columns, so they get one try. A booster's shapes sample them, and on
    # a large table a forest's must do too.
    tries = 3 if family.needs_scaling or family.linear else 1
    sampled = family.refine or (family.shapes and tries == 1 and len(rows.data) >= LARGE_TABLE)
    for count in counts[-tries:] if rows.target.ndim == 1 and not sampled else ():
        model = chain(*profile.early, selector(rows, count), profile.final)
        setting, label = (
            profile.renamed(profile.base, model),
            f"only the {count} most telling columns",
        )
        yield Candidate(model, setting, Kind.ADDED_STEP, "fewer columns", label)
    if family.unstable:
        kind = BaggingRegressor if rows.data.classes is None else BaggingClassifier
        model = chain(*profile.early, kind(profile.final, n_estimators=20, random_state=0))
        yield Candidate(model, {}, Kind.ADDED_STEP, "bagging", "bagging 20 of them", simpler=True)


def _scaler(rows: Rows) -> list[Any]:
    """A scaler, if the columns differ much in size or lie far from unit size."""
    variances = column_variances(rows)
    spreads = np.sqrt(variances[variances > 0])
    if not len(spreads) or (spreads.max() < 3 * spreads.min() and 0.1 < spreads.max() < 10):
        return []
    return [MaxAbsScaler() if sparse.issparse(rows.matrix) else StandardScaler()]
