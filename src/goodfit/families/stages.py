"""Paths for models that are built a stage at a time, so that a shorter fit is part of a longer."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from goodfit.core.data import Array, Inputs, Rows
from goodfit.core.pipelines import fit_fresh
from goodfit.core.predictions import PredictionBlock
from goodfit.core.settings import Setting
from goodfit.families.base import Blocks, Path, Predictor, in_blocks, is_count

# Given inputs and the name of a method such as "predict": its output at each wanted stage.
Walk = Callable[[Inputs, str], Iterator[Array]]


@dataclass(frozen=True)
class Stages:
    walk: Walk
    converged_from: float = 0  # a fit of fewer stages would warn that it had not converged


class StagesPath(Path):
    """Its one parameter counts the stages."""

    default: ClassVar[int | None] = None  # what a count of None stands for
    regimes: ClassVar[tuple[int, ...]] = ()  # counts at which a library changes other defaults

    @classmethod
    def count_in(cls, params: Setting) -> Any:
        """`varies` lists the spellings of the parameter, and the first that is set holds."""
        counts = (params.get(name) for name in cls.varies)
        return next((count for count in counts if count is not None), cls.default)

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        return None if is_count(cls.count_in(params)) else "the count is not a whole number from 1"

    @abstractmethod
    def stages(self, train: Rows, counts: list[int]) -> Stages:
        """Fit for these counts, which are distinct and rising."""

    def fitted(self, train: Rows, count: int, **arguments: Any) -> Any:
        params = self.model.get_params(deep=False)
        name = next((each for each in self.varies if params.get(each) is not None), self.varies[0])
        return fit_fresh(self.model, train, {name: count}, **arguments)

    def fit(self, train: Rows) -> Predictor:
        counts = np.array([self.count_in(each) for each in self.settings])
        order = np.argsort(counts, kind="stable")
        groups = np.split(order, counts[order].searchsorted(self.regimes))
        fits = [(g, self.stages(train, np.unique(counts[g]).tolist())) for g in groups if len(g)]
        outputs = train.target[0].size if train.data.classes is None else len(train.seen)

        def predict(rows: Rows) -> Blocks:
            for group, stages in fits:
                walker = _Walker(stages.walk, rows, np.unique(counts[group]))
                for positions in in_blocks(group, len(rows) * outputs):
                    block = _StageBlock(self.model, walker, counts[positions], train)
                    block.unconverged = counts[positions] < stages.converged_from
                    yield positions, block

        return predict


class _Walker:
    """Takes each walk once, and only if it is asked for."""

    def __init__(self, walk: Walk, rows: Rows, counts: Array) -> None:
        self.walk, self.rows, self.counts = walk, rows, counts
        self.walks: dict[str, Iterator[tuple[int, Array]]] = {}
        self.reached: dict[str, tuple[int, Array]] = {}

    def at(self, method: str, count: int) -> Array:
        if method not in self.walks:
            self.walks[method] = zip(self.counts, self.walk(self.rows.X, method), strict=True)
        while method not in self.reached or self.reached[method][0] < count:
            self.reached[method] = next(self.walks[method])
        return np.array(self.reached[method][1])  # a copy, since a walk may reuse its array


class _StageBlock(PredictionBlock):
    def __init__(self, model: Any, walker: _Walker, counts: Array, train: Rows) -> None:
        self.model, self.walker, self.counts = model, walker, counts
        self.classes = train.data.classes
        self.outputs: dict[str, Array] = {}
        if self.classes is not None:
            self.seen = train.seen

    def _output(self, method: str) -> Array:
        if method not in self.outputs:
            self.outputs[method] = np.stack([self.walker.at(method, n) for n in self.counts])
        return self.outputs[method]

    def predict(self) -> Array:
        predicted = self._output("predict")
        return predicted if self.classes is None else np.searchsorted(self.classes, predicted)

    def proba(self) -> Array:
        return self._output("predict_proba")

    def decision(self) -> Array:
        margins = self._output("decision_function")
        return margins[..., 0] if margins.shape[2:] == (1,) else margins

    def offers(self, method: str) -> bool:
        return hasattr(self.model, method)


def at_counts(every_stage: Iterator[Array], counts: list[int]) -> Iterator[Array]:
    """The outputs at some stages. A fit that stopped early stays at its last."""
    latest = next(every_stage)
    for done, count in zip([1, *counts], counts, strict=False):
        for _ in range(done, count):
            latest = next(every_stage, latest)
        yield latest


def one_by_one(models: list[Any], converged_from: float) -> Stages:
    """Stages that each have a fitted model of their own."""
    return Stages(lambda X, method: (getattr(each, method)(X) for each in models), converged_from)
