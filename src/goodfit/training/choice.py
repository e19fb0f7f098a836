"""Which columns of a log to judge, and which way each is better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from goodfit.core.errors import InputError, unknown_name
from goodfit.core.finding import Finding
from goodfit.show.words import listing
from goodfit.training.history import LARGEST, History
from goodfit.training.names import MetricName, counter_unit, metric
from goodfit.training.trend import median, noise

Mode = Literal["min", "max"]
MAX_OTHERS = 24


@dataclass(frozen=True)
class ColumnChoice:
    primary: str  # the monitor, or the training column if there is none
    monitor: str | None
    train: str | None  # the same quantity as the monitor, if the log has it
    loss: str | None  # the training loss
    others: tuple[str, ...]  # the other held-out columns
    higher: Mapping[str, bool]  # for each of those columns, whether higher is better
    notes: tuple[Finding, ...]


def check_mode(mode: str | None) -> None:
    if mode not in (None, "min", "max"):
        raise InputError(f"mode must be 'min' or 'max', not {mode!r}.")


def choose_columns(
    history: History, monitor: str | None, train: str | None, mode: Mode | None
) -> ColumnChoice:
    monitor, train = _find(history, monitor), _find(history, train)
    ranked = sorted(
        (m for m in map(metric, history.columns) if m.kind != "bookkeeping"),
        key=lambda m: _rank(m, history),
    )
    held_out = [m for m in ranked if m.held_out and m.name != train]
    training = [m for m in ranked if not m.held_out and (m.known or m.split) and m.name != monitor]
    notes = []
    sets = [] if training or train else _numbered_sets(held_out, history)
    if sets and metric(monitor or "").quantity[:1] != sets[0].quantity[:1]:
        training = [m for m in held_out if m.quantity[:1] == sets[0].quantity[:1]]
        held_out = sorted((m for m in held_out if m not in training), key=lambda m: m != sets[-1])
        message = f"{sets[0].name} is taken for the training set, since it ends best."
        notes.append(Finding("assumed_training_set", message, advice="If not, use --train."))
    if training and training[0].split and held_out:  # fastai's scores name no split
        held_out += [m for m in training if m.kind == "score" and not m.split]

    if monitor is None and held_out:
        monitor = _first_usable(held_out, history).name
    if train is None and training:
        alike = [m for m in training if monitor and _stems(m) == _stems(metric(monitor))]
        train = next((m for m in alike if len(history.columns[m.name].rows) > 1), training[0]).name
    if (primary := monitor or train) is None:
        raise _no_metrics(history)
    loss = next((m.name for m in training if m.kind == "loss"), train)
    others = tuple(m.name for m in held_out if m.name not in (monitor, train))[:MAX_OTHERS]

    # The training curve of the same quantity shows the direction best: it is being optimised.
    counterpart = train if train and same_quantity(primary, train) else primary
    rises, inferred = (mode == "max", False) if mode else _direction(primary, history, counterpart)
    if inferred:
        notes.append(_direction_finding(primary, rises))
    higher = {name: _direction(name, history, name)[0] for name in (train, loss, *others) if name}
    higher |= {primary: rises, counterpart: rises}
    return ColumnChoice(primary, monitor, train, loss, others, higher, tuple(notes))


def preference(m: MetricName) -> tuple[bool, ...]:
    """Sorts validation before test, and the whole loss before its parts, errors and scores."""
    return (
        m.split == "test",
        m.quantity != ("loss",),
        not {"map", "95"}.issubset(m.quantity),  # what Ultralytics keeps; its losses are parts
        *(m.kind != kind for kind in ("loss", "error", "score")),
        "step" in m.quantity,
    )


def same_quantity(first: str, second: str) -> bool:
    """Whether two columns measure the same thing, perhaps on different sets."""
    a, b = metric(first), metric(second)
    return a.kind == b.kind and (_stems(a) <= _stems(b) or _stems(b) <= _stems(a))


def _direction(name: str, history: History, evidence_from: str) -> tuple[bool, bool]:
    """Whether higher is better, and whether that had to be inferred from how the run began."""
    values = history.columns[evidence_from].values
    values = values[np.abs(values) < LARGEST]
    climb = median(values[1 : len(values) // 3 + 2]) - values[0] if len(values) > 1 else 0.0
    named = metric(name).higher_is_better
    if named is None:
        return bool(climb > 0), True
    if not named and len(values) > 2 and values.max() <= 0 and climb > 4 * noise(values):
        return True, True  # a loss that was logged with its sign reversed
    return named, False


def _direction_finding(name: str, rises: bool) -> Finding:
    return Finding(
        "inferred_direction",
        f"{'Higher' if rises else 'Lower'} {name} is taken as better, from how the run began.",
        (name,),
        advice=f"If not, use --mode {'min' if rises else 'max'}.",
    )


def _find(history: History, name: str | None) -> str | None:
    if name is None or name in history.columns:
        return name
    alike = [each for each in history.columns if each.casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise unknown_name(f"column in {history.name} called", name, filter(None, history.columns))
    return alike[0]


def _rank(m: MetricName, history: History) -> tuple[object, ...]:
    """Columns that hold a curve come first."""
    values = history.columns[m.name].values
    return m.held_out and not np.isfinite(values).any(), -min(len(values), 3), preference(m)


def _numbered_sets(held_out: Sequence[MetricName], history: History) -> list[MetricName]:
    """Boosters call their sets validation_0, validation_1, ...: the one that ends best first."""
    numbered = [m for m in held_out if len(m.quantity) > 1 and m.quantity[0].isdecimal()]
    counterparts = [m for m in numbered if m.quantity[1:] == numbered[0].quantity[1:]]
    if len(counterparts) < 2:
        return []
    sign = -1 if _direction(counterparts[0].name, history, counterparts[0].name)[0] else 1
    fitted = min(counterparts, key=lambda m: sign * history.columns[m.name].values[-1])
    return [fitted, *(m for m in counterparts if m != fitted)]


def _first_usable(held_out: Sequence[MetricName], history: History) -> MetricName:
    """The first choice, unless it became NaN while another metric went on changing."""
    first = history.columns[held_out[0].name]
    finite = first.rows[np.isfinite(first.values)]
    broken = first.rows[first.rows > finite.max(initial=-1)]
    for other in held_out[1:] if len(broken) > 2 else ():
        column = history.columns[other.name]
        later = column.values[column.rows >= broken[1]]
        if other.known and len(set(later[np.isfinite(later)])) > max(len(later) / 2, 1):
            return other
    return held_out[0]


def _stems(m: MetricName) -> set[str]:
    numbered = len(m.quantity) > 1 and m.quantity[0].isdecimal()
    return {word[:3] for word in m.quantity[numbered:]}  # "acc" is "accuracy"


def _no_metrics(history: History) -> InputError:
    if names := [name for name in history.columns if name and not counter_unit(name)]:
        return InputError(
            f"No loss or score was recognised in {history.name}. It has {listing(names, 8)}. "
            "Name the validation column with --monitor (monitor= in Python)."
        )
    return InputError(
        f"No metrics were found in {history.name}. A log needs a table with a header such as "
        "'epoch,loss,val_loss', JSON, or lines such as 'epoch 3 loss: 0.41 val_loss: 0.52'."
    )
