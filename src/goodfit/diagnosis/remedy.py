"""The changes that were tried, as users see them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sklearn.pipeline import Pipeline

from goodfit.core.boosters import library_of
from goodfit.core.estimate import Estimate
from goodfit.core.pipelines import can_be_nested, configured, parts_of
from goodfit.core.settings import Setting
from goodfit.diagnosis.candidate import Candidate, Kind
from goodfit.diagnosis.verdict import Judge
from goodfit.show.source import assignment
from goodfit.stats.held_out import Ratio


@dataclass(frozen=True, eq=False)
class Remedy:
    """`code` expects the diagnosed model in a variable `model`, and leaves the remedy there."""

    description: str
    estimator: Any = field(repr=False)  # unfitted
    gain: Estimate  # the share of the error that it removes; negative if it adds to the error
    code: str = field(repr=False)
    cures: str  # "variance", "bias", or "" for another kind of model
    setting: Setting | None = field(default=None, repr=False)  # if `set_params` is all it takes


def remedies(
    judge: Judge,
    standings: Mapping[Candidate, Ratio],
    about: Candidate,
    chosen: list[Candidate],
    standalone: bool,
    needs_copy: bool,
) -> dict[Candidate, Remedy]:
    """The best candidate of each line and direction, best first. `chosen` ones stand for theirs,
    and the one that the report is `about` is no remedy.

    The code of a `standalone` remedy builds everything, for a reader who has no `model`.
    """

    def cures(candidate: Candidate) -> str:
        if not candidate.kind.own_kind:
            return ""
        return "variance" if judge.is_simpler(candidate) else "bias"

    def group(candidate: Candidate) -> tuple[str, str]:
        return candidate.line, cures(candidate) if candidate.kind is Kind.SETTING else ""

    best: dict[tuple[str, str], Candidate] = {}
    ranked = sorted(
        standings, key=lambda each: (each not in judge.finishers, standings[each].value)
    )
    for candidate in ranked:
        best.setdefault(group(candidate), candidate)
    best |= {group(each): each for each in chosen}
    best.pop(group(about))
    model = judge.own.model
    clonable = can_be_nested(model)
    known = {} if standalone or (needs_copy and not clonable) else _parts(model, "model")
    return {
        each: Remedy(
            each.description,
            configured(each.model, each.setting),
            standings[each].gain,
            _code(each, known if clonable or each.model is model else {}, needs_copy),
            cures(each),
            dict(each.setting) if each.model is model else None,
        )
        for each in sorted(
            {*best.values(), *chosen}, key=lambda c: (standings[c].value, c.description)
        )
    }


def keeps_its_fit(model: Any) -> bool:
    """Whether a new setting needs a copy: a warm start goes on from the old fit, and a fitted
    CatBoost model refuses any change.
    """
    return any(
        getattr(part, "warm_start", False) or (library_of(part) == "catboost" and part.is_fitted())
        for part in parts_of(model).values()
    )


def _code(candidate: Candidate, known: Mapping[int, str], needs_copy: bool) -> str:
    code = assignment(candidate.model, candidate.setting, known)
    if not (known and needs_copy):
        return code
    *imports, statement = code.rsplit("\n\n", 1)
    lines = {"from sklearn.base import clone", *"".join(imports).splitlines()}
    return "\n".join([*sorted(lines), "", "model = clone(model)  # unfitted", statement])


def _parts(model: Any, name: str) -> dict[int, str]:
    """An expression for the model and for each of its steps."""
    parts = {id(model): name}
    if isinstance(model, Pipeline):
        for place, (_, step) in enumerate(model.steps):
            if hasattr(step, "fit"):
                parts |= _parts(step, f"{name}[{place}]")
    return parts
