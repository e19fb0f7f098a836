"""The values worth trying along a model's axes, chosen from the data that each step sees."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from goodfit.core.data import Data, Rows
from goodfit.core.pipelines import configured, repeatable, steps_of
from goodfit.core.settings import Setting
from goodfit.core.splits import subsample
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.families.base import Axis
from goodfit.families.kinds.wrappers import inner_models, inner_rows
from goodfit.families.registry import family_of, own_axes
from goodfit.families.round_numbers import round_counts, round_decades

SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Range:
    name: str  # as `set_params` takes it
    axis: Axis
    values: Sequence[Any]  # from simple to flexible, with the model's own among them
    own: Any

    @property
    def settings(self) -> list[Setting]:
        return [{self.name: value} for value in self.values]

    def beyond(self, edge: Any) -> list[Any]:
        """Values past `edge`, if it is an end of the range and the axis goes on."""
        numbers: list[Any] = [value for value in self.values if isinstance(value, Real)]
        if len(numbers) < len(self.values) or edge not in (min(numbers), max(numbers)) or not edge:
            return []
        whole = all(isinstance(value, Integral) for value in numbers)
        reach = 3 if whole else 30
        low, high = (edge, edge * reach) if edge == max(numbers) else (edge / reach, edge)
        more = round_counts(int(low), int(high)) if whole else round_decades(low, high)
        least, most = self.axis.limits
        return [
            value
            for value in more
            if least <= value <= most and not min(numbers) <= value <= max(numbers)
        ]

    def including(self, values: Sequence[Any]) -> "Range":
        merged = [*self.values, *(value for value in values if value not in self.values)]
        return Range(self.name, self.axis, sorted(merged, key=self.axis.flexibility), self.own)


def sample_of(data: Data) -> Rows:
    return data.rows(subsample(data, SAMPLE_ROWS, np.random.default_rng(0)))


def inputs_by_step(model: Any, rows: Rows) -> list[Rows]:
    """`rows` as each step of `model` receives them."""
    inputs = [rows]
    with captured_warnings(), one_thread():
        for _, step in steps_of(model)[:-1]:
            fitted = configured(step, repeatable(step, 0))
            latest = inputs[-1]
            if hasattr(fitted, "transform"):  # a resampler acts only while it is fitted
                fitted.fit(latest.fresh_X(), rows.y)
                latest = rows.through(fitted.transform(latest.fresh_X()))
            inputs.append(latest)
    return inputs


def ranges(model: Any, inputs: Sequence[Rows]) -> list[Range]:
    """A range for each axis that has something to try, the most telling first."""
    *early, last = zip(steps_of(model), inputs, strict=True)
    leading = [each for each in early if (family := family_of(each[0][1])).axes and family.leads]
    return [
        replace(span, name=prefix + span.name)
        for (prefix, step), rows in [
            *leading,
            last,
            *(each for each in early if each not in leading),
        ]
        for span in (*_of_step(step, rows), *_inside(step, rows))
    ]


def ranges_on(model: Any, sample: Rows) -> list[Range]:
    return ranges(model, inputs_by_step(model, sample))


def _inside(step: Any, rows: Rows) -> Iterator[Range]:
    for name, model in inner_models(step).items():
        # A step may take one target at a time.
        with suppress(ValueError, TypeError), captured_warnings():
            spans = ranges_on(model, inner_rows(step, name, rows))
            yield from (replace(span, name=f"{name}__{span.name}") for span in spans)


def _of_step(step: Any, rows: Rows) -> list[Range]:
    params, found = step.get_params(), []
    for axis in own_axes(step):
        own = params.get(axis.param)
        if own is None and np.isfinite(axis.default):
            own = axis.default
        # A span may need numbers where the step takes text or gaps; the axis is then left out.
        with suppress(ValueError, TypeError), captured_warnings():
            own, values = axis.resolve(step, rows) if axis.resolve else own, axis.span(step, rows)
            if not np.isnan(axis.flexibility(own)) and any(value != own for value in values):
                found.append(Range(axis.param, axis, [own], own).including(values))
    return found
