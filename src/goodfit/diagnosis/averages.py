"""Averages of a few good models, which are scored from predictions that the race already has."""

from collections.abc import Mapping

import numpy as np
from sklearn.ensemble import VotingClassifier, VotingRegressor

from goodfit.core.early_stopping import stops_early
from goodfit.core.pipelines import can_be_nested, final_step
from goodfit.core.wrappers import wraps_network
from goodfit.diagnosis.candidate import Candidate, Kind
from goodfit.engine.lab import Lab
from goodfit.show.words import listing

MOST_MEMBERS = 3


def best_of_each_shape(errors: Mapping[Candidate, float]) -> list[Candidate]:
    """The best of each rival and of the user's kind, best first, without two that are the same."""
    shapes: dict[str, Candidate] = {}
    for each in sorted(errors, key=errors.__getitem__):
        shape = "" if each.kind.own_kind else each.line
        if each.kind is Kind.CONSTANT or each.members or shape in shapes:
            continue
        if not any(
            np.allclose(each.losses[0], other.losses[0], 1e-3, 0) for other in shapes.values()
        ):
            shapes[shape] = each
        if len(shapes) == MOST_MEMBERS:
            break
    return list(shapes.values())


def averages(lab: Lab, errors: Mapping[Candidate, float]) -> list[Candidate]:
    """Of the best two, and of the best three."""
    if lab.data.weights is not None or lab.data.y.ndim > 1 or lab.needs_whole_models:
        return []  # scikit-learn's voting takes one target, and no weights into pipelines
    if lab.data.column_target and any(wraps_network(final_step(each.model)) for each in errors):
        return []  # it would also flatten the column that the network needs
    regression = lab.data.classes is None
    usable = [each for each in errors if regression or hasattr(each.model, "predict_proba")]
    # Voting clones its members, and gives a booster no rows to stop on.
    usable = [
        each
        for each in usable
        if each.kind is not Kind.OWN or not stops_early(final_step(each.model))
    ]
    models = {id(each.model): each.model for each in usable}
    refused = {key for key, model in models.items() if not can_be_nested(model)}
    usable = [each for each in usable if id(each.model) not in refused]
    shapes = best_of_each_shape({each: errors[each] for each in usable})
    return [_average(shapes[:size], regression) for size in range(2, len(shapes) + 1)]


def _average(members: list[Candidate], regression: bool) -> Candidate:
    named = {f"model{place}": each for place, each in enumerate(members, 1)}
    models = [(name, each.model) for name, each in named.items()]
    setting = {
        f"{name}__{param}": value
        for name, each in named.items()
        for param, value in each.setting.items()
    }
    return Candidate(
        VotingRegressor(models) if regression else VotingClassifier(models, voting="soft"),
        setting,
        Kind.RIVAL,
        "averages",
        f"the average of {listing(each.name for each in members)}",
        members=members,
    )
