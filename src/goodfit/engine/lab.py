"""A table, a loss and workers: everything that measuring a model takes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from goodfit.core.choose_loss import choose_loss
from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError
from goodfit.core.losses import Scored
from goodfit.core.pipelines import cannot_fit, configured, fit_fresh, repeatable
from goodfit.core.predictions import Live
from goodfit.core.settings import Setting, short_name
from goodfit.core.splits import Split, Splits, draw_splits
from goodfit.core.validate import as_seed
from goodfit.engine.calm import one_thread, quiet
from goodfit.engine.plan import Rules
from goodfit.engine.row_losses import RowLosses, evenly, said
from goodfit.engine.run import Grid, plan_all, run
from goodfit.engine.sweep import Sweep
from goodfit.engine.units import chunks_of, units_of
from goodfit.engine.workers import Workers
from goodfit.stats.held_out import HeldOut, Scale

Progress = Callable[[str, int, int], None]  # a stage, and how many of its tasks are done

MOST_SCORED_ROWS = 20_000


class Lab:
    """Use it as a context manager, which ends its hold on the workers."""

    def __init__(
        self, model: Any, data: Data, scoring: Any, n_jobs: int | None, random_state: Any
    ) -> None:
        self.data = data
        self.loss = choose_loss(model, data, scoring)
        self.asked = model, scoring
        self.seed = as_seed(random_state)
        self.workers = Workers(data, n_jobs)
        self.units = units_of(data)
        self.deadline = np.inf
        self.progress: Progress | None = None

    def __enter__(self) -> Self:
        self.workers.__enter__()
        return self

    def __exit__(self, *details: object) -> None:
        self.workers.__exit__(*details)

    def on(self, data: Data) -> "Lab":
        """A lab like this one, on other rows."""
        model, scoring = self.asked
        lab = Lab(model, data, scoring, self.workers.n_jobs, self.seed)
        lab.deadline, lab.progress = self.deadline, self.progress
        return lab

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that the order of work changes no draw."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def splits(self, cv: Any = None, repeats: int = 1) -> Splits:
        """The splits for `cv`, holding out no more rows than a precise error needs."""
        data = self.data
        outputs = data.target.size // len(data) if data.classes is None else len(data.classes)
        most = max(min(MOST_SCORED_ROWS, 10 * MOST_SCORED_ROWS // outputs), 2_000)
        pooled = isinstance(self.loss.per_row, Scored)
        asked = self._folds() if cv is None else cv
        drawn = draw_splits(data, asked, self.seed, 1 if pooled else repeats)
        method = drawn.method
        if cv is None and data.time is None and len(data) > most:
            needed = max(-(-most * len(drawn.rounds()[0]) // len(data)), 2)
            method = f"{needed} of the folds of {method}"
            drawn = Splits(drawn[:needed])
        each = -(-most // len(drawn.rounds()[0]))
        thinned = [Split(train, evenly(test, each)) for train, test in drawn]
        splits = Splits(self._scorable(thinned), method)
        if isinstance(self.loss.per_row, Scored):
            self.units = chunks_of(data, splits, self.units)
            self.loss = replace(self.loss, per_row=replace(self.loss.per_row, chunks=self.units))
        return splits

    def measure(
        self,
        grids: Sequence[Grid],
        splits: Sequence[Split],
        stage: str = "",
        predictions: bool = False,
        train_for: Collection[int] = (),
        refit: Collection[int] = (),
        batches: Sequence[Sequence[int]] | None = None,
    ) -> Sweep:
        """Row losses for every setting of `grids`, which are numbered through in order."""
        whole = self.needs_whole_models
        rules = Rules(False, whole, one_thread=True, refit=frozenset(refit), seed=self.seed)
        reducer = RowLosses(self.loss, predictions, frozenset(train_for))
        progress = partial(self.progress, stage) if self.progress else None
        jobs = plan_all(grids, rules)
        return run(jobs, splits, reducer, self.workers, rules, batches, self.deadline, progress)

    def fit(self, model: Any, setting: Setting | None = None) -> tuple[Any, bool]:
        """A copy of `model` fitted on all the rows, and whether it converged."""
        model = configured(model, setting or {})
        held = repeatable(model, self.seed)
        with quiet() as warned, one_thread():
            try:
                fitted = fit_fresh(model, self.data.rows(), held)
            except Exception as error:
                raise cannot_fit(model, error) from error
        # CatBoost refuses any change once it is fitted, so it keeps its one thread.
        own = {name: value for name, value in model.get_params().items() if name in held}
        if own := {name: own[name] for name in own if short_name(name) != "thread_count"}:
            fitted.set_params(**own)
        return fitted, not any(issubclass(kind, ConvergenceWarning) for kind in warned)

    def score(self, fitted: Any, index: Array | None = None) -> tuple[HeldOut, Array]:
        """The losses and predictions of one fitted model on these rows (by default, all)."""
        rows = self.data.rows(index)
        loss, units = self.loss.per_row, self.units
        if isinstance(loss, Scored):
            units = units % 10
            loss = replace(loss, chunks=units)
        with quiet(), one_thread():
            try:
                block = Live(fitted, rows)
                losses, predictions = loss(block, rows), said(block, self.data)[0]
            except Exception as error:
                raise cannot_fit(fitted, error) from error
        scale = self._scale(len(rows))
        return HeldOut.of([losses], [units[rows.index]], [rows.masses], 0, scale), predictions

    def held_out(self, losses: Sequence[Array], splits: Sequence[Split]) -> HeldOut:
        """Statistics for each split's (candidates, rows) losses."""
        return HeldOut.of(
            losses,
            [self.units[test] for _, test in splits],
            [self.data.rows(test).masses for _, test in splits],
            float(np.mean([len(test) / len(train) for train, test in splits])),
            self._scale(sum(len(test) for _, test in splits)),
        )

    def usable(self, sweep: Sweep, splits: Sequence[Split], setting: int) -> list[int]:
        """The splits on which `setting` was fitted and scored."""
        return [
            number
            for number, (outputs, (_, test)) in enumerate(zip(sweep.outputs, splits, strict=True))
            if "loss" in outputs
            and np.isfinite(outputs["loss"][setting]).all()
            and self._counts[test].any()
        ]

    def most_usable(self, sweep: Sweep, splits: Sequence[Split]) -> list[int]:
        """The splits on which the setting that failed least was fitted and scored."""
        return max((self.usable(sweep, splits, each) for each in range(len(sweep.status))), key=len)

    def evidence(self, sweep: Sweep, splits: Sequence[Split], numbers: Sequence[int]) -> HeldOut:
        """Statistics for every setting of `sweep`, on the splits with these numbers."""
        losses = [sweep.outputs[number]["loss"] for number in numbers]
        return self.held_out(losses, [splits[number] for number in numbers])

    @property
    def needs_whole_models(self) -> bool:
        return isinstance(self.loss.per_row, Scored) and self.loss.per_row.needs_model

    def _scale(self, scored: int) -> Scale:
        """For losses on this many held-out rows, of which a repeat holds no new ones."""
        if self.data.classes is None:
            return Scale(self.loss.power, negligible=1e-10 * self._spread)
        return Scale(self.loss.power, 1e-4, 1 / min(scored, self.cases), self.loss.worst)

    @cached_property
    def _spread(self) -> float:
        """The size of the target, in the units of the loss."""
        power = {"squared error": 2, "RMSE": 2, "absolute error": 1}.get(self.loss.name, 0)
        return float(np.mean(self.data.target.std(axis=0) ** power))

    @cached_property
    def cases(self) -> int:
        """How many independent rows or groups count."""
        groups = self.data.groups
        return int(self._counts.sum()) if groups is None else len(np.unique(groups[self._counts]))

    @cached_property
    def _counts(self) -> Array:
        """Whether each row has any weight."""
        return self.data.rows().masses > 0

    def _scorable(self, splits: Sequence[Split]) -> list[Split]:
        scorable = [split for split in splits if self._counts[split.test].any()]
        if not scorable:
            raise InputError("Every held-out row has a weight of zero. Choose other splits.")
        if self.loss.needs_many_rows and max(len(test) for _, test in scorable) == 1:
            raise InputError(
                f"{self.loss.name} means nothing on one held-out row at a time. "
                "Use fewer folds, or another metric."
            )
        return scorable

    def _folds(self) -> int:
        data = self.data
        usual = 10 if data.time is None and len(data) < 2000 else 5
        if data.classes is None:
            return int(np.clip(len(data) // 5, 2, usual)) if self.loss.needs_many_rows else usual
        if self.loss.name in ("Brier score", "error rate", "log loss"):
            return usual
        # A metric that compares the classes needs each of them in every fold.
        return int(np.clip(np.bincount(data.target)[np.unique(data.target)].min(), 2, usual))
