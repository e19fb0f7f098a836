"""Which candidates still deserve more splits."""

from collections.abc import Mapping, Sequence

from goodfit.diagnosis.averages import best_of_each_shape
from goodfit.diagnosis.candidate import Candidate, Kind, by_line
from goodfit.stats.held_out import HeldOut

NEAR = 1.25  # a model within this factor of the leader's loss may still improve an average


def contenders(
    field: Sequence[Candidate], evidence: HeldOut, z: float, first_round: bool
) -> set[Candidate]:
    """Those within `z` errors of beating a leader: overall, of the user's kind, or in a direction.

    The first round keeps more, since the averages and each line's best are chosen after it.
    """
    means = dict(zip(field, evidence.means, strict=True))
    keep = {each for each in field if each.kind in (Kind.OWN, Kind.CONSTANT)}
    for pool in _pools(field):
        leader = min(pool, key=means.__getitem__)
        behind = dict(zip(field, evidence.ratios(field.index(leader)), strict=True))
        keep |= {leader, *(each for each in pool if behind[each].bound(-z) < 0.99)}
    for line in by_line(field).values():
        keep = (keep - set(line)) | _of_line(line, keep, means, first_round)
    if first_round:
        lowest = min(means.values())
        keep |= {each for each in best_of_each_shape(means) if means[each] < NEAR * lowest}
    return keep | {member for each in keep for member in each.members}


def _pools(field: Sequence[Candidate]) -> list[Sequence[Candidate]]:
    own_kind = [each for each in field if each.kind.own_kind]
    steps = [each for each in own_kind if each.kind is not Kind.CURE]
    directions = [
        [each for each in steps if each.kind is Kind.OWN or each.simpler is simpler]
        for simpler in (True, False)
    ]
    return [field, own_kind, *directions]


def _of_line(
    line: Sequence[Candidate],
    hopeful: set[Candidate],
    means: Mapping[Candidate, float],
    first_round: bool,
) -> set[Candidate]:
    """A refit costs as much again, while a neighbour on a path comes nearly free."""
    places = [place for place, each in enumerate(line) if each in hopeful]
    if not places:
        return set()
    refitted = line[places[0]].refitted
    if first_round and not refitted:
        return set(line[max(places[0] - 2, 0) : places[-1] + 2])
    most = 3 if first_round else 1 if refitted else 4
    return set(sorted((line[place] for place in places), key=means.__getitem__)[:most])
