"""Proposes other values of the model's own parameters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from goodfit.analysis.results import Results
from goodfit.core.pipelines import inner_steps, learner
from goodfit.engine.given_grid import checked_grid
from goodfit.engine.plan import is_one_path
from goodfit.engine.ranges import Range
from goodfit.families.registry import axes_of, own_axes
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile

GIVEN_GRID = "the given grid"


def main_axis(profile: ModelProfile) -> list[Candidate]:
    return [each for span in profile.ranges[:1] for each in _along(profile, span, span.values)]


def given_grid(profile: ModelProfile, grid: Any) -> list[Candidate]:
    known, axes = profile.model.get_params(), axes_of(profile.model)
    found = []
    for setting in [] if grid is None else checked_grid(profile.model, grid):
        steps = {
            np.sign(axes[name].flexibility(value) - axes[name].flexibility(known[name]))
            if name in axes and name in known
            else np.nan
            for name, value in setting.items()
            if value is not known.get(name) and not np.array_equal(value, known.get(name))
        }
        if steps:
            simpler = True if steps == {-1} else False if steps == {1} else None
            found.append(profile.with_setting(GIVEN_GRID, setting, simpler))
    return found


def other_axes(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    gap, prefix = has_gap(profile, results), inner_steps(profile.model)[-1][0]
    # A booster's shapes move all of its axes.
    shaped = {
        prefix + axis.param
        for axis in own_axes(learner(profile.model))
        if profile.own.family.refine
    }
    found = [
        each
        for span in profile.ranges[1:]
        if span.name not in shaped
        for each in _with_fewer_rounds(profile, _along(profile, span, span.values))
        if gap or not each.simpler
    ]
    if profile.longer:
        longer = profile.with_setting("longer training", {}, simpler=False)
        found.append(replace(longer, mends=("not_converged",)))
    return found


def wider_axis(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """More of the main axis, if its edge gains clearly on the setting next best."""
    if not profile.ranges or profile.own.family.refine:
        return []
    span = profile.ranges[0]
    span = span.including(
        [each.setting[span.name] for each in results.held_out if each.group == span.name]
    )
    errors = results.errors(
        each for each in results.finishers if each.group == span.name or each is profile.own
    )
    best, *rest = sorted(errors, key=errors.__getitem__)
    more = span.beyond(best.setting.get(span.name, span.own))
    if not more or not rest:
        return []
    gain = 1 - results.losses([rest[0], best]).ratios(0)[1].bound(POLICY.luck)
    return _along(profile, span, more) if gain >= POLICY.worthwhile / 2 else []


def has_gap(profile: ModelProfile, results: Results[Candidate]) -> bool:
    """Whether the model does enough better on its training rows for a simpler one to help."""
    held_out = results.losses([profile.own]).means[0]
    return bool(results.held_out[profile.own].train_loss < POLICY.gap * held_out)


def _along(profile: ModelProfile, span: Range, values: Sequence[Any]) -> list[Candidate]:
    flexibility = span.axis.flexibility
    return [
        profile.with_setting(
            span.name,
            {span.name: value},
            None if profile.longer else bool(flexibility(value) < flexibility(span.own)),
        )
        for value in values
        # A smaller ensemble can only win by luck.
        if value != span.own and (span.axis.role != "ensemble" or value > span.own)
    ]


def _with_fewer_rounds(profile: ModelProfile, found: list[Candidate]) -> list[Candidate]:
    """Where fewer rounds or epochs come free with each fit, they are tried too."""
    main = profile.ranges[0]
    if main.axis.role == "training" and is_one_path(profile.model, main.settings):
        fewer = [value for value in main.values if value is not None and value < main.own]
        for each, value in product(list(found), fewer[-6:]):
            both = profile.with_setting(each.group, {**each.setting, main.name: value}, True)
            # Two changes that pull opposite ways are no step along an axis.
            found.append(
                both if each.simpler else replace(both, kind=Kind.ADDED_STEP, simpler=None)
            )
    return found
