"""A small forest that measures what a suspected trap is worth.

It memorises whatever can be memorised, takes gaps and coded text as they are, and needs no
tuning, so its figures do not depend on how well the user's model suits the table.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from goodfit.analysis.measures import measures_of
from goodfit.checks.contract import Case
from goodfit.checks.table import as_ranks, first_target
from goodfit.core.choose_loss import choose_loss
from goodfit.core.data import Array, Data
from goodfit.core.splits import draw_splits, subsample
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.run import Grid
from goodfit.stats.held_out import HeldOutLosses, Ratio, Scale
from goodfit.stats.validation import Validation


@dataclass(frozen=True)
class ProbePolicy:
    # Cost.
    most_rows: int = 4_500
    most_columns: int = 120
    most_cells: int = 150_000
    folds: int = 3
    trees: int = 16
    # Tuned.
    max_features: float = 0.4  # the share of the columns that each cut chooses among
    narrow: int = 6  # with fewer columns, each cut chooses among all
    fewest_groups: int = 30  # that must fit in the sample, for it to be drawn by group
    negligible: float = 1e-3  # a loss, so that the ratio of two tiny ones means nothing
    z: float = 2.5  # Convention: standard errors, for p of about 0.01.


POLICY = ProbePolicy()


@dataclass(frozen=True)
class Trial:
    """Held-out results for each row of a probe's sample: NaN for one that was never held out."""

    losses: Array
    predicted: Array
    units: Array


@dataclass(frozen=True)
class Contrast:
    measure: str
    fooled: float
    honest: float
    ratio: Ratio  # the honest loss over the fooled one

    def flatters(self, ratio: float, drop: float = -np.inf, z: float = POLICY.z) -> bool:
        """If the loss rises by `ratio` and `z` standard errors, as the measure falls by `drop`."""
        clear = self.ratio.value >= ratio and self.ratio.bound(-z) > 1
        return clear and self.fooled - self.honest >= drop

    def sentence(self, fooled: str, honest: str) -> str:
        return (
            f"A small random forest gets {self.measure} {self.fooled:.2f} {fooled} "
            f"and {self.honest:.2f} {honest}."
        )

    @property
    def figures(self) -> dict[str, float]:
        name = {"R²": "r2"}.get(self.measure, self.measure.lower())
        return {f"{name}_with": self.fooled, f"{name}_without": self.honest}


class Probe:
    """Trials on one sample of the table, which holds whole `groups` and the `needed` columns."""

    def __init__(
        self, case: Case, groups: Array | None = None, needed: Collection[str] = ()
    ) -> None:
        self.case = case
        table, rng = case.table, case.rng()
        spare = np.array([name not in needed for name in table.names])
        order = np.lexsort((rng.random(len(spare)), table.levels < 2, spare))
        self.columns = np.sort(order[: POLICY.most_columns])
        most = min(POLICY.most_rows, POLICY.most_cells // len(self.columns))
        if groups is not None and np.bincount(groups).max() > most / POLICY.fewest_groups:
            groups = None  # each is so large that a plain sample keeps plenty of its rows
        self.rows = subsample(replace(case.data, groups=groups), most, rng)
        self.target = case.data.target[self.rows]
        self.cells = as_ranks(table.cells[np.ix_(self.rows, self.columns)])

    def trial(
        self,
        groups: Array | None,
        time: Array | None = None,
        without: Collection[str] = (),
        leaf: int = 1,
        max_features: float = POLICY.max_features,
    ) -> Trial:
        case = self.case
        used = [case.table.names[place] not in without for place in self.columns]
        X = self.cells[:, used] if any(used) else np.zeros((len(self.rows), 1))
        data = Data(
            X,
            self.target,
            self.target,
            None if case.data.classes is None else np.arange(len(case.data.classes)),
            groups=None if groups is None else groups[self.rows],
            time=None if time is None else time[self.rows],
        )
        return held_out(case, data, leaf, max_features)

    def by_rank(self, trial: Trial) -> Trial:
        """With losses on the target's ranks, if it is a quantity, so that no tail decides."""
        if self.case.data.classes is not None:
            return trial
        predicted, target = first_target(trial.predicted), first_target(self.target)
        values, counts = np.unique(target, return_counts=True)
        middles = (counts.cumsum() - counts / 2) / len(target)
        errors = np.interp(predicted, values, middles) - np.interp(target, values, middles)
        return replace(trial, losses=12 * errors**2)  # ranks have a variance of 1/12

    def contrast(self, fooled: Trial, honest: Trial) -> Contrast:
        """On the rows that both trials held out."""
        both = np.isfinite(fooled.losses + honest.losses)
        losses = np.stack([fooled.losses[both], honest.losses[both]])
        scale = Scale(negligible=POLICY.negligible)
        paired = HeldOutLosses.of([losses], [honest.units[both]], [np.ones(both.sum())], 0.0, scale)
        ratio = paired.ratios(0)[1]
        target = self.target[both]
        measure, first = score(target, fooled.predicted[both], self.case.scoring)
        _, second = score(target, honest.predicted[both], self.case.scoring)
        return Contrast(measure, first, second, ratio)


def held_out(
    case: Case, data: Data, leaf: int = 1, max_features: float = POLICY.max_features
) -> Trial:
    kind = ExtraTreesRegressor if data.classes is None else ExtraTreesClassifier
    share = 1.0 if data.X.shape[1] < POLICY.narrow else max_features
    forest = kind(POLICY.trees, min_samples_leaf=leaf, max_features=share, random_state=case.seed)
    splits = draw_splits(data, POLICY.folds, case.seed)
    loss = choose_loss(forest, data, "r2" if data.classes is None else None)
    validation = Validation.on(data, loss, splits, case.seed)
    with Evaluator(validation, case.n_jobs) as evaluator:
        sweep = evaluator.measure([Grid(forest)], predictions=True)
    if not all(sweep.outputs):
        raise RuntimeError(sweep.first_error(0))
    losses = np.full(len(data), np.nan)
    predicted = np.full((len(data), *sweep.outputs[0]["predictions"].shape[2:]), np.nan)
    for (_, test), outputs in zip(splits, sweep.outputs, strict=True):
        losses[test], predicted[test] = outputs["loss"][0], outputs["predictions"][0]
    return Trial(losses, predicted, validation.units)


def score(target: Array, predicted: Array, scoring: object = None) -> tuple[str, float]:
    """The name and value of R², or else of AUC or accuracy."""
    classes = None if target.dtype.kind == "f" else np.arange(predicted.shape[1])
    found = measures_of(
        Data(target, target, target, classes).rows(), predicted, scoring != "accuracy"
    )
    return next((name, found[name]) for name in ("R²", "AUC", "accuracy") if name in found)
