"""Held-out figures that cannot describe the model: zero, frozen, or at chance."""

from dataclasses import dataclass

import numpy as np

from goodfit.training.curve import MIN_POINTS, MetricCurve
from goodfit.training.names import ONE_SIDED, metric
from goodfit.training.runs import RunCurves

TRAINING_LEARNT = 0.15  # of the training curve's scale, before chance on held-out rows is odd
CLASSES = np.arange(2, 11)  # beyond ten classes, any accuracy under a tenth may be chance


@dataclass(frozen=True)
class BrokenMetric:
    name: str
    symptom: str  # completes "val_loss is ..."
    spoils_verdict: bool


def broken_metric(run: RunCurves) -> BrokenMetric | None:
    """The monitor if it is broken, or else the first other metric that is."""
    if not (monitor := run.held_out) or len(monitor.steps) < MIN_POINTS:
        return None
    training = [curve for curve in (run.train, run.loss) if curve and len(curve.steps) > 2]
    progress = max((c.trend.fall / c.scale for c in training if c.learnt), default=0.0)
    others = (c for c in run.others if _is_overall(c, monitor) and len(c.steps) >= MIN_POINTS)
    for curve in (monitor, *others):
        decides = curve is monitor or not monitor.learnt
        if symptom := _stuck(curve, progress):
            return BrokenMetric(curve.name, symptom, decides)
        if decides and progress > TRAINING_LEARNT and not curve.learnt and _at_chance(curve):
            return BrokenMetric(curve.name, "at chance while training learns", True)
    return None


def _is_overall(curve: MetricCurve, monitor: MetricCurve) -> bool:
    """One class, one part of a loss or recall alone can be stuck while the validation works."""
    m = metric(curve.name)
    one_sided = not ONE_SIDED.isdisjoint(m.quantity)
    return m.known and not one_sided and m.qualifiers <= metric(monitor.name).qualifiers


def _stuck(curve: MetricCurve, training_progress: float) -> str | None:
    kind, values = metric(curve.name).kind, curve.values
    if not values.any() and kind == "loss":
        return "0 throughout"
    perfect = values[-1] in (1, 100) if curve.higher_is_better else values[-1] == 0
    if training_progress and not perfect and np.all(values == values[0]):
        return f"{values[0]:.4g} throughout while training learns"
    return None


def _at_chance(curve: MetricCurve) -> bool:
    m, values = metric(curve.name), curve.values
    if m.kind == "loss":  # the log loss of equal probabilities
        return bool((np.abs(values[:, None] / np.log(CLASSES) - 1).max(axis=0) < 0.02).any())
    is_error_rate = m.kind == "error" and set(m.quantity) <= {"error", "err", "rate", "merror"}
    if not (m.kind == "score" or is_error_rate) or np.abs(values).max() > 100:
        return False
    whole = 100 if np.abs(values).max() > 1 else 1
    best = is_error_rate - curve.trend.minimum / whole
    slack = min(max(0.02, 2 * curve.trend.noise / whole), 0.06)
    if any("auc" in word or word == "auroc" for word in m.quantity):
        return abs(best - 0.5) <= slack or best < 0.1
    if is_error_rate or any(word.startswith(("acc", "top", "f1")) for word in m.quantity):
        return best < 0.1 or bool(np.abs(best - 1 / CLASSES).min() <= slack)
    return best <= 0.005
