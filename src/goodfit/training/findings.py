"""What a log shows beside its verdict."""

from collections.abc import Iterator, Sequence

import numpy as np

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.show.words import count, listing, number
from goodfit.training.choice import same_quantity
from goodfit.training.history import Event, History
from goodfit.training.judge import FEWEST_POINTS, Reading, as_step
from goodfit.training.names import metric
from goodfit.training.runs import Run
from goodfit.training.track import MARGIN, Track

KINDS = (
    "assumed_training_set", "cut_off", "damaged_lines", "harmless_gap", "inferred_direction",
    "lucky_minimum", "not_finite", "overconfident", "restarts", "resumed", "skipped_file",
    "slow_start", "validation_below_training",
)  # fmt: skip


def about_the_file(history: History) -> Iterator[Finding]:
    if Event.CUT_OFF in history.events:
        yield Finding("cut_off", "The last record is incomplete, as if the run were still going.")
    if damaged := len(history.events.get(Event.DAMAGED, ())):
        yield Finding(
            "damaged_lines", f"Skipped what could not be read, in {count(damaged, 'place')}."
        )


def about_the_run(run: Run, reading: Reading, unit: str) -> Iterator[Finding]:
    held, train, others = run.held, run.train, run.others
    if held is None:
        return
    name = held.curve.name
    if resumed := held.curve.resumed_at:
        places = listing(map(as_step, resumed))
        yield Finding("resumed", f"The run went back to {unit} {places}; the later values count.")
    if reading.verdict == Verdict.DIVERGED or len(held.steps) < FEWEST_POINTS:
        return
    for track in filter(None, (run.loss, *others)):
        if (step := track.broke_at) is not None:
            message = f"{track.curve.name} is NaN or infinite from {unit} {as_step(step)} on."
            yield Finding("not_finite", message, (track.curve.name,))
    if missing := len(held.curve.steps) - len(held.steps):
        message = f"Left out {count(missing, 'NaN or infinite value')} of {name}."
        yield Finding("not_finite", message, (name,))
    if held.lucky:
        typical = number(held.shape.floor * (-1 if held.higher_is_better else 1))
        message = f"The best {name} stands alone. Its neighbours suggest about {typical}."
        yield Finding("lucky_minimum", message, (name,))
    yield from _slow_start(held, unit)
    if reading.verdict == Verdict.OVERFIT and metric(name).kind == "loss":
        yield from _overconfidence(held, others, unit)
    if train and len(train.steps) and same_quantity(name, train.curve.name):
        yield from _gap(reading, held, train)


def _slow_start(held: Track, unit: str) -> Iterator[Finding]:
    shape = held.shape
    start = int(np.argmax(shape.level < shape.level[0] - 0.05 * shape.fall))
    if held.learnt and start >= max(FEWEST_POINTS, len(shape.level) / 5):
        yield Finding(
            "slow_start",
            f"Learning began only at {unit} {as_step(shape.steps[start])}.",
            advice="Let future runs get past that plateau. Normalised inputs, another "
            "initialisation or a higher learning rate may shorten it.",
        )


def _overconfidence(held: Track, others: Sequence[Track], unit: str) -> Iterator[Finding]:
    """A loss that rises while more answers are right: the errors grow more confident."""
    turn = held.steps[held.best]
    own_set = set(metric(held.curve.name).quantity) - {"loss"}
    for other in others:
        m = metric(other.curve.name)
        counts_answers = m.kind == "score" or {"error", "merror"} & set(m.quantity)
        if not counts_answers or len(other.steps) < FEWEST_POINTS or m.split == "test":
            continue
        if any(word.isdecimal() and word not in m.quantity for word in own_set):
            continue
        gained = other.level_at(turn) - other.shape.end
        if gained > max(MARGIN / 3 * other.scale, 2 * other.shape.rise_error):
            steps = as_step(turn), as_step(other.steps[other.best])
            yield Finding(
                "overconfident",
                f"{held.curve.name} is best at {unit} {steps[0]}, but {m.name} improves until "
                f"{unit} {steps[1]}: the model gets more answers right and is too sure of them.",
                (held.curve.name, m.name),
                advice="For the better score, keep the later weights instead and calibrate their "
                "probabilities on held-out rows (temperature scaling).",
                figures={"best_loss_step": steps[0], "best_score_step": steps[1]},
            )
            return


def _gap(reading: Reading, held: Track, train: Track) -> Iterator[Finding]:
    names = held.curve.name, train.curve.name
    gap = (held.shape.end - train.shape.end) / held.scale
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
