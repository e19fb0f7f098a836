"""Cut a log into its runs, each with its curves on one axis."""

from dataclasses import dataclass, replace

import numpy as np

from goodfit.training.choice import ColumnChoice
from goodfit.training.curve import MARGIN, MetricCurve
from goodfit.training.history import History
from goodfit.training.names import is_learning_rate
from goodfit.training.numbering import Numbering
from goodfit.training.trend import Floats, median

# How far from the end of a fit the next may start and still continue it, as a share of the
# progress so far. A positive loss must also be that near on a log scale, since a new run's first
# epoch can cover most of the way.
NEAR_END, NEAR_END_IN_LOGS = 0.25, 0.35


@dataclass(frozen=True)
class RunCurves:
    numbering: Numbering
    primary: MetricCurve  # the held-out curve, or the training curve if there is none
    held_out: MetricCurve | None
    train: MetricCurve | None
    loss: MetricCurve | None
    others: tuple[MetricCurve, ...]
    learning_rates: Floats  # those of its last fit, if they were logged


def split_runs(history: History, choice: ColumnChoice) -> list[RunCurves]:
    """One run for each restart of the primary column, unless it goes on from the fit before."""
    unit = history.unit_for(choice.primary)
    columns = {
        name: history.curves(name, unit, choice.primary, higher)
        for name, higher in choice.higher.items()
    }
    primaries = columns[choice.primary]
    runs: list[RunCurves] = []
    for number, primary in enumerate(primaries):
        curves: dict[str | None, MetricCurve] = {}
        for name, parts in columns.items():
            if parts:
                part = parts[number] if len(parts) == len(primaries) else _nearest(parts, primary)
                curves[name] = _rescale_steps(part, primary)
        others = tuple(curves[name] for name in choice.others if name in curves)
        held_out, train, loss = map(curves.get, (choice.monitor, choice.train, choice.loss))
        first_row = max(
            min(curve.rows[0] for curve in curves.values()),
            primaries[number - 1].rows[1] if number else 0,
        )
        last_row = np.inf if primary is primaries[-1] else primary.rows[1]
        rates = _learning_rates(history, first_row, last_row)
        run = RunCurves(Numbering(unit), primary, held_out, train, loss, others, rates)
        runs.append(_join(runs.pop(), run) if runs and _continues(runs[-1], run) else run)
    return runs


def _learning_rates(history: History, first_row: float, last_row: float) -> Floats:
    columns = (column for name, column in history.columns.items() if is_learning_rate(name))
    if (column := max(columns, key=len, default=None)) is None:
        return np.empty(0)
    rates = column.values[(column.rows >= first_row) & (column.rows <= last_row)]
    return rates[np.isfinite(rates)]


def _continues(earlier: RunCurves, later: RunCurves) -> bool:
    """Whether the later fit starts where the earlier one ended, rather than where it began."""
    before, after = earlier.loss, later.loss
    if not before or not after or before.rows == after.rows:
        before, after = earlier.primary, later.primary
    if len(before.steps) < 2 or not len(after.steps) or before.not_finite_from is not None:
        return False
    few = max(min(len(before.steps), len(after.steps)) // 50, 1)  # single batches are noisy
    start, end, first = before.losses[0], median(before.losses[-few:]), median(after.losses[:few])
    if start - end <= max(MARGIN * abs(start), 2 * before.trend.noise):
        return False
    reach = NEAR_END * (start - end)
    if first < end - reach:
        # A running mean that is reset, or a lower learning rate, can drop the loss at once.
        return _starts_near_its_end(earlier.primary, later.primary)
    in_logs = end <= 0 or first <= start**NEAR_END_IN_LOGS * end ** (1 - NEAR_END_IN_LOGS)
    return bool(first <= end + reach and in_logs)


def _starts_near_its_end(before: MetricCurve, after: MetricCurve) -> bool:
    if len(before.steps) < 2 or not len(after.steps):
        return False
    last_move = abs(before.losses[-1] - before.losses[-2])
    return bool(abs(after.losses[0] - before.losses[-1]) <= last_move + NEAR_END * before.scale)


def _join(earlier: RunCurves, later: RunCurves) -> RunCurves:
    steps, own = earlier.primary.logged_steps, later.primary.logged_steps
    start = float(2 * steps[-1] - steps[-2] if len(steps) > 1 else steps[-1] + 1)
    offset = start - float(own[0]) if own[0] <= steps[-1] else 0.0

    def joined(first: MetricCurve | None, second: MetricCurve | None) -> MetricCurve | None:
        return first.followed_by(second, offset) if first and second else second

    numbering, others = earlier.numbering, {curve.name: curve for curve in earlier.others}
    return RunCurves(
        Numbering(numbering.unit, (*numbering.starts, start), (*numbering.offsets, offset)),
        earlier.primary.followed_by(later.primary, offset),
        joined(earlier.held_out, later.held_out),
        joined(earlier.train, later.train),
        joined(earlier.loss, later.loss),
        tuple(others[curve.name].followed_by(curve, offset) for curve in later.others),
        later.learning_rates,
    )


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
