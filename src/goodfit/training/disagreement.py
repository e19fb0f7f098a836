"""A held-out loss and the task's own metric that point to different checkpoints."""

from dataclasses import dataclass

import numpy as np

from goodfit.training.curve import AS_GOOD, MARGIN, MIN_POINTS, SIGNIFICANT_RISE, MetricCurve
from goodfit.training.names import MetricName, metric
from goodfit.training.runs import RunCurves

FEWEST_ANSWERS = 4.5  # by which a score must differ


@dataclass(frozen=True)
class Disagreement:
    loss: MetricCurve
    task: MetricCurve  # the one to choose by


def find_disagreement(run: RunCurves) -> Disagreement | None:
    if run.held_out is None or len(run.held_out.steps) < MIN_POINTS:
        return None
    monitor = metric(run.held_out.name)
    others = [
        curve
        for curve in run.others
        if len(curve.steps) >= MIN_POINTS and metric(curve.name).split in (monitor.split, None)
    ]
    if _is_loss(monitor):
        pairs = [(run.held_out, task) for task in _task_metrics(run.held_out, others)]
    else:  # a part of the loss, such as a detector's box loss, is not expected to agree
        losses = (curve for curve in others if _is_loss(metric(curve.name)))
        whole = (each for each in losses if metric(each.name).qualifiers <= monitor.qualifiers)
        pairs = [(loss, run.held_out) for loss in whole]
    # On few validation rows a score wanders by a few answers, more slowly than noise does.
    wander = FEWEST_ANSWERS * max((_resolution(task) for _, task in pairs), default=0.0)
    return next((Disagreement(*pair) for pair in pairs if _disagree(*pair, wander)), None)


def _is_loss(m: MetricName) -> bool:
    """Perplexity and bits per character are the log loss in other units."""
    return m.kind == "loss" or not {"perplexity", "ppl", "bpc"}.isdisjoint(m.quantity)


def _task_metrics(loss: MetricCurve, others: list[MetricCurve]) -> list[MetricCurve]:
    """The broadest errors and scores on the same evaluation set as the loss."""
    names = {curve.name: metric(curve.name) for curve in others}
    own_set = metric(loss.name).qualifiers
    # Words of the loss's name are those of its set only if the log has losses on other sets.
    if not any(m.kind == "loss" and m.qualifiers for m in names.values()):
        own_set = set()
    tasks = [m for m in names.values() if (m.known or "score" in m.quantity) and not _is_loss(m)]
    tasks = [m for m in tasks if own_set <= m.qualifiers]
    broadest = min((m.narrowness for m in tasks), default=None)
    return [c for c in others if names[c.name] in tasks and names[c.name].narrowness == broadest]


def _disagree(loss: MetricCurve, task: MetricCurve, wander: float) -> bool:
    """Whether choosing by the loss clearly costs the task, or only the task has got worse."""
    least = max(SIGNIFICANT_RISE * task.trend.rise_error, wander * task.scale)
    if task.worsened and not loss.worsened:
        return task.trend.rise > least
    cost = task.level_at(loss.best_step) - task.trend.minimum
    loss_rose = loss.level_at(task.best_step) - loss.trend.minimum > AS_GOOD * loss.scale
    return cost > max((AS_GOOD if loss_rose and loss.certain_rise else MARGIN) * task.scale, least)


def _resolution(curve: MetricCurve) -> float:
    """One answer as a share of the scale, if the same values recur often enough to tell."""
    distinct = np.unique(curve.values)
    recur = 2 < len(distinct) < 0.8 * len(curve.values)
    return float(np.diff(distinct).min()) / curve.scale if recur else 0.0
