"""What a model's outputs are: quantities, labels, probabilities or logits; and of which classes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from goodfit.core.choose_loss import is_for_quantities
from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.outputs import may_give_logits
from goodfit.core.validate import MOST_NUMBERED_CLASSES
from goodfit.families.adjusted import Adjusted
from goodfit.show.words import listing, number

ROUNDING = 0.006  # of a probability that was saved with two decimals
_AS_QUANTITY = "If the target is a quantity, name a metric for one, such as the squared error."


def predicts_classes(model: Any, y: Array, outputs: Array, scoring: Any) -> bool:
    """A scikit-learn model says so itself, and so does a named metric. Else the values decide."""
    if hasattr(model, "__sklearn_tags__") and (is_classifier(model) or is_regressor(model)):
        return bool(is_classifier(model))
    if isinstance(scoring, str):
        return not is_for_quantities(scoring)
    if y.ndim > 1:
        return False
    if not _are_numbers(y):
        return True
    labels = pd.unique(y).astype(float)
    if (labels != labels.round()).any():
        return False
    if len(labels) <= 2 or outputs.ndim > 1:
        return True
    if not _are_numbers(outputs) or (outputs != outputs.astype(float).round()).any():
        return False
    return len(labels) <= MOST_NUMBERED_CLASSES or (
        outputs.dtype.kind in "iu" and set(labels) - {0} == set(range(1, int(labels.max()) + 1))
    )


def regressor_of(model: Any, y: Array, outputs: Array) -> Adjusted:
    if outputs.shape[1:] != y.shape[1:]:
        raise InputError(
            f"There are {outputs[0].size} predictions for each row, and {y[0].size} targets. "
            "Give one for each target."
        )
    _numbers(outputs)
    return Adjusted(model)


def classifier_of(
    model: Any, trained: Array, every: Array, outputs: Array, names: Sequence[Any]
) -> Adjusted:
    """From the classes of the training rows and of all rows, and any names of the outputs."""
    known = getattr(model, "classes_", None)
    if known is not None and len(known):
        known = np.asarray(known)
        _refuse_unmatched(known, every, partly=True)
    else:
        known = None
    if outputs.ndim > 2:
        raise InputError("The predictions must be one value, or one row of values, for each row.")
    classes = _of_columns(trained, every, outputs, names) if known is None else known
    if outputs.ndim == 1:
        values = pd.unique(outputs)
        if not _is_probability(values, classes):
            _refuse_unmatched(values, every if known is None else known, partly=False)
            classes = every if known is None else known
            return Adjusted(model, classes=classes.tolist(), gives="labels")
    objection = _not_probabilities(_numbers(outputs))
    if objection and not may_give_logits(model):
        raise InputError(objection)
    return Adjusted(model, classes=classes.tolist(), gives="logits" if objection else "predictions")


def refuse_reversed(outputs: Array, y: Array, classes: Array) -> None:
    """No model learns its own training rows backwards."""
    if len(classes) != 2 or not outputs[:, 1].std():
        return
    correlation = np.corrcoef(outputs[:, 1], y == classes[1])[0, 1]
    if correlation < -max(0.2, 4 / len(y) ** 0.5):
        first, later = classes.tolist()
        raise InputError(
            f"On the training rows, the predictions point away from the target: they look like "
            f"those of {first!r}. Give the probability of {later!r}, which is one minus them, or "
            "a column for each class in sorted order."
        )


def _is_probability(values: Array, classes: Array) -> bool:
    """Whether the distinct values of one column are scores, and not labels.

    Floats of 0 and 1 are a tree's probabilities, which are all certain.
    """
    if len(classes) != 2 or values.dtype.kind != "f":
        return False
    return len(values) > 2 or set(values) <= {0, 1} or not set(values) <= set(classes.tolist())


def _of_columns(trained: Array, every: Array, outputs: Array, names: Sequence[Any]) -> Array:
    """The class of each column: by its name where that tells, and else in sorted order."""
    if outputs.ndim == 1:
        return trained
    width = outputs.shape[1]
    if len(named := _named(every, names)) == width:
        return named
    for classes in (trained, every):
        if len(classes) == width:
            return classes
    if _are_numbers(every) and set(every.tolist()) <= set(range(width)):
        return np.arange(width).astype(every.dtype)
    raise InputError(
        f"There are {width} columns of predictions, and the target has {len(every)} classes: "
        f"{_some(every)}. Give one column for each class, in sorted order."
    )


def _named(classes: Array, names: Sequence[Any]) -> Array:
    """The classes that names such as "p_cat" and "p_dog" hold, if each holds another."""
    if not all(isinstance(name, str) for name in names):
        return classes[:0]
    longest_first = sorted(enumerate(map(str, classes)), key=lambda each: -len(each[1]))

    def class_in(name: str) -> int:
        # As a word of its own, or as a number after letters: "p0".
        word = r"(?<![^\W_]){0}(?![^\W_])|(?<=[^\W\d])(?=\d){0}$"
        found = (
            at for at, each in longest_first if re.search(word.format(re.escape(each)), name, re.I)
        )
        return next(found, -1)

    places = list(map(class_in, names))
    return classes[places if len(set(places) - {-1}) == len(names) else []]


def _not_probabilities(outputs: Array) -> str:
    """Why they cannot be probabilities, or nothing."""
    low, high = outputs.min(), outputs.max()
    if low < -1e-6 or high > 1 + 1e-6:
        link = "scipy.special.expit" if outputs.ndim == 1 else "scipy.special.softmax(..., axis=1)"
        return (
            f"The predictions run from {number(low)} to {number(high)}, so they are not "
            f"probabilities. If they are logits, apply {link}; if percentages, divide by 100. "
            + _AS_QUANTITY
            * (outputs.ndim == 1)
        ).strip()
    if outputs.ndim == 2:
        sums = outputs.sum(axis=1)
        worst = sums[np.abs(sums - 1).argmax()]
        if abs(worst - 1) > min(ROUNDING * outputs.shape[1], 0.1):
            return (
                f"The predictions of a row add up to {number(worst)}, so they are not the "
                "classes' probabilities. Give a column for every class."
            )
    return ""


def _refuse_unmatched(predicted: Array, classes: Array, partly: bool) -> None:
    """`partly` allows labels that no row has, as long as some match."""
    strange = set(predicted.tolist()) - set(classes.tolist())
    if len(strange) > (len(predicted) - 1 if partly else 0):
        numeric = _are_numbers(predicted) and _are_numbers(classes)
        raise InputError(
            f"The predictions hold {_some(np.array(sorted(strange, key=str), object))}, and the "
            f"target's classes are {_some(classes)}. Spell the labels alike, or give one column "
            f"of probabilities for each class. {_AS_QUANTITY * numeric}".strip()
        )


def _numbers(outputs: Array) -> Array:
    try:
        numbers = outputs.astype(float)
    except (TypeError, ValueError):
        raise InputError("The predictions are not all numbers. Mend those that are text.") from None
    if not np.isfinite(numbers).all():
        raise InputError("Some predictions are infinite. Remove those rows, or mend the model.")
    return numbers


def _are_numbers(values: Array) -> bool:
    return values.dtype.kind in "fiub"


def _some(labels: Array) -> str:
    return listing(map(repr, labels.tolist()))
