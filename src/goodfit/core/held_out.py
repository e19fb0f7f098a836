"""Held-out predictions: what a search hands to the analysis."""

from dataclasses import dataclass, field

import numpy as np

from goodfit.core.data import Array


@dataclass
class HeldOutPredictions:
    """One model's results, with an entry for each split so far."""

    rows: list[Array] = field(default_factory=list)
    predictions: list[Array] = field(default_factory=list)  # values, or each class's probability
    losses: list[Array] = field(default_factory=list)
    train_losses: list[float] = field(default_factory=list)  # means, on the first splits only

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, rows: Array, predictions: Array, losses: Array) -> None:
        self.rows.append(rows)
        self.predictions.append(predictions)
        self.losses.append(losses)

    def by_row(self, losses: bool = False) -> tuple[Array, Array]:
        """The rows that were held out, each once and in order, and their predictions or losses."""
        rows, first = np.unique(np.concatenate(self.rows), return_index=True)
        return rows, np.concatenate(self.losses if losses else self.predictions)[first]

    @property
    def train_loss(self) -> float:
        return float(np.mean(self.train_losses)) if self.train_losses else np.nan
