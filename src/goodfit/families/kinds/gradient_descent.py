"""scikit-learn's models that learn in epochs: multi-layer perceptrons and SGD."""

from typing import Any

import numpy as np
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor

from goodfit.core.data import Rows
from goodfit.families.base import COSTLY_FROM, Axis, Cure, Family, Shape, Size
from goodfit.families.round_numbers import round_counts
from goodfit.families.solvers.epochs import DescentPath, PerceptronPath


def epochs(model: Any, rows: Rows) -> list[int]:
    return round_counts(1, min(max(3 * model.max_iter, 200), max(model.max_iter, 1000)))


def layers(model: Any, rows: Rows) -> list[tuple[int, ...]]:
    widths = np.atleast_1d(model.hidden_layer_sizes)
    smaller, larger = np.maximum(widths // 8, 1), np.maximum(widths, 64)
    return [tuple(each.tolist()) for each in (smaller, larger)]


def shapes(model: Any, rows: Rows) -> list[Shape]:
    """A quicker rate, with a penalty to match the width."""
    counts = round_counts(10, 200)
    return [
        [
            {
                "hidden_layer_sizes": hidden,
                "alpha": alpha,
                "learning_rate_init": 0.01,
                "max_iter": count,
            }
            for count in counts
        ]
        for hidden, alpha in (((16,), 0.1), ((64, 64), 1.0))
    ]


def early_stopping(model: Any, rows: Rows) -> list[Cure]:
    if model.early_stopping or len(rows) < 100:
        return []
    return [Cure("early stopping", simpler=True, setting={"early_stopping": True})]


def size(model: Any, rows: Rows) -> Size:
    return Size(sum(weights.size for weights in (*model.coefs_, *model.intercepts_)))


EPOCHS = Axis("max_iter", 1, epochs, role="training", limits=(1, 3000))
FAMILIES = (
    Family(
        "multi-layer perceptron",
        (MLPRegressor, MLPClassifier),
        axes=(
            EPOCHS,
            Axis("alpha", -1, lambda *_: (1e-4, 0.1, 1.0, 10.0)),
            Axis("hidden_layer_sizes", 1, layers),
            Axis("learning_rate_init", 1, lambda *_: (1e-3, 1e-2), role="training"),
        ),
        paths=(PerceptronPath,),
        cures=early_stopping,
        shapes=shapes,
        size=size,
        costly_from=COSTLY_FROM,
        needs_scaling=True,
    ),
    Family(
        "stochastic gradient descent",
        (SGDRegressor, SGDClassifier),
        axes=(Axis("alpha", -1, lambda *_: (1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0)), EPOCHS),
        paths=(DescentPath,),
        cures=early_stopping,
        needs_scaling=True,
        linear=True,
    ),
)
