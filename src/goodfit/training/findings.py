"""What a log shows beside its verdict."""

from collections.abc import Iterator

import numpy as np

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.show.words import count, listing, number
from goodfit.training.choice import same_quantity
from goodfit.training.curve import MARGIN, MetricCurve
from goodfit.training.history import Event, History
from goodfit.training.names import metric
from goodfit.training.runs import RunCurves
from goodfit.training.verdict import MIN_POINTS, CurveVerdict, as_step

KINDS = (
    "assumed_training_set", "cut_off", "damaged_lines", "harmless_gap", "inferred_direction",
    "lucky_minimum", "not_finite", "overconfident", "restarts", "resumed", "skipped_file",
    "slow_start", "validation_below_training",
)  # fmt: skip


def file_findings(history: History) -> Iterator[Finding]:
    if Event.CUT_OFF in history.events:
        yield Finding("cut_off", "The last record is incomplete, as if the run were still going.")
    if damaged := len(history.events.get(Event.DAMAGED, ())):
        message = f"Skipped what could not be read, in {count(damaged, 'place')}."
        yield Finding("damaged_lines", message)


def run_findings(run: RunCurves, reading: CurveVerdict, unit: str) -> Iterator[Finding]:
    held_out, train, others = run.held_out, run.train, run.others
    if held_out is None:
        return
    name = held_out.name
    if resumed := held_out.resumed_at:
        places = listing(map(as_step, resumed))
        yield Finding("resumed", f"The run went back to {unit} {places}; the later values count.")
    if reading.verdict == Verdict.DIVERGED or len(held_out.steps) < MIN_POINTS:
        return
    for curve in filter(None, (run.loss, *others)):
        if (step := curve.not_finite_from) is not None:
            message = f"{curve.name} is NaN or infinite from {unit} {as_step(step)} on."
            yield Finding("not_finite", message, (curve.name,))
    if missing := len(held_out.logged_steps) - len(held_out.steps):
        message = f"Left out {count(missing, 'NaN or infinite value')} of {name}."
        yield Finding("not_finite", message, (name,))
    if held_out.lucky:
        typical = number(held_out.trend.minimum * (-1 if held_out.higher_is_better else 1))
        message = f"The best {name} stands alone. Its neighbours suggest about {typical}."
        yield Finding("lucky_minimum", message, (name,))
    yield from _slow_start(held_out, unit)
    if reading.verdict == Verdict.OVERFIT and metric(name).kind == "loss":
        yield from _overconfidence(held_out, run, unit)
    if train and len(train.steps) and same_quantity(name, train.name):
        yield from _gap(reading, held_out, train)


def _slow_start(held_out: MetricCurve, unit: str) -> Iterator[Finding]:
    trend = held_out.trend
    start = int(np.argmax(trend.level < trend.level[0] - 0.05 * trend.fall))
    if held_out.learnt and start >= max(MIN_POINTS, len(trend.level) / 5):
        yield Finding(
            "slow_start",
            f"Learning began only at {unit} {as_step(trend.steps[start])}.",
            advice="Let future runs get past that plateau. Normalised inputs, another "
            "initialisation or a higher learning rate may shorten it.",
        )


def _overconfidence(held_out: MetricCurve, run: RunCurves, unit: str) -> Iterator[Finding]:
    """A loss that rises while more answers are right: the errors grow more confident."""
    turn = held_out.steps[held_out.best]
    own_set = set(metric(held_out.name).quantity) - {"loss"}
    for other in run.others:
        m = metric(other.name)
        counts_answers = m.kind == "score" or {"error", "merror"} & set(m.quantity)
        if not counts_answers or len(other.steps) < MIN_POINTS or m.split == "test":
            continue
        if any(word.isdecimal() and word not in m.quantity for word in own_set):
            continue
        gained = other.level_at(turn) - other.trend.end
        if gained > max(MARGIN / 3 * other.scale, 2 * other.trend.rise_error):
            steps = as_step(turn), as_step(other.steps[other.best])
            yield Finding(
                "overconfident",
                f"{held_out.name} is best at {unit} {steps[0]}, but {m.name} improves until "
                f"{unit} {steps[1]}: the model gets more answers right and is too sure of them.",
                (held_out.name, m.name),
                advice="For the better score, keep the later weights instead and calibrate their "
                "probabilities on held-out rows (temperature scaling).",
                figures={"best_loss_step": steps[0], "best_score_step": steps[1]},
            )
            return


def _gap(reading: CurveVerdict, held_out: MetricCurve, train: MetricCurve) -> Iterator[Finding]:
    names = held_out.name, train.name
    gap = (held_out.trend.end - train.trend.end) / held_out.scale
    if gap < -MARGIN:
        yield Finding(
            "validation_below_training",
            f"{names[0]} is better than {names[1]}, which is common: dropout and augmentation "
            "act only in training, and a training value averages batches from older weights.",
            names,
        )
    elif gap > 0.25 and reading.verdict == Verdict.GOOD:
        message = f"{names[1]} is far better than {names[0]}, but widening that gap cost nothing."
        yield Finding("harmless_gap", message, names)
