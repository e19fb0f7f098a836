"""Which candidates still deserve more splits."""

from collections.abc import Collection, Mapping, Sequence

from goodfit.analysis.results import Results
from goodfit.search.blends import best_of_each_shape
from goodfit.search.candidate import Candidate, Kind, by_group
from goodfit.search.policy import POLICY


def contenders(
    results: Results[Candidate],
    field: Sequence[Candidate],
    refitted: Collection[Candidate],
    z: float,
    first_round: bool,
) -> set[Candidate]:
    """Those within `z` errors of beating a leader: overall, of the user's kind, or in a direction.

    The first round keeps more, since the blends and each group's best are chosen after it.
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
        reach = POLICY.blend_reach * min(means.values())
        keep |= {each for each in best_of_each_shape(results, means) if means[each] < reach}
    return keep | {member for each in keep for member in each.members}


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
