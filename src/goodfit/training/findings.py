"""What a log shows beside its verdict."""

from collections.abc import Iterator

import numpy as np

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.show.words import count, listing, number
from goodfit.training.choice import same_quantity
from goodfit.training.curve import MARGIN, MIN_POINTS, MetricCurve
from goodfit.training.disagreement import Disagreement
from goodfit.training.history import Event, History
from goodfit.training.names import metric
from goodfit.training.numbering import Numbering
from goodfit.training.reasons import Reason
from goodfit.training.runs import RunCurves
from goodfit.training.validation import broken_metric
from goodfit.training.verdict import CurveVerdict
from goodfit.training.wording import BROKEN_VALIDATION_CAUSES

KINDS = (
    "assumed_decimal_comma", "assumed_training_set", "broken_validation", "continued", "cut_off",
    "damaged_lines", "epoch_steps", "harmless_gap", "inferred_direction", "lucky_minimum",
    "metrics_disagree", "not_finite", "overconfident", "restarts", "resumed", "skipped_file",
    "slow_start", "validation_below_training",
)  # fmt: skip


def file_findings(history: History) -> Iterator[Finding]:
    if Event.CUT_OFF in history.events:
        yield Finding("cut_off", "The last record is incomplete, as if the run were still going.")
    if Event.ASSUMED_COMMA in history.events:
        message = "Numbers such as 1,234 are read with a decimal comma. They could be thousands."
        yield Finding("assumed_decimal_comma", message)
    if damaged := len(history.events.get(Event.DAMAGED, ())):
        message = f"Skipped what could not be read, in {count(damaged, 'place')}."
        yield Finding("damaged_lines", message)


def run_findings(
    run: RunCurves, reading: CurveVerdict, disagreement: Disagreement | None
) -> Iterator[Finding]:
    held_out, train, place = run.held_out, run.train, run.numbering.place
    if later_fits := len(run.numbering.starts):
        message = (
            f"{later_fits + 1} fits are read as one run, since each starts where the one before "
            "ended. The charts and the tables below count on through them."
        )
        yield Finding("continued", message)
    if held_out is None:
        return
    name = held_out.name
    if resumed := held_out.resumed_at:
        places = listing(map(place, resumed))
        yield Finding("resumed", f"The run went back to {places}; the later values count.")
    if reading.verdict == Verdict.DIVERGED or len(held_out.steps) < MIN_POINTS:
        return
    for curve in filter(None, (run.loss, *run.others)):
        if (step := curve.not_finite_from) is not None:
            message = f"{curve.name} is NaN or infinite from {place(step)} on."
            yield Finding("not_finite", message, (curve.name,))
    if missing := len(held_out.logged_steps) - len(held_out.steps):
        message = f"Left out {count(missing, 'NaN or infinite value')} of {name}."
        yield Finding("not_finite", message, (name,))
    if broken := broken_metric(run):
        # Where it decides the verdict, the report's own advice gives the causes.
        causes = "" if broken.spoils_verdict else " ".join(BROKEN_VALIDATION_CAUSES)
        message, columns = f"{broken.name} is {broken.symptom}.", (broken.name,)
        yield Finding("broken_validation", message, columns, (), causes, broken.spoils_verdict)
    if reading.reason == Reason.BROKEN_VALIDATION:
        return
    if held_out.lucky:
        typical = number(held_out.trend.minimum * (-1 if held_out.higher_is_better else 1))
        message = f"The best {name} stands alone. Its neighbours suggest about {typical}."
        yield Finding("lucky_minimum", message, (name,))
    yield from _slow_start(held_out, run.numbering)
    if disagreement:
        yield from _disagreement(disagreement, run.numbering)
    if train and len(train.steps) and same_quantity(name, train.name):
        harmless = reading.verdict == Verdict.GOOD and not reading.lost and not disagreement
        yield from _gap(held_out, train, harmless)


def _slow_start(held_out: MetricCurve, numbering: Numbering) -> Iterator[Finding]:
    trend = held_out.trend
    start = int(np.argmax(trend.level < trend.level[0] - 0.05 * trend.fall))
    if held_out.learnt and start >= max(MIN_POINTS, len(trend.level) / 5):
        yield Finding(
            "slow_start",
            f"Learning began only at {numbering.place(trend.steps[start])}.",
            advice="Let future runs get past that plateau. Normalised inputs, another "
            "initialisation or a higher learning rate may shorten it.",
        )


def _disagreement(found: Disagreement, numbering: Numbering) -> Iterator[Finding]:
    loss, task = found.loss, found.task
    names, steps = (loss.name, task.name), (loss.best_step, task.best_step)
    logged = map(numbering.logged, steps)
    figures = dict(zip(("best_loss_step", "best_score_step"), logged, strict=True))
    message = (
        f"{loss.name} is best at {numbering.place(steps[0])}, where {task.name} is "
        f"{number(task.value_at(steps[0]), 4)}. At {numbering.place(steps[1])} that is "
        f"{number(task.value_at(steps[1]), 4)}."
    )
    advice = f"Choose by {task.name}, unless you need the predicted probabilities as they are."
    yield Finding("metrics_disagree", message, names, advice=advice, figures=figures)
    m = metric(task.name)
    counts_answers = m.kind == "score" or {"error", "merror"} & set(m.quantity)
    if counts_answers and loss.worsened and steps[0] < steps[1]:
        yield Finding(
            "overconfident",
            f"After {numbering.place(steps[0])} the model gets more answers right, and is too "
            "sure of the wrong ones.",
            names,
            advice="Keep the later weights, and calibrate their probabilities on held-out rows "
            "(temperature scaling).",
            figures=figures,
        )


def _gap(held_out: MetricCurve, train: MetricCurve, harmless: bool) -> Iterator[Finding]:
    names = held_out.name, train.name
    gap = (held_out.trend.end - train.trend.end) / held_out.scale
    if gap < -MARGIN:
        yield Finding(
            "validation_below_training",
            f"{names[0]} is better than {names[1]}, which is common: dropout and augmentation "
            "act only in training, and a training value averages batches from older weights.",
            names,
        )
    elif gap > 0.25 and harmless:
        message = f"{names[1]} is far better than {names[0]}, but widening that gap cost nothing."
        yield Finding("harmless_gap", message, names)
