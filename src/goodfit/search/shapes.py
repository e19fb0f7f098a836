"""Proposes several parameters at once: a portfolio of shapes, and then the best one refined."""

from collections.abc import Iterator
from dataclasses import replace

from goodfit.analysis.results import Results
from goodfit.core.pipelines import configured, inner_steps, learner, rescales_target
from goodfit.core.settings import within
from goodfit.engine.plan import is_one_path
from goodfit.families.base import Shape
from goodfit.families.kinds.wrappers import inner_rows
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile
from goodfit.stats.validation import LARGE_TABLE, LONG_TABLE

MOST_REFITS = 3  # along a shape that no path serves


def joint_shapes(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    if not (shapes := profile.own.family.shapes):
        return []
    final = learner(configured(profile.model, profile.base))
    found = []
    rows = (
        inner_rows(profile.final, "regressor", profile.inputs[-1])
        if rescales_target(profile.final)
        else profile.inputs[-1]
    )
    for number, shape in enumerate(shapes(final, rows), 1):
        start = replace(profile.with_setting(f"shape {number}", {}, None), joint=True)
        found += _along(start, shape)
    return found


def refined_shapes(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """The best shape of the user's kind, and the best rival's if that leads them all."""
    if len(results.validation.data) >= LONG_TABLE:  # it would take as long as all the rest
        return []
    errors = results.errors(results.finishers)
    ranked = sorted(errors, key=errors.__getitem__)
    shapes = [each for each in ranked if each.joint and each.family.refine]
    best = [each for each in shapes if each.kind.own_kind][:1]
    # Beside a quick model on a small table, a rival's slower fits would be most of the wait.
    least = POLICY.small_table if profile.own.family.refine else POLICY.large_table
    large = len(results.validation.data) >= least
    best += [
        each
        for each in shapes[:large]
        if each.kind is Kind.RIVAL and errors[each] < POLICY.refining_reach * errors[ranked[0]]
    ]
    return [refined for each in best for refined in _refined(each, results)]


def varied_shape(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """The refined shape of the user's kind, with the family's variation."""
    if not (variation := profile.own.family.variation):
        return []
    if not (refined := [each for each in refined_shapes(profile, results) if each.kind.own_kind]):
        return []
    prefix, final = inner_steps(refined[0].estimator)[-1]
    change = {prefix + name: value for name, value in variation(final).items()}
    return [
        replace(each, group=f"{each.group}, varied", setting=setting, shown=setting)
        for each in refined
        for setting in [{**each.setting, **change}]
    ]


def longer_shape(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """The leading shape of the user's kind refined once more, if it still gains at its end."""
    errors = results.errors(each for each in results.finishers if each.kind.own_kind)
    best = min(errors, key=errors.__getitem__)
    *_, before, last = best, *(each for each in errors if each.group == best.group)
    gaining = best is last and errors[best] < (1 - POLICY.still_gaining) * errors[before]
    if not (best.joint and gaining and len(results.validation.data) < LARGE_TABLE):
        return []
    tried = {each.group for each in results.held_out}
    return [each for each in _refined(best, results) if each.group not in tried]


def _refined(best: Candidate, results: Results[Candidate]) -> Iterator[Candidate]:
    group = [each for each in results.held_out if each.group == best.group]
    prefix, final = inner_steps(best.model)[-1]
    shape = [within(prefix, each.setting) for each in group]
    if best.family.refine and len(group) > 1:
        start = replace(best, group=f"{best.group}, refined")
        yield from _along(start, best.family.refine(final, shape, group.index(best)))


def _along(start: Candidate, shape: Shape) -> list[Candidate]:
    prefix = inner_steps(start.model)[-1][0]
    own = [{prefix + name: value for name, value in each.items()} for each in shape]
    settings = [each | {k: v for k, v in start.setting.items() if k not in each} for each in own]
    if len(settings) > MOST_REFITS and not is_one_path(start.model, settings):
        settings = settings[-2:-1]
    return [replace(start, setting=each, shown=each) for each in settings]
