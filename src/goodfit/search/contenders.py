"""Which candidates still deserve more splits."""

from collections.abc import Collection, Mapping, Sequence

from goodfit.analysis.results import Results
from goodfit.search.blends import likely_members
from goodfit.search.candidate import Candidate, Kind, by_group
from goodfit.search.policy import POLICY


def contenders(
    results: Results[Candidate],
    field: Sequence[Candidate],
    refitted: Collection[Candidate],
    z: float,
    first_round: bool,
    late: bool,
) -> set[Candidate]:
    """Those within `z` errors of beating a leader: overall, of the user's kind, or in a direction.

    The first round keeps more, since the blends and each group's best are chosen after it.
    Only the best few shapes go on, and fewer still if the look is `late`.
    """
    losses = results.losses(field)
    means = dict(zip(field, losses.means, strict=True))
    keep = {each for each in field if each.kind in (Kind.OWN, Kind.CONSTANT)}
    for pool in _pools(field):
        leader = min(pool, key=means.__getitem__)
        behind = dict(zip(field, losses.ratios(field.index(leader)), strict=True))
        keep |= {leader, *(each for each in pool if behind[each].bound(-z) < POLICY.lead)}
    for group in by_group(field).values():
        keep = (keep - set(group)) | _of_group(group, keep, refitted, means, first_round)
    if first_round:
        keep = {each for each in keep if not each.joint} | _best_shapes(field, means, keep, late)
        helpers = {each.group for each in likely_members(results, field)}
        keep |= {each for each in field if each.group in helpers and each.joint}
        keep |= {min(by_group(field)[name], key=means.__getitem__) for name in helpers}
    return keep | {member for each in keep for member in each.members}


def _best_shapes(
    field: Sequence[Candidate],
    means: Mapping[Candidate, float],
    hopeful: set[Candidate],
    late: bool,
) -> set[Candidate]:
    """Each with all of its rounds, which come with one fit."""
    groups = by_group(
        sorted((each for each in field if each.joint), key=means.__getitem__)
    ).values()
    alive = [group for group in groups if not hopeful.isdisjoint(group)]
    own = [group for group in alive if group[0].kind.own_kind][: POLICY.own_shapes[late]]
    rivals = [group for group in alive if not group[0].kind.own_kind][: POLICY.rival_shapes[late]]
    return {each for group in own + rivals for each in group}


def _pools(field: Sequence[Candidate]) -> list[Sequence[Candidate]]:
    own_kind = [each for each in field if each.kind.own_kind]
    settings = [each for each in own_kind if each.kind is not Kind.ADDED_STEP]
    directions = [
        [each for each in settings if each.kind is Kind.OWN or each.simpler is simpler]
        for simpler in (True, False)
    ]
    return [field, own_kind, *directions]


def _of_group(
    group: Sequence[Candidate],
    hopeful: set[Candidate],
    refitted: Collection[Candidate],
    means: Mapping[Candidate, float],
    first_round: bool,
) -> set[Candidate]:
    """A refit costs as much again, while a neighbour on a path comes nearly free."""
    places = [place for place, each in enumerate(group) if each in hopeful]
    if not places:
        return set()
    costly = group[places[0]] in refitted
    if first_round and not costly:
        return set(group[max(places[0] - 2, 0) : places[-1] + 2])
    most = 3 if first_round else 1 if costly else 4
    return set(sorted((group[place] for place in places), key=means.__getitem__)[:most])
