"""Cut a log into its runs, each with its curves on one axis."""

from dataclasses import dataclass, replace

from goodfit.training.choice import ColumnChoice
from goodfit.training.curve import MetricCurve
from goodfit.training.history import History


@dataclass(frozen=True)
class RunCurves:
    primary: MetricCurve  # the held-out curve, or the training curve if there is none
    held_out: MetricCurve | None
    train: MetricCurve | None
    loss: MetricCurve | None
    others: tuple[MetricCurve, ...]


def split_runs(history: History, choice: ColumnChoice, unit: str) -> list[RunCurves]:
    """One run for each restart of the primary column."""
    columns = {
        name: history.curves(name, unit, choice.primary, higher)
        for name, higher in choice.higher.items()
    }
    primaries, runs = columns[choice.primary], []
    for number, primary in enumerate(primaries):
        curves: dict[str | None, MetricCurve] = {}
        for name, parts in columns.items():
            if parts:
                part = parts[number] if len(parts) == len(primaries) else _nearest(parts, primary)
                curves[name] = _rescale_steps(part, primary)
        others = tuple(curves[name] for name in choice.others if name in curves)
        held_out, train, loss = map(curves.get, (choice.monitor, choice.train, choice.loss))
        runs.append(RunCurves(primary, held_out, train, loss, others))
    return runs


def _nearest(parts: list[MetricCurve], primary: MetricCurve) -> MetricCurve:
    """The part that shares most rows of the log with `primary`."""
    first, last = primary.rows
    return max(parts, key=lambda part: min(part.rows[1], last) - max(part.rows[0], first))


def _rescale_steps(curve: MetricCurve, primary: MetricCurve) -> MetricCurve:
    """Convert batches to epochs, where both were logged under one counter."""
    own, epochs = curve.logged_steps, primary.logged_steps
    by_ones = len(epochs) > 2 and epochs[-1] - epochs[0] == len(epochs) - 1
    if by_ones and epochs[-1] > 0 and own[-1] > 3 * epochs[-1]:
        return replace(curve, logged_steps=own * (epochs[-1] / own[-1]))
    return curve
