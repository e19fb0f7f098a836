"""Users' torch modules in skorch. Every value costs a refit, so there are few."""

from typing import Any

from goodfit.core.data import Rows
from goodfit.families.base import Axis, Family


def epochs(net: Any, rows: Rows) -> list[int]:
    return [max(round(net.max_epochs * factor), 1) for factor in (0.1, 0.3, 3)]


def rates(net: Any, rows: Rows) -> list[float]:
    return [float(f"{net.lr * factor:.1g}") for factor in (0.3, 3)]


FAMILY = Family(
    "skorch network",
    ("skorch.NeuralNetRegressor", "skorch.NeuralNetClassifier", "skorch.NeuralNetBinaryClassifier"),
    axes=(
        Axis("max_epochs", 1, epochs, role="training", limits=(1, 1000)),
        Axis("optimizer__weight_decay", -1, lambda *_: (0.01, 0.05), default=0),
        Axis("lr", 1, rates, role="training"),
    ),
    needs_scaling=True,
)
