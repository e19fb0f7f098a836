"""Which columns of a log to judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goodfit.core.errors import InputError, unknown_name
from goodfit.core.finding import Finding
from goodfit.show.words import listing
from goodfit.training.direction import Mode, direction_finding, higher_is_better
from goodfit.training.history import History
from goodfit.training.names import MetricName, counter_unit, metric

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


def choose_columns(
    history: History, monitor: str | None, train: str | None, mode: Mode | None
) -> ColumnChoice:
    monitor, train = _find(history, monitor), _find(history, train)
    ranked = [m for m in map(metric, history.columns) if m.kind != "bookkeeping"]
    ranked.sort(key=lambda m: _rank(m, history))
    held_out = [m for m in ranked if m.held_out and m.name != train]
    training = [m for m in ranked if not m.held_out and (m.known or m.split) and m.name != monitor]
    notes = []
    sets = [] if training or train else _numbered_sets(held_out, history)
    if sets and metric(monitor or "").quantity[:1] != sets[0].quantity[:1]:
        training = [m for m in held_out if m.quantity[:1] == sets[0].quantity[:1]]
        held_out = sorted((m for m in held_out if m not in training), key=lambda m: m != sets[-1])
        message = f"{sets[0].name} is taken for the training set, since it ends best."
        notes.append(Finding("assumed_training_set", message, advice="If not, use --train."))
    unmarked = [m for m in _unmarked_held_out(training, held_out, history) if m.name != train]
    held_out, training = held_out + unmarked, [m for m in training if m not in unmarked]

    if monitor is None and held_out:
        monitor = _first_usable(held_out, history).name
    counterparts = {_stems(m): m.name for m in training[::-1] if len(history.columns[m.name]) > 1}
    if train is None and training:
        train = counterparts.get(_stems(metric(monitor or "")), training[0].name)
    if (primary := monitor or train) is None:
        raise _no_metrics(history)
    loss = next((m.name for m in training if m.kind == "loss"), train)
    others = tuple(m.name for m in held_out if m.name not in (monitor, train))[:MAX_OTHERS]

    higher = {name: higher_is_better(history, name) for name in (train, loss) if name}
    for name in others:
        higher[name] = higher_is_better(history, name, counterparts.get(_stems(metric(name))))
    counterpart = train if monitor and train and same_quantity(monitor, train) else None
    rises = mode == "max" if mode else higher_is_better(history, primary, counterpart)
    if not mode and rises != metric(primary).higher_is_better:
        notes.append(direction_finding(primary, rises))
    higher |= {primary: rises, counterpart or primary: rises}
    return ColumnChoice(primary, monitor, train, loss, others, higher, tuple(notes))


def preference(m: MetricName) -> tuple[object, ...]:
    """Sorts validation before test, a loss before errors and scores, and a whole before a part."""
    return (
        m.split == "test",
        m.quantity != ("loss",),
        not {"map", "95"}.issubset(m.quantity),  # what Ultralytics keeps; its losses are parts
        "class" in m.quantity,
        *(m.kind != kind for kind in ("loss", "error", "score")),
        "step" in m.quantity,
        () if m.kind == "loss" else m.narrowness,  # a loss's other words name its set
    )


def same_quantity(first: str, second: str) -> bool:
    """Whether two columns measure the same thing, perhaps on different sets."""
    a, b = metric(first), metric(second)
    return a.kind == b.kind and (_stems(a) <= _stems(b) or _stems(b) <= _stems(a))


def _unmarked_held_out(
    training: Sequence[MetricName], held_out: Sequence[MetricName], history: History
) -> list[MetricName]:
    """The errors and scores that name no split, where the framework validates with them."""
    marked = {_stems(m) for m in held_out}
    unmarked = [m for m in training if not m.split and m.kind != "loss" and _stems(m) not in marked]
    if held_out and training and training[0].split:  # fastai, and Hugging Face's printed table
        return unmarked
    if "data_time" in history.columns and "loss" in history.columns:  # MMEngine
        trained = history.columns["loss"].rows
        return [m for m in unmarked if not np.isin(history.columns[m.name].rows, trained).any()]
    return []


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
    sign = -1 if higher_is_better(history, counterparts[0].name) else 1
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


def _stems(m: MetricName) -> frozenset[str]:
    numbered = len(m.quantity) > 1 and m.quantity[0].isdecimal()
    return frozenset(word[:3] for word in m.quantity[numbered:])  # "acc" is "accuracy"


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
