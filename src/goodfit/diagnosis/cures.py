"""The classic cures for the user's own kind of model, as candidates to measure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, takewhile
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, PolynomialFeatures, StandardScaler

from goodfit.core.clip import Clip, usual_range
from goodfit.core.data import Data, Rows
from goodfit.core.pipelines import configured, steps_of
from goodfit.core.settings import Setting, within
from goodfit.core.splines import Splines
from goodfit.diagnosis.candidate import Candidate, Kind, spell
from goodfit.engine.given_grid import checked_grid
from goodfit.engine.plan import Rules, plan
from goodfit.engine.ranges import Range, inputs_by_step, ranges, ranges_on, sample_of
from goodfit.engine.rivals import MOST_FOR_PAIRS, chain, is_numeric, selector, suits_splines
from goodfit.families.linear import column_variances
from goodfit.families.logistic import MANY_CLASSES
from goodfit.families.polynomial_regression import PolynomialRegression
from goodfit.families.registry import axes_of, family_of

CLIPPING = "clipping wild values"
EXACT_POLYNOMIAL = "a numerically exact polynomial"
GIVEN_GRID = "the given grid"
LONGER_TRAINING = "longer training"
SCALING = "scaled inputs"


class Cures:
    """Makes the candidates. All of them are built from the steps of `model` itself."""

    def __init__(self, model: Any, data: Data, converged: bool, rounds: Setting) -> None:
        """`rounds` is the setting that takes the place of early stopping, if the model has it."""
        self.model = model
        self.sample = sample_of(data)
        self.inputs = inputs_by_step(model, self.sample)
        self.ranges = ranges(configured(model, rounds), self.inputs)
        self.main_name = [span.name for span in self.ranges[:1]]  # empty if there is no axis
        *self.early, self.final = (step for _, step in steps_of(model))
        self.prefix = steps_of(model)[-1][0]
        self.family = family_of(self.final)
        self.own = Candidate(
            model, {}, Kind.OWN, description=f"{type(self.final).__name__} as it came"
        )
        # A solver that was cut short is given time to finish in every candidate.
        self.patience: Setting = rounds
        self.converged = converged
        limit, name = getattr(self.final, "max_iter", None), f"{self.prefix}max_iter"
        if not converged and isinstance(limit, int) and name not in axes_of(model):
            self.patience = {name: max(10 * limit, 2000)}

    def main_axis(self) -> list[Candidate]:
        return self.along(self.ranges[0], self.ranges[0].values) if self.ranges else []

    def along(self, span: Range, values: Sequence[Any]) -> list[Candidate]:
        own = span.axis.flexibility(span.own)
        return [
            self._changed(
                span.name,
                {span.name: value},
                None
                if self.patience and not self.converged
                else bool(span.axis.flexibility(value) < own),
            )
            for value in values
            # A smaller ensemble can only win by luck.
            if value != span.own and (span.axis.role != "ensemble" or value > span.own)
        ]

    def from_grid(self, grid: Any) -> list[Candidate]:
        known, axes = self.model.get_params(), axes_of(self.model)
        found = []
        for setting in checked_grid(self.model, grid):
            steps = {
                np.sign(axes[name].flexibility(value) - axes[name].flexibility(known[name]))
                if name in axes and name in known
                else np.nan
                for name, value in setting.items()
                if value is not known.get(name) and not np.array_equal(value, known.get(name))
            }
            if steps:
                simpler = True if steps == {-1} else False if steps == {1} else None
                found.append(self._changed(GIVEN_GRID, setting, simpler))
        return found

    def others(self, has_gap: bool, ill_conditioned: bool) -> list[Candidate]:
        """Everything but the main axis. Cures for variance need a gap to close."""
        found = []
        for span in self.ranges[1:]:
            found += [each for each in self._across(span) if has_gap or not each.simpler]
        if self.patience and not self.converged:
            found.append(self._changed(LONGER_TRAINING, {}, simpler=False))
        # Steps can be added only to a plain pipeline whose last step receives numbers.
        plain = type(self.model) is Pipeline or not isinstance(self.model, Pipeline)
        if plain and is_numeric(self.inputs[-1]):
            found += [*self._of_family(), *self._for_bias(self.inputs[-1], ill_conditioned)]
            if has_gap:
                found += self._for_variance(self.inputs[-1])
        return found

    def combined(self, winners: Sequence[Candidate]) -> list[Candidate]:
        """The two best changes together, with the main axis tried anew beneath them."""
        best = [each for each in winners if each.line not in (*self.main_name, GIVEN_GRID)][:2]
        if not best:
            return []
        # Only a setting can be carried over, so a change that adds a step is the base.
        base = next((each for each in best if each.model is not self.model), best[0])
        setting, lines = dict(base.setting), [base.line]
        for other in best:
            moved = _moved(other.setting, other.model, base.model)
            if other is not base and other.model is self.model and moved:
                setting, lines = moved | setting, [*lines, other.line]
        if len(lines) == 1 and self._main_in(base.model) <= setting.keys():
            return []  # nothing to add, and no axis left to try
        name = "" if base.model is self.model else base.description.partition(" (")[0]
        return self._swept(base.model, "combined: " + " and ".join(lines), setting, name)

    def _across(self, span: Range) -> list[Candidate]:
        """A further axis. Where fewer rounds or epochs come free with each fit, they join in."""
        found = self.along(span, span.values)
        main = self.ranges[0]
        if main.axis.role == "training" and _one_fit(self.model, main.settings):
            fewer = [value for value in main.values if value is not None and value < main.own]
            for each, value in product(list(found), fewer[-6:]):
                both = self._changed(span.name, {**each.setting, main.name: value}, True)
                # Two changes that pull opposite ways are no step along an axis.
                found.append(both if each.simpler else replace(both, kind=Kind.CURE, simpler=None))
        return found

    def _of_family(self) -> Iterator[Candidate]:
        for cure in self.family.cures(self.final, self.inputs[-1]) if self.family.cures else ():
            if cure.replacement is None:
                setting = {
                    self.prefix + name: value for name, value in (cure.setting or {}).items()
                }
                yield Candidate(
                    self.model, setting, Kind.CURE, cure.description, cure.description, cure.simpler
                )
            else:
                steps = [*self.early, *self._scaler(self.inputs[-1]), cure.replacement]
                yield from self._swept(chain(*steps), cure.description)

    def _for_bias(self, rows: Rows, ill_conditioned: bool) -> Iterator[Candidate]:
        scaler, dense = self._scaler(rows), not sparse.issparse(rows.matrix)
        if dense and (self.family.linear or self.family.needs_scaling):
            yield from self._for_wild_values()
        if ill_conditioned:
            yield from self._for_rounding()
        elif scaler and self.family.needs_scaling:
            yield from self._swept(chain(*self.early, *scaler, self.final), SCALING)
        expands = any(isinstance(step, PolynomialFeatures) for step in self.early)
        dear = rows.data.classes is not None and len(rows.data.classes) > MANY_CLASSES
        if not self.family.linear or expands or dear or not dense:
            return
        if suits_splines(rows.matrix, len(rows.data)):
            yield from self._swept(chain(*self.early, Splines(), self.final), "spline features")
        if rows.matrix.shape[1] <= MOST_FOR_PAIRS:
            squares = PolynomialFeatures(2, include_bias=False)
            model = chain(*self.early, Clip(), *scaler, squares, self.final)
            yield from self._swept(model, "squares and products of the inputs")

    def _for_wild_values(self) -> Iterator[Candidate]:
        """Clip the inputs as soon as they are numbers, before a scaler learns from a wild one."""
        place = next(place for place, rows in enumerate(self.inputs) if is_numeric(rows))
        X = self.inputs[place].matrix
        if not sparse.issparse(X) and not np.array_equal(usual_range(X), (X.min(0), X.max(0))):
            steps = [*self.early[:place], Clip(), *self.early[place:], self.final]
            yield from self._swept(chain(*steps), CLIPPING)

    def _for_rounding(self) -> Iterator[Candidate]:
        """Scale the inputs before any powers are taken, or take the powers exactly."""
        before = list(takewhile(lambda step: type(step) is not PolynomialFeatures, self.early))
        from_powers = self.early[len(before) :]
        yield from self._swept(chain(*before, StandardScaler(), *from_powers, self.final), SCALING)
        if from_powers and type(self.final) is LinearRegression:
            yield from self._swept(chain(*before, PolynomialRegression()), EXACT_POLYNOMIAL)

    def _for_variance(self, rows: Rows) -> Iterator[Candidate]:
        width = rows.matrix.shape[1]
        counts = [count for count in (3, 10, 30, 300) if 2 * count <= width][-3:]
        if rows.target.ndim == 1:
            # Forests and boosting choose their own columns, and cost most, so they get one try.
            for count in counts if self.family.needs_scaling or self.family.linear else counts[-1:]:
                model = chain(*self.early, selector(rows, count), self.final)
                said = f"only the {count} most telling columns"
                yield Candidate(model, self._patient(model), Kind.CURE, "fewer columns", said)
        if self.family.unstable:
            kind = BaggingRegressor if rows.data.classes is None else BaggingClassifier
            model = chain(*self.early, kind(self.final, n_estimators=20, random_state=0))
            yield Candidate(model, {}, Kind.CURE, "bagging", "bagging 20 of them", simpler=True)

    def _scaler(self, rows: Rows) -> list[Any]:
        """A scaler, if the columns differ much in size or lie far from unit size."""
        variances = column_variances(rows)
        spreads = np.sqrt(variances[variances > 0])
        if not len(spreads) or (spreads.max() < 3 * spreads.min() and 0.1 < spreads.max() < 10):
            return []
        return [MaxAbsScaler() if sparse.issparse(rows.matrix) else StandardScaler()]

    def _changed(self, line: str, setting: Setting, simpler: bool | None) -> Candidate:
        setting = {**self.patience, **setting}
        return Candidate(self.model, setting, Kind.SETTING, line, spell(setting), simpler)

    def _patient(self, model: Any) -> dict[str, Any]:
        return _moved(self.patience, self.model, model)

    def _main_in(self, model: Any) -> set[str]:
        """The main axis as `model` names it, if it still has that step."""
        return set(_moved(dict.fromkeys(self.main_name), self.model, model))

    def _swept(
        self, model: Any, line: str, fixed: Setting | None = None, name: str | None = None
    ) -> list[Candidate]:
        """A changed model along the main axis, or along its own if its last step is new."""
        fixed, name = {**self._patient(model), **(fixed or {})}, line if name is None else name
        ready = configured(model, fixed)
        try:
            spans = ranges_on(ready, self.sample)
        except (ValueError, TypeError):
            return []
        prefix, final = steps_of(model)[-1]
        wanted = (
            self._main_in(model) if final is self.final else {prefix + n for n in axes_of(final)}
        )
        span = next((span for span in spans if span.name in wanted), None)
        settings = [fixed] if span is None else [{**fixed, **each} for each in span.settings]
        if span and not _one_fit(model, settings) and (line == SCALING or len(settings) > 7):
            settings = [fixed]  # refits are dear; if this one wins, it is swept in a combination
        return [Candidate(model, each, Kind.CURE, line, _describe(name, each)) for each in settings]


def _describe(name: str, setting: Setting) -> str:
    return f"{name} ({spell(setting)})" if name and setting else name or spell(setting)


def _one_fit(model: Any, settings: Sequence[Setting]) -> bool:
    return len(plan(model, settings, Rules(exact=False))) <= 2


def _moved(setting: Setting, source: Any, target: Any) -> dict[str, Any]:
    """`setting` in the names of `target`, as far as it has the same steps as `source`."""
    prefixes = {id(step): prefix for prefix, step in steps_of(target)}
    return {
        prefixes[id(step)] + name: value
        for prefix, step in steps_of(source)
        if id(step) in prefixes
        for name, value in within(prefix, setting).items()
    }
