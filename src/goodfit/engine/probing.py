"""The axes of estimators that no family knows, found by moving each number up and down."""

import math
import re
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np

from goodfit.core.data import Array, Rows
from goodfit.core.pipelines import fit_fresh, parts_of, repeatable
from goodfit.core.predictions import Live, predictions_of
from goodfit.core.splits import subsample
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.ranges import Range
from goodfit.families.base import Axis
from goodfit.families.registry import UNKNOWN, family_of

PROBED_ROWS = 400
MOST_AXES = 6
LEAST_CHANGE = 1e-3  # of the predictions, in standard deviations of the target
FACTORS = (0.01, 0.03, 0.1, 0.3, 3, 10, 30, 100)
# Seeds, threads and logs; what only splits or stores the work; and what defines the model's job.
_LEFT_ALONE = re.compile(
    "seed|random_?state|rng|jobs|thread|worker|procs|processes|cores|cpu|gpu|device|verbos|silent"
    "|log_?(level|every|interval)|print|debug|^cv$|folds|dispatch|cache|chunk|error_score|^tol$"
    "|quantile|missing|label|classes",
    re.IGNORECASE,
)


def probed_ranges(model: Any, sample: Rows) -> list[Range]:
    """Those that change the predictions, the strongest first. The training loss gives direction."""
    if not (numbers := _unknown_numbers(model)):
        return []
    data = sample.data.subset(sample.index)
    rows = data.rows(subsample(data, PROBED_ROWS, np.random.default_rng(0)))
    truth = rows.target if data.classes is None else np.eye(len(data.classes))[rows.target]
    trains = np.arange(len(rows)) % 4 > 0  # a model that memorises differs only on the others
    found = []
    for name, own in numbers.items():
        values = _around(own)
        low, high = (
            _predictions(model, name, each, rows, trains) for each in (values, values[::-1])
        )
        if low is None or high is None:
            continue
        if (change := np.sqrt(np.mean((high - low) ** 2)) / truth.std()) > LEAST_CHANGE:
            closer = np.sum((high - truth)[trains] ** 2) < np.sum((low - truth)[trains] ** 2)
            axis = Axis(name, 1 if closer else -1, lambda *_: ())
            found.append((change, Range(name, axis, [own], own).including(values)))
    return [span for _, span in sorted(found, key=lambda each: -each[0])[:MOST_AXES]]


def _unknown_numbers(model: Any) -> dict[str, Any]:
    """scikit-learn's transformers are left out: those that matter have a family."""
    return {
        prefix + name: value
        for prefix, part in parts_of(model).items()
        if hasattr(part, "fit")
        and family_of(part) is UNKNOWN
        and (hasattr(part, "predict") or not type(part).__module__.startswith("sklearn."))
        for name, value in part.get_params(deep=False).items()
        if isinstance(value, Real)
        and not isinstance(value, bool)
        and math.isfinite(value)
        and not _LEFT_ALONE.search(name)
    }


def _around(own: Any) -> list[Any]:
    """Rising values, with `own` among them. A count may be one of rounds, so it grows little."""
    if isinstance(own, Integral):
        counts = (max(round(int(own) * factor), 1) for factor in FACTORS[2:6])
        return sorted({own, *(each for each in counts if each <= max(3 * int(own), 100))})
    others = [own * factor for factor in FACTORS] if own else [0.001, 0.01, 0.1, 1, 10]
    return sorted({own, *(float(f"{each:.2g}") for each in others)})


def _predictions(
    model: Any, name: str, values: list[Any], rows: Rows, trains: Array
) -> Array | None:
    """For all `rows`, from a fit on those that `trains` marks, at the first value that works."""
    for value in values:
        with suppress(Exception), captured_warnings(), one_thread():
            setting = repeatable(model, 0) | {name: value}
            fitted = fit_fresh(model, rows.data.rows(rows.index[trains]), setting)
            predictions = predictions_of(Live(fitted, rows), rows.data)[0]
            if np.isfinite(predictions).all():
                return predictions
    return None
