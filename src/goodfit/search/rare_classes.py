"""Proposes what suits a classifier to its metric: class weights, calibration and a threshold."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import FixedThresholdClassifier

from goodfit.analysis.decisions import PARTS, best_threshold, recalibrated_share
from goodfit.analysis.results import Results
from goodfit.core.boosters import library_of
from goodfit.core.pipelines import can_be_nested, steps_of
from goodfit.search.candidate import Candidate, Cut, Kind
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile

# Weights move a model's decisions. These metrics have no interest in that, or would be gamed by it.
_NOT_BY_DECISIONS = ("accuracy", "average_precision", "precision", "recall", "roc_auc", "top_k")
_OF_PROBABILITIES = ("neg_brier_score", "neg_log_loss", "d2_")
_WEIGHTS_OFF = {
    "class_weight": None,
    "is_unbalance": False,
    "scale_pos_weight": 1,
    "auto_class_weights": "None",
}
RANKS_BETTER = 0.93  # times the share of pairs that the model ranks wrongly
RARE = 0.5  # times an even share of the rows


def class_weights(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """On or off, where the user's own metric can say which is better."""
    data, scoring = results.validation.data, profile.scoring
    if data.classes is None or scoring is None or str(scoring).startswith(_NOT_BY_DECISIONS):
        return []
    (prefix, final), counts = steps_of(profile.model)[-1], np.bincount(data.target)
    params, label = final.get_params(), "class weights"
    setting: dict[str, Any] = {}
    if profile.objective.class_weights is not None:
        label = "no class weights or resampling"
        setting = {prefix + name: off for name, off in _WEIGHTS_OFF.items() if params.get(name)}
        samplers = (name for name, step in steps_of(profile.model) if hasattr(step, "fit_resample"))
        setting |= {name.removesuffix("__"): "passthrough" for name in samplers}
    elif counts.min() < RARE * counts.mean() and not str(scoring).startswith(_OF_PROBABILITIES):
        if "class_weight" in params:
            setting = {f"{prefix}class_weight": "balanced"}
        elif library_of(final) and len(counts) == 2:
            setting = {f"{prefix}scale_pos_weight": float(f"{counts[0] / counts[1]:.2g}")}
    changed = profile.with_setting(label, setting, simpler=False)
    return [replace(changed, kind=Kind.ADDED_STEP, mends=("class_balance",))] if setting else []


def calibration(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """It costs several fits a split, so only if it may beat the best of the model's own kind."""
    share, too_sure = recalibration(results, profile.own)
    errors = results.errors(each for each in results.finishers if each.kind.own_kind)
    hopeful = share < 1 - POLICY.worthwhile and share * errors[profile.own] < min(errors.values())
    if not (hopeful and can_be_nested(profile.model)):
        return []
    two = len(np.asarray(results.validation.data.classes)) == 2
    method = (
        "temperature" if not two else "sigmoid" if results.validation.cases < 1000 else "isotonic"
    )
    model = CalibratedClassifierCV(profile.model, method=method, cv=3)
    setting = {f"estimator__{name}": value for name, value in profile.base.items()}
    label = "calibrated probabilities"
    return [
        Candidate(model, setting, Kind.ADDED_STEP, label, label, {}, too_sure, ("miscalibrated",))
    ]


def recalibration(results: Results[Candidate], candidate: Candidate) -> tuple[float, bool]:
    """Only a plain loss of probabilities can tell. Class weights move them on purpose."""
    data, loss = results.validation.data, results.validation.loss
    if data.classes is None or not loss.smooth or loss.class_weights:
        return 1.0, False
    index, proba = results.held_out[candidate].by_row()
    return recalibrated_share(data.rows(index), proba, results.validation.units[index], loss)


def thresholds(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    """For the model, and for the best at ranking the rows: of its kind, and among the rivals."""
    data, loss = results.validation.data, results.validation.loss
    if data.classes is None or len(data.classes) != 2 or loss.smooth or loss.needs_model:
        return []
    if profile.scoring is None or str(profile.scoring).startswith(_NOT_BY_DECISIONS):
        return []

    usable = [
        each
        for each in results.finishers
        if hasattr(each.model, "predict_proba")
        and can_be_nested(each.model)
        and not (each.members or (each is profile.own and profile.fixed_rounds))
    ]
    pools = (
        [each for each in usable if each is profile.own],
        [each for each in usable if each.kind.own_kind],
        [each for each in usable if each.kind is Kind.RIVAL],
    )
    members = dict.fromkeys(min(pool, key=results.misranking) for pool in pools if pool)
    return [found for each in members if (found := _with_threshold(each, results))]


def _with_threshold(member: Candidate, results: Results[Candidate]) -> Candidate | None:
    validation, (index, proba) = results.validation, results.held_out[member].by_row()
    parts = validation.units[index] % PARTS

    def chosen_on(rows: np.ndarray) -> float | None:
        return best_threshold(validation.data.rows(index[rows]), proba[rows], validation.loss)

    if (threshold := chosen_on(parts >= 0)) is None:
        return None
    cut = Cut(member, np.array([chosen_on(parts != part) or 0.5 for part in range(PARTS)]))
    model = FixedThresholdClassifier(
        member.model, threshold=threshold, response_method="predict_proba"
    )
    # Unless the member orders the rows better, the gain is the threshold's, and shows no overfit.
    ranks_better = results.misranking(member) < RANKS_BETTER * results.misranking(
        results.finishers[0]
    )
    label = f"a threshold of {threshold:g}"
    if member.kind is not Kind.OWN:
        label = f"{member.change} and {label}"
    return Candidate(
        model,
        {f"estimator__{name}": value for name, value in member.setting.items()},
        Kind.ADDED_STEP if member.kind.own_kind else Kind.RIVAL,
        f"a threshold, {member.group}",
        label,
        simpler=ranks_better and member.simpler is not False,
        mends=("class_balance",),
        cut=cut,
    )
