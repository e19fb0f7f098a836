"""A training loss that drops at the start of each epoch, as a language model's often does."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from goodfit.core.finding import Finding
from goodfit.training.curve import MARGIN, MetricCurve
from goodfit.training.history import EPOCHS, LARGEST, History
from goodfit.training.trend import Floats, median, noise

MIN_VALUES = 6  # in an epoch
MAX_EPOCHS = 10  # that are looked at: the steps are largest early


def epoch_steps(history: History, loss: MetricCurve | None) -> Iterator[Finding]:
    counter = history.columns.get(EPOCHS) or history.counter("epoch")
    if loss is None or counter is None or loss.higher_is_better:
        return
    column = history.columns[loss.name]
    kept = (column.rows >= loss.rows[0]) & (column.rows <= loss.rows[1])
    kept &= (np.abs(column.values) < LARGEST) & (column.rows >= counter.rows[0])
    epochs = counter.values[np.searchsorted(counter.rows, column.rows[kept], side="right") - 1]
    # A fractional count reaches 1.0 with the last batch of the first epoch.
    epochs = np.nan_to_num(np.ceil(epochs)).clip(-LARGEST, LARGEST)
    starts = np.flatnonzero(np.diff(epochs))[: MAX_EPOCHS + 1] + 1
    parts = np.split(column.values[kept], starts)[: MAX_EPOCHS + 1]
    pairs = [(a, b) for a, b in pairwise(parts) if min(len(a), len(b)) >= MIN_VALUES]
    if (drops := sum(_drops(*pair) for pair in pairs)) and drops >= len(pairs) / 2:
        yield Finding(
            "epoch_steps",
            f"{loss.name} drops in a step when an epoch begins. From the second epoch on, it is "
            "measured on rows that the model has seen, and a large model remembers them after "
            "one pass. That is memorisation, and no fault of the data loader.",
            (loss.name,),
            advice="Judge the run by its held-out metrics. If they worsen at those steps, train "
            "for fewer epochs or on more rows.",
        )


def _drops(before: Floats, after: Floats) -> bool:
    """Whether the loss falls across the boundary by far more than it does on either side."""
    size = min(len(before), len(after)) // 3
    earlier, last = median(before[-2 * size : -size]), median(before[-size:])
    first, later = median(after[:size]), median(after[size : 2 * size])
    error = max(noise(before), noise(after)) * (2 / size) ** 0.5
    slope = max(earlier - last, first - later)
    return last - first > max(MARGIN * abs(last), 4 * error, 2.5 * slope)
