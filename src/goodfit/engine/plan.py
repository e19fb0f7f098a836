"""Turn a list of settings into as few jobs as the paths allow."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

from sklearn.pipeline import Pipeline

from goodfit.core.pipelines import configured, inner_steps, repeatable, rescales_target
from goodfit.core.settings import Setting, short_name, within
from goodfit.families.base import Path
from goodfit.families.registry import all_paths


@dataclass(frozen=True)
class Step:
    """A pipeline step and the changes to make to a copy of it."""

    template: Any
    changes: Setting
    key: Hashable  # equal for steps that would fit alike, so that they are fitted once

    def to_read(self) -> Any:
        """The step with its changes, not to be fitted: without any, it is the user's own."""
        return configured(self.template, self.changes) if self.changes else self.template


@dataclass(frozen=True)
class Job:
    """Settings that one path serves together, or one setting to refit."""

    early: tuple[Step, ...]  # fitted once per split, whatever follows them
    late: tuple[Step, ...]  # what the path stands in for, or the model to refit
    positions: tuple[int, ...]
    path: type[Path] | None = None
    settings: tuple[Setting, ...] = ({},)  # along the path, in the late steps' own names
    reason: str = ""  # why there is no path

    @property
    def shares_rows(self) -> bool:
        """Whether its path saves work across splits, which early steps would prevent."""
        return bool(self.path and self.path.shares_rows and not self.early)


@dataclass(frozen=True)
class Rules:
    exact: bool = True  # only paths that give the estimator's own numbers
    whole: bool = False  # fit each model in one piece, for a scorer that looks inside it
    one_thread: bool = False  # hold each fit to one thread, so that results repeat exactly
    refit: frozenset[int] = frozenset()  # the positions of settings that no path may stand in for
    seed: int | None = None  # for every random state that is left to chance


def plan(model: Any, settings: Sequence[Setting], rules: Rules, first: int = 0) -> list[Job]:
    """Jobs that cover `settings`, whose positions are counted from `first`."""
    numbered = list(enumerate(settings, first))
    if rules.whole or not _separable(model):
        reason = "the scorer or the pipeline needs each model in one piece"
        return [
            Job(
                (),
                (Step(model, _seeds(model, rules) | dict(each), None),),
                (position,),
                reason=reason,
            )
            for position, each in numbered
        ]
    prefixes = tuple(prefix for prefix, step in inner_steps(model) if not rescales_target(step))
    # A setting may swap a whole step, and only then is it known which paths apply.
    variants = defaultdict(list)
    for position, setting in numbered:
        swaps = {name: value for name, value in setting.items() if not name.startswith(prefixes)}
        variants[_key(swaps)].append((position, setting, swaps))
    jobs = []
    for members in variants.values():
        swaps = members[0][2]
        variant = configured(model, swaps) if swaps else model
        seeds = _seeds(variant, rules)
        rest = [
            (position, seeds | {name: setting[name] for name in setting if name not in swaps})
            for position, setting, _ in members
        ]
        jobs += _cheapest(inner_steps(variant), rest, rules)
    return jobs


def is_one_path(model: Any, settings: Sequence[Setting]) -> bool:
    """Whether about one fit serves all these settings."""
    return len(plan(model, settings, Rules(exact=False))) <= 2


def _cheapest(
    steps: list[tuple[str, Any]], numbered: list[tuple[int, Any]], rules: Rules
) -> list[Job]:
    """The plan with the fewest fits, among those of every path that applies."""
    estimators = [step for _, step in steps]
    plans = []
    named = {short_name(name) for _, setting in numbered for name in setting}
    for path in sorted(all_paths(), key=lambda path: named.isdisjoint(path.varies)):
        if covered := path.covers(estimators):
            plans.append(list(_along(path, covered, steps, numbered, rules)))
            if len(plans[-1]) == 1 and plans[-1][0].path:
                break
    if plans:
        return min(plans, key=lambda jobs: (len(jobs), sum(job.path is None for job in jobs)))
    reason = f"{type(estimators[-1]).__name__} has no fast path"
    return [_refit(steps, position, setting, reason) for position, setting in numbered]


def _along(
    path: type[Path],
    covered: int,
    steps: list[tuple[str, Any]],
    numbered: list[tuple[int, Any]],
    rules: Rules,
) -> Iterator[Job]:
    owner = dict.fromkeys(path.varies, steps[-1][0])
    for prefix, step in steps[-covered:-1]:
        owner |= {name: prefix for name in path.varies if hasattr(step, name)}
    varied = {prefix + name: name for name, prefix in owner.items()}
    groups = defaultdict(list)
    for position, setting in numbered:
        fixed = {name: value for name, value in setting.items() if name not in varied}
        groups[_key(fixed)].append((position, setting, fixed))
    alone = "the settings differ in a parameter that has no path"
    serves_one = not rules.exact if path.iterative else path.shares_rows
    for members in groups.values():
        if len(members) == 1 and not serves_one:
            yield _refit(steps, *members[0][:2], alone)
            continue
        bound = _bind(steps, members[0][2])
        late = [step.to_read() for step in bound[-covered:]]
        params = dict(item for step in late for item in step.get_params(deep=False).items())
        served = []
        for position, setting, _ in members:
            own = {name: params[name] for name in path.varies if name in params}
            own |= {name: setting[full] for full, name in varied.items() if full in setting}
            if position in rules.refit:
                reason: str | None = "a real fit was asked for"
            elif path.covers(late) != covered:
                reason = "the earlier steps are set in a way that the path lacks"
            else:
                reason = _objection(path, params | own, rules)
            if reason:
                yield _refit(steps, position, setting, reason)
            else:
                served.append((position, setting, own))
        if len(served) > 1 or (served and serves_one):
            positions, _, along = zip(*served, strict=True)
            yield Job(bound[:-covered], bound[-covered:], positions, path, along)
        elif served:
            yield _refit(steps, *served[0][:2], alone)


def _objection(path: type[Path], params: Setting, rules: Rules) -> str | None:
    try:
        return path.objection(params, rules.exact)
    except (TypeError, ValueError):
        return "a parameter has an unexpected type"


def _refit(steps: list[tuple[str, Any]], position: int, setting: Setting, reason: str) -> Job:
    bound = _bind(steps, setting)
    return Job(bound[:-1], bound[-1:], (position,), reason=reason)


def _bind(steps: list[tuple[str, Any]], setting: Setting) -> tuple[Step, ...]:
    changes = [
        {
            name: value
            for name, value in within(prefix, setting).items()
            if not (rescales_target(step) and name.startswith("regressor__"))
        }
        for prefix, step in steps
    ]
    return tuple(
        Step(step, own, (id(step), _key(own)))
        for (_, step), own in zip(steps, changes, strict=True)
    )


def _seeds(model: Any, rules: Rules) -> dict[str, Any]:
    return {} if rules.seed is None else repeatable(model, rules.seed)


def _key(setting: Setting) -> Hashable:
    """Plain values compare by value and type (1 is not 1.0 to a forest); others by identity."""
    return frozenset(
        (name, type(value), value if isinstance(value, Number | str | None) else id(value))
        for name, value in setting.items()
    )


def _separable(model: Any) -> bool:
    """A subclass of Pipeline, such as one that resamples, may not run its steps one by one."""
    if not isinstance(model, Pipeline):
        return not rescales_target(model) or _separable(model.regressor)
    return type(model) is Pipeline and all(_separable(step) for _, step in model.steps)
