"""Proposes averages of a few good models, which are scored from their members' predictions."""

from collections.abc import Mapping

import numpy as np
from sklearn.ensemble import VotingClassifier, VotingRegressor

from goodfit.analysis.results import Results
from goodfit.core.pipelines import can_be_nested
from goodfit.core.wrappers import wraps_network
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile


def best_of_each_shape(
    results: Results[Candidate], errors: Mapping[Candidate, float]
) -> list[Candidate]:
    """The best of each rival and of the user's kind, best first, without two that are the same."""
    shapes: dict[str, Candidate] = {}
    for each in sorted(errors, key=errors.__getitem__):
        shape, losses = "" if each.kind.own_kind else each.group, results.held_out[each].losses[0]
        if each.kind is Kind.CONSTANT or each.members or shape in shapes:
            continue
        others = (results.held_out[other].losses[0] for other in shapes.values())
        if not any(np.allclose(losses, other, 1e-3, 0) for other in others):
            shapes[shape] = each
        if len(shapes) == POLICY.most_members:
            break
    return list(shapes.values())


def blends(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """Of the best two, and of the best three."""
    data = results.validation.data
    if data.weights is not None or data.y.ndim > 1 or results.validation.loss.needs_model:
        return []  # scikit-learn's voting takes one target, and no weights into pipelines
    if data.column_target and wraps_network(profile.final):
        return []  # it would also flatten the column that the network needs
    regression, nests = data.classes is None, can_be_nested(profile.model)
    usable = (
        each
        for each in results.finishers
        if (regression or hasattr(each.model, "predict_proba"))
        and (nests or not each.kind.own_kind)
        and not (each is profile.own and profile.fixed_rounds)  # it would get no rows to stop on
    )
    shapes = best_of_each_shape(results, results.errors(usable))
    return [_blend(shapes[:size], regression) for size in range(2, len(shapes) + 1)]


def _blend(members: list[Candidate], regression: bool) -> Candidate:
    named = {f"model{place}": each for place, each in enumerate(members, 1)}
    models = [(name, each.model) for name, each in named.items()]
    setting = {
        f"{name}__{param}": value
        for name, each in named.items()
        for param, value in each.setting.items()
    }
    model = VotingRegressor(models) if regression else VotingClassifier(models, voting="soft")
    return Candidate(model, setting, Kind.RIVAL, "averages", members=members)
