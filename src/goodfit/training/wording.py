"""A run's verdict, and what to try next, in words."""

from goodfit.show.words import count, number
from goodfit.training.checkpoints import Checkpoint
from goodfit.training.curve import MIN_POINTS, MetricCurve
from goodfit.training.disagreement import Disagreement
from goodfit.training.reasons import Reason
from goodfit.training.runs import RunCurves
from goodfit.training.validation import broken_metric
from goodfit.training.verdict import CurveVerdict

SMALLEST_RISE = 0.001  # of the curve's scale, that a headline mentions
CAVEAT = (
    "This advice comes from the log alone and was not tried. A log cannot show a lack of "
    "capacity: only training a larger model can."
)
BROKEN_VALIDATION_CAUSES = (
    "Shuffle before you split: if the rows are sorted by class, the last ones hold classes that "
    "training never sees.",
    "Check that the validation loader is not empty, that it scales inputs and numbers labels as "
    "the training loader does, and that it runs the weights that are being trained.",
    "If all that holds, the model may predict one class, or the inputs may say nothing of the "
    "labels.",
)
_STEADIER = "Lower the learning rate, warm it up, or clip the gradients."
_STOP_EARLIER = (
    "Stop there next time: goodfit.Monitor and its callbacks do that for you.",
    "To get further, regularise (weight decay, dropout, augmentation, smaller trees) or add data.",
)
_ADVICE = {
    Reason.NOT_FINITE: (
        _STEADIER,
        "Look for NaN in the data, the logarithm of zero, and overflow in half precision.",
    ),
    Reason.BLEW_UP: (_STEADIER,),
    Reason.COLLAPSED: (
        "A loss of exactly 0 usually hides NaN weights, or batches whose labels are all masked. "
        "Use bfloat16 or float32 in place of float16, and check that labels survive truncation.",
        _STEADIER,
    ),
    Reason.WORSENED: _STOP_EARLIER,
    Reason.METRIC_WORSENED: _STOP_EARLIER,
    Reason.BROKEN_VALIDATION: BROKEN_VALIDATION_CAUSES,
    Reason.SCHEDULE_ENDED: (
        "More steps at this learning rate will gain little. To go further, train again with a "
        "longer schedule: this log cannot tell what that would gain.",
    ),
    Reason.STILL_IMPROVING: ("Train longer, or raise the learning rate to get there sooner.",),
    Reason.NEVER_LEARNT: (
        "Check the learning rate, the scale of the inputs, and that labels match their rows.",
        "Check that the model can memorise one small batch.",
        "Some runs start on a plateau, so give it longer before you give up.",
    ),
    Reason.LEVEL: ("To do better, change the model, the data or the learning-rate schedule.",),
    Reason.NO_VALIDATION: (
        "Log a metric on held-out rows. If the log has one, name it with --monitor.",
    ),
    Reason.TOO_SHORT: ("Train longer, or validate more often.",),
    Reason.TOO_NOISY: ("Validate on more rows, lower the learning rate, or average the weights.",),
    Reason.UNSTABLE: (_STEADIER, "If the learning rate is cyclic, let the cycle finish."),
}


def figure(value: float | None) -> str:
    return "n/a" if value is None else number(value, 4)


def headline(
    run: RunCurves,
    reading: CurveVerdict,
    disagreement: Disagreement | None,
    checkpoint: Checkpoint | None,
) -> str:
    """The verdict, then any disagreement between the metrics, then the checkpoint to keep."""
    sentences = [_verdict(run, reading)]
    if disagreement:
        loss, task = disagreement.loss.name, disagreement.task.name
        sentences.append(f"{loss} and {task} disagree: choose by {task}.")
    if checkpoint:
        named = f" ({checkpoint.name})" if checkpoint.name else ""
        sentences.append(f"Keep {checkpoint.place}{named}.")
    elif reading.reason == Reason.NEVER_LEARNT:
        sentences.append("No checkpoint is worth keeping yet.")
    elif reading.diverged_at is not None and reading.best_step is None:
        sentences.append("Only a checkpoint from before then is of use.")
    else:
        sentences.append("The log cannot tell which checkpoint to keep.")
    return " ".join(sentences)


def advice(reading: CurveVerdict, checkpoint: Checkpoint | None) -> list[str]:
    steps = list(_ADVICE[reading.reason])
    if checkpoint is None:
        return steps
    use = f"Use the weights from {checkpoint.place}"
    if checkpoint.path:
        return [f"{use}: {checkpoint.path}", *steps]
    use += f" ({checkpoint.name})." if checkpoint.name else "."
    if checkpoint.best_saved:
        missing = f"They are not beside the log. The best that is there: {checkpoint.best_saved}"
        return [f"{use} {missing}", *steps]
    got_worse = reading.verdict in ("overfit", "diverged") or reading.reason == Reason.UNSTABLE
    return [use, *steps] if got_worse else steps


def _verdict(run: RunCurves, reading: CurveVerdict) -> str:
    curve, name = run.primary, reading.name
    best, broke = map(run.numbering.place, (reading.best_step, reading.diverged_at))
    match reading.reason:
        case Reason.NOT_FINITE:
            return f"The loss is NaN or infinite from {broke} on."
        case Reason.BLEW_UP:
            return f"The loss blew up at {broke} and did not recover."
        case Reason.COLLAPSED:
            return f"The loss is exactly 0 from {broke} on."
        case Reason.BROKEN_VALIDATION if broken := broken_metric(run):
            return f"The validation looks broken: {broken.name} is {broken.symptom}."
        case Reason.WORSENED if reading.lost:
            return (
                f"{name} was best at {best}. Training on made it worse: {_best_to_last(reading)}."
            )
        case Reason.METRIC_WORSENED:
            return f"Training on made the task's metric worse, though not {name}."
        case Reason.STILL_IMPROVING:
            return f"{name} is still improving: more training would gain more."
        case Reason.NEVER_LEARNT:
            return f"{name} has hardly moved: the model learnt nothing while it was logged."
        case Reason.SCHEDULE_ENDED if len(run.learning_rates):
            return f"{name} improved until the learning-rate schedule ran out."
        case Reason.SCHEDULE_ENDED:
            return f"{name} has levelled off, as it does when a learning-rate schedule runs out."
        case Reason.LEVEL if reading.lost and reading.lost > SMALLEST_RISE * curve.scale:
            return f"{name} has levelled off, a little worse now: {_best_to_last(reading)}."
        case Reason.LEVEL:
            return f"{name} has levelled off: what still changes is small, or within its noise."
        case Reason.TOO_SHORT:
            has = count(len(curve.steps), "value")
            return f"{name} has only {has}, and a verdict needs {MIN_POINTS}.{_lean(curve)}"
        case Reason.TOO_NOISY:
            return f"{name} jumps about too much to show a trend."
        case Reason.UNSTABLE:
            return f"{name} got worse after {best}, but so did training: that is not overfitting."
    return f"Without a held-out metric, a log cannot show overfitting.{_training_trend(run.train)}"


def _best_to_last(reading: CurveVerdict) -> str:
    """The logged values, as the report's table has them, rather than the smoothed ones."""
    return f"from {figure(reading.best_value)} to {figure(reading.last_value)}"


def _lean(held_out: MetricCurve) -> str:
    if len(held_out.steps) < 2:
        return ""
    if held_out.best == len(held_out.steps) - 1:
        return " It leans to underfit: the last value is the best."
    return " It leans to overfit: an earlier value is the best."


def _training_trend(train: MetricCurve | None) -> str:
    if train is None or len(train.steps) < 2:
        return ""
    return f" {train.name} went from {number(train.values[0])} to {number(train.values[-1])}."
