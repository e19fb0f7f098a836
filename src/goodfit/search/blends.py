"""Proposes a weighted average of good models, which is scored from its members' predictions."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import VotingClassifier, VotingRegressor

from goodfit.analysis.results import Results
from goodfit.core.data import Array
from goodfit.core.pipelines import can_be_nested
from goodfit.core.wrappers import wraps_network
from goodfit.search.candidate import Blend, Candidate, Kind, by_group
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile

PARTS = 5  # of the held-out rows; each is scored with weights learnt on the others


def blends(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    data = results.validation.data
    if data.column_target and wraps_network(profile.final):
        return []  # voting would flatten the column that the network needs
    nests = can_be_nested(profile.model)
    usable = (
        each
        for each in results.finishers
        if (nests or not each.kind.own_kind)
        and not (each is profile.own and profile.fixed_rounds)  # it would get no rows to stop on
    )
    if len(pool := _pool(results, usable)) < 2:
        return []
    residuals, units = _residuals(results, pool)
    parts = units % PARTS
    weights = np.array([_weights(residuals[:, parts != part]) for part in range(PARTS)])
    shares = dict(zip(pool, _weights(residuals).round(2).tolist(), strict=True))
    shares = {each: shares[each] for each in sorted(pool, key=lambda c: -shares[c]) if shares[each]}
    used = [bool(weights[:, place].any() or each in shares) for place, each in enumerate(pool)]
    members = [each for each, is_used in zip(pool, used, strict=True) if is_used]
    blend = Blend(members, weights[:, used], shares)
    return [_candidate(blend, data.classes is None)] if len(shares) > 1 else []


def likely_members(results: Results[Candidate], field: Iterable[Candidate]) -> list[Candidate]:
    """Those that a blend would use, judging by the splits so far."""
    if len(pool := _pool(results, field)) < 2:
        return []
    weights = _weights(_residuals(results, pool)[0])
    return [each for each, weight in zip(pool, weights, strict=True) if weight]


def _pool(results: Results[Candidate], field: Iterable[Candidate]) -> list[Candidate]:
    """The best of each rival, and the best two of the user's kind."""
    data = results.validation.data
    if data.weights is not None or data.y.ndim > 1 or results.validation.loss.needs_model:
        return []  # scikit-learn's voting takes one target, and no weights into pipelines
    singles = [
        each
        for each in field
        if each.kind is not Kind.CONSTANT
        and not each.members
        and (data.classes is None or hasattr(each.model, "predict_proba"))
    ]
    means = dict(zip(singles, results.losses(singles).means, strict=True)) if singles else {}
    leaders = sorted(
        (min(group, key=means.__getitem__) for group in by_group(singles).values()),
        key=means.__getitem__,
    )
    own = [each for each in leaders if each.kind.own_kind][: POLICY.most_of_own_kind]
    return [
        each
        for each in leaders
        if (each in own or not each.kind.own_kind)
        and means[each] <= POLICY.blend_reach * means[leaders[0]]
    ][: POLICY.most_members]


def _residuals(results: Results[Candidate], pool: Sequence[Candidate]) -> tuple[Array, Array]:
    """(members, rows, outputs) on the splits that all have seen, and each row's unit."""
    records, data = [results.held_out[each] for each in pool], results.validation.data
    splits = min(map(len, records))
    rows = np.concatenate(records[0].rows[:splits])
    predictions = np.stack([np.concatenate(each.predictions[:splits]) for each in records])
    target = data.target[rows]
    truth = target if data.classes is None else target[:, None] == np.arange(len(data.classes))
    residuals = (predictions - truth).reshape(len(pool), len(rows), -1)
    if class_weights := results.validation.loss.class_weights:
        residuals = residuals * np.sqrt(class_weights)[target, None]
    return residuals, results.validation.units[rows]


def _weights(residuals: Array) -> Array:
    """Non-negative least squares with a sum of one, drawn towards equal weights."""
    members, rows = residuals.shape[:2]
    flat = residuals.reshape(members, -1)
    gram = flat @ flat.T
    gram = gram / (gram.diagonal().min() or 1) + np.eye(members) / (
        max(rows, 1) * POLICY.weight_spread**2
    )
    kept = np.ones(members, bool)
    while True:
        # For w >= 0, the minimum of w'Gw - 2 sum(w) is that of w'Gw with a sum of one, scaled.
        root = np.linalg.cholesky(gram[np.ix_(kept, kept)])
        weights = np.zeros(members)
        weights[kept] = nnls(root.T, np.linalg.solve(root, np.ones(kept.sum())))[0]
        weights /= weights.sum()
        lightest = np.where(kept, weights, np.inf).argmin()
        if weights[lightest] >= POLICY.least_weight:
            return weights
        kept[lightest] = False


def _candidate(blend: Blend, regression: bool) -> Candidate:
    named = {f"model{place}": each for place, each in enumerate(blend.shares, 1)}
    models, weights = [(name, each.model) for name, each in named.items()], [*blend.shares.values()]
    setting = {
        f"{name}__{param}": value
        for name, each in named.items()
        for param, value in each.setting.items()
    }
    model = (
        VotingRegressor(models, weights=weights)
        if regression
        else VotingClassifier(models, voting="soft", weights=weights)
    )
    return Candidate(model, setting, Kind.RIVAL, "a blend", blend=blend)
