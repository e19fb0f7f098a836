"""What a report keeps of its model and rows, for the work that it does only when asked."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from goodfit.core.data import Array, Data
from goodfit.core.settings import Setting
from goodfit.diagnosis.candidate import Candidate
from goodfit.diagnosis.race import Race
from goodfit.engine.lab import Lab
from goodfit.engine.row_losses import evenly
from goodfit.show.source import assignment
from goodfit.studies.bias_variance.result import BiasVariance
from goodfit.studies.bias_variance.run import bias_variance_in
from goodfit.studies.forecast.result import Forecast
from goodfit.studies.forecast.run import forecast_in


class Glimpse(NamedTuple):
    """Held-out predictions for some rows, for a picture."""

    rows: Array
    said: Array

    @staticmethod
    def of(race: Race, candidate: Candidate) -> "Glimpse":
        index, said = race.predictions(candidate)
        few = evenly(np.arange(len(index)), 2_000)
        return Glimpse(index[few], said[few])


@dataclass(eq=False)
class Subject:
    lab: Lab  # on the rows that the diagnosis used
    whole: Data  # all but the test rows
    population: int
    model: Any  # the one that the report is about
    best: Any  # unfitted
    cv: Any
    floor: float  # the lowest error that any candidate reached
    hurried: bool  # whether time is too short for studies that nobody asked for
    along: tuple[Any, list[Setting]] | None = None  # the model and settings of the curve
    glimpses: dict[Any, Glimpse] = field(default_factory=dict)  # "before", "after", curve positions

    @cached_property
    def best_estimator(self) -> Any:
        return self.lab.on(self.whole).fit(self.best)[0]

    @property
    def source(self) -> str:
        """Code that builds the best estimator from nothing."""
        return assignment(self.best, {}, {})

    def forecast(self) -> Forecast:
        """At the full size if the diagnosis used a sample, and else at four times the rows."""
        used = len(self.lab.data)
        rows = self.population if self.population > used else 4 * used
        with self.lab:
            return forecast_in(self.lab, self.model, rows, self.cv, self.floor)

    def bias_variance(self) -> BiasVariance:
        with self.lab:
            return bias_variance_in(self.lab, self.model, self.floor, self.cv)
