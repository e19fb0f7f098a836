"""What the proposers know of the user's model before the race starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from goodfit.core.data import Data, Rows
from goodfit.core.objective import Objective, objective_of
from goodfit.core.pipelines import (
    configured,
    final_step,
    inner_steps,
    repeatable,
    steps_of,
    without_early_stopping,
)
from goodfit.core.settings import Setting, within
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.probing import probed_ranges
from goodfit.engine.ranges import Range, inputs_by_step, ranges, sample_of
from goodfit.families.base import Family
from goodfit.families.registry import axes_of, family_of
from goodfit.search.candidate import Candidate, Kind


@dataclass(frozen=True)
class ModelProfile:
    own: Candidate
    inputs: Sequence[Rows]  # a sample of the rows, as each step receives it
    ranges: Sequence[Range]  # the main axis first
    fixed_rounds: Setting  # in place of a booster's early stopping
    longer: Setting  # a higher limit for a solver that was cut short
    objective: Objective
    scoring: Any

    @staticmethod
    def of(
        model: Any, data: Data, converged: bool, seed: int, scoring: Any = None
    ) -> "ModelProfile":
        inputs = inputs_by_step(model, sample_of(data))
        with captured_warnings(), one_thread():
            rounds = without_early_stopping(configured(model, repeatable(model, seed)), data.rows())
        prefix, final = steps_of(model)[-1]
        limit, name, longer = getattr(final, "max_iter", None), f"{prefix}max_iter", {}
        if not converged and isinstance(limit, int) and name not in axes_of(model):
            longer = {name: max(10 * limit, 2000)}
        own = Candidate(model, {}, Kind.OWN, label=f"{type(final).__name__} as it came")
        spans = [*ranges(configured(model, rounds), inputs), *probed_ranges(model, inputs[0])]
        return ModelProfile(
            own, inputs, spans, rounds, longer, objective_of(model, data, scoring), scoring
        )

    @property
    def model(self) -> Any:
        return self.own.model

    @property
    def early(self) -> list[Any]:
        return [step for _, step in steps_of(self.model)[:-1]]

    @property
    def final(self) -> Any:
        return final_step(self.model)

    @property
    def family(self) -> Family:
        return family_of(self.final)

    @property
    def base(self) -> Setting:
        """What every candidate of the model's own kind starts from."""
        return {**self.fixed_rounds, **self.longer}

    def with_setting(self, group: str, setting: Setting, simpler: bool | None) -> Candidate:
        setting = {**self.base, **setting}
        return Candidate(self.model, setting, Kind.SETTING, group, shown=setting, simpler=simpler)

    def renamed(self, setting: Setting, target: Any) -> dict[str, Any]:
        """`setting` in the names of `target`, as far as that has the same steps as the model."""
        prefixes = {id(step): prefix for prefix, step in inner_steps(target)}
        return {
            prefixes[id(step)] + name: value
            for prefix, step in steps_of(self.model)
            if id(step) in prefixes
            for name, value in within(prefix, setting).items()
        }

    def main_axis_in(self, target: Any) -> set[str]:
        """The main axis as `target` names it, if it still has that step."""
        return set(self.renamed({span.name: None for span in self.ranges[:1]}, target))
