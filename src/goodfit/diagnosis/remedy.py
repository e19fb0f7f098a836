"""The candidates that were tried, as users see them."""

from collections.abc import Collection, Sequence
from typing import Any

from sklearn.pipeline import Pipeline

from goodfit.analysis.results import Standings
from goodfit.core.boosters import library_of
from goodfit.core.pipelines import can_be_nested, parts_of
from goodfit.diagnosis.summary import Remedy
from goodfit.diagnosis.verdict import is_simpler
from goodfit.search.candidate import Candidate, Kind
from goodfit.show.source import assignment


def remedies(
    standings: Standings[Candidate],
    about: Candidate,
    chosen: Sequence[Candidate],
    given: Any,
    drawn: Collection[str],
) -> dict[Candidate, Remedy]:
    """The best candidate of each group and direction, best first.

    The `chosen` ones stand for their groups, and the one that the report is `about` is no remedy.
    `given` is the model that the reader has in a variable, if any, for the code to start from.
    The groups that are `drawn` as a curve give the lowest point of it, on however few splits.
    """

    def group(candidate: Candidate) -> tuple[str, str]:
        return candidate.group, cures(
            standings, candidate
        ) if candidate.kind is Kind.SETTING else ""

    best: dict[tuple[str, str], Candidate] = {}
    model = standings.own.model
    preferred = {*standings.finishers, *(each for each in standings.ratios if each.group in drawn)}
    for each in sorted(standings.ratios, key=lambda c: (c not in preferred, standings.value(c))):
        best.setdefault(group(each), each)
    best |= {group(each): each for each in chosen}
    best.pop(group(about))
    return {
        each: Remedy(
            each.description,
            each.estimator,
            standings.ratios[each].gain,
            _code(each, model, given),
            cures(standings, each),
            dict(each.setting) if each.model is model else None,
            each.change,
            listed_group(each),
        )
        for each in sorted(
            {*best.values(), *chosen}, key=lambda c: (standings.value(c), c.description)
        )
    }


def listed_group(candidate: Candidate) -> str:
    if candidate.joint:
        return f"shapes of {candidate.name}"
    return candidate.group if candidate.kind is Kind.CONSTANT else candidate.description


def cures(standings: Standings[Candidate], candidate: Candidate) -> str:
    if not candidate.kind.own_kind:
        return ""
    return "variance" if is_simpler(standings, candidate) else "bias"


def _code(candidate: Candidate, model: Any, given: Any) -> str:
    needs_copy = given is not None and _keeps_its_fit(given)
    needs_clone = needs_copy or candidate.model is not model
    if given is None or (needs_clone and not can_be_nested(model)):
        return assignment(candidate.model, candidate.setting, {})
    code = assignment(candidate.model, candidate.setting, _parts(model, "model"))
    if not needs_copy:
        return code
    *imports, statement = code.rsplit("\n\n", 1)
    lines = {"from sklearn.base import clone", *"".join(imports).splitlines()}
    return "\n".join([*sorted(lines), "", "model = clone(model)  # unfitted", statement])


def _keeps_its_fit(model: Any) -> bool:
    """A warm start goes on from the old fit, and a fitted CatBoost model refuses any change."""
    return any(
        getattr(part, "warm_start", False) or (library_of(part) == "catboost" and part.is_fitted())
        for part in parts_of(model).values()
    )


def _parts(model: Any, name: str) -> dict[int, str]:
    """An expression for the model and for each of its steps."""
    parts = {id(model): name}
    if isinstance(model, Pipeline):
        for place, (_, step) in enumerate(model.steps):
            if hasattr(step, "fit"):
                parts |= _parts(step, f"{name}[{place}]")
    return parts
