"""A run's verdict, and what to try next, in words."""

from goodfit.show.words import count, number
from goodfit.training.curve import MetricCurve
from goodfit.training.verdict import MIN_POINTS, CurveVerdict, Reason

CAVEAT = (
    "This advice comes from the log alone and was not tried. A log cannot show a lack of "
    "capacity: only training a larger model can."
)
_STEADIER = "Lower the learning rate, warm it up, or clip the gradients."
_ADVICE = {
    Reason.NOT_FINITE: (
        _STEADIER,
        "Look for NaN in the data, the logarithm of zero, and overflow in half precision.",
    ),
    Reason.BLEW_UP: (_STEADIER,),
    Reason.WORSENED: (
        "Stop there next time: goodfit.Monitor and its callbacks do that for you.",
        "To get further, regularise (weight decay, dropout, augmentation, smaller trees) or add "
        "data.",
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


def place(unit: str, step: float | None) -> str:
    """A step in the log's own numbering, such as "epoch 4"."""
    return f"{unit} {step}"


def figure(value: float | None) -> str:
    return "n/a" if value is None else number(value, 4)


def headline(
    reading: CurveVerdict, unit: str, held_out: MetricCurve | None, train: MetricCurve | None
) -> str:
    name, best = reading.name, place(unit, reading.best_step)
    match reading.reason:
        case Reason.NOT_FINITE:
            return f"The loss is NaN or infinite from {place(unit, reading.diverged_at)} on."
        case Reason.BLEW_UP:
            return f"The loss blew up at {place(unit, reading.diverged_at)} and did not recover."
        case Reason.WORSENED:
            cost = _amount(reading.lost, held_out)
            return f"{name} was best at {best}. Training on made it worse by about {cost}."
        case Reason.STILL_IMPROVING:
            gain = _amount(reading.gain, held_out)
            return f"{name} is still improving. Three times as long may gain roughly {gain}."
        case Reason.NEVER_LEARNT:
            return f"{name} has hardly moved: the model learnt nothing while it was logged."
        case Reason.LEVEL:
            return f"{name} has levelled off: what still changes is small, or within its noise."
        case Reason.TOO_SHORT:
            has = count(len(held_out.steps) if held_out else 0, "value")
            return f"{name} has only {has}, and a verdict needs {MIN_POINTS}.{_lean(held_out)}"
        case Reason.TOO_NOISY:
            return f"{name} jumps about too much to show a trend."
        case Reason.UNSTABLE:
            return f"{name} got worse after {best}, but so did training: that is not overfitting."
    return f"Without a held-out metric, a log cannot show overfitting.{_training_trend(train)}"


def advice(reading: CurveVerdict, unit: str) -> list[str]:
    keeps = reading.reason in (Reason.WORSENED, Reason.NOT_FINITE, Reason.BLEW_UP, Reason.UNSTABLE)
    first = f"Use the weights from {place(unit, reading.best_step)}."
    return [first] * (keeps and reading.best_step is not None) + list(_ADVICE[reading.reason])


def _amount(size: float | None, held_out: MetricCurve | None) -> str:
    """A change in the monitor: as a share too, if it is a positive loss."""
    assert size is not None
    assert held_out is not None
    if held_out.losses.min() <= 0:
        return number(size, 2)
    return f"{number(size, 2)} ({size / held_out.trend.minimum:,.0%})"


def _lean(held_out: MetricCurve | None) -> str:
    if held_out is None or len(held_out.steps) < 2:
        return ""
    if held_out.best == len(held_out.steps) - 1:
        return " It leans to underfit: the last value is the best."
    return " It leans to overfit: an earlier value is the best."


def _training_trend(train: MetricCurve | None) -> str:
    if train is None or len(train.steps) < 2:
        return ""
    return f" {train.name} went from {number(train.values[0])} to {number(train.values[-1])}."
