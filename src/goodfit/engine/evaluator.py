"""Measures settings on splits by their row losses, and fits a model on all the rows."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from goodfit.core.data import Array, Data
from goodfit.core.deferred import Deferred
from goodfit.core.losses import Loss
from goodfit.core.pipelines import cannot_fit, fit_fresh, repeatable
from goodfit.core.predictions import Live, predictions_of
from goodfit.core.settings import short_name
from goodfit.core.splits import Split
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.lookahead import Lookahead
from goodfit.engine.plan import Job, Rules
from goodfit.engine.row_losses import RowLosses
from goodfit.engine.run import Grid, plan_all, run
from goodfit.engine.sweep import Sweep
from goodfit.engine.task import Task
from goodfit.engine.workers import Workers
from goodfit.stats.held_out import HeldOutLosses
from goodfit.stats.validation import Validation


class Evaluator:
    """Use it as a context manager, which ends its hold on the workers."""

    def __init__(self, validation: Validation, n_jobs: int | None, eager: bool = False) -> None:
        self.validation = validation
        self.data = validation.data
        self.workers = Workers(validation.data, n_jobs, eager)
        self.ahead = Lookahead()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.workers.__exit__(*details)
        self.ahead = Lookahead()

    def measure(
        self,
        grids: Sequence[Grid],
        splits: Sequence[Split] | None = None,
        *,
        predictions: bool = False,
        train_for: Collection[int] = (),
        refit: Collection[int] = (),
        batches: Sequence[Sequence[int]] | None = None,
        deadline: float = np.inf,
        progress: Callable[[int, int], None] | None = None,
    ) -> Sweep:
        """Row losses for every setting of `grids`, which are numbered through in order."""
        splits = self.validation.splits if splits is None else splits
        jobs, reducer, rules = self._plan(grids, predictions, train_for, refit)
        return run(
            jobs, splits, reducer, self.workers, rules, batches, deadline, progress, self.ahead
        )

    def expect(
        self,
        grids: Sequence[Grid],
        splits: Sequence[Split],
        *,
        train_for: Collection[int],
        refit: Collection[int],
    ) -> None:
        """Offer the next run's spare workers a later `measure` with predictions."""
        if splits and self.workers.available > 1:
            jobs, reducer, rules = self._plan(grids, True, train_for, refit)
            self.ahead.expect(Task(jobs, dict(enumerate(splits)), reducer, rules))

    def fit_beside(self, model: Any) -> Deferred[tuple[Any, bool]]:
        """`fit_on_all`, on a worker during the next run."""
        return self.workers.beside(partial(fit_on_all, model, seed=self.validation.seed))

    def _plan(
        self,
        grids: Sequence[Grid],
        predictions: bool,
        train_for: Collection[int],
        refit: Collection[int],
    ) -> tuple[list[Job], RowLosses, Rules]:
        loss, seed = self.validation.loss, self.validation.seed
        rules = Rules(False, loss.needs_model, one_thread=True, refit=frozenset(refit), seed=seed)
        return plan_all(grids, rules), RowLosses(loss, predictions, frozenset(train_for)), rules

    def pool(self, sweep: Sweep, numbers: Sequence[int] | None = None) -> HeldOutLosses | None:
        """The losses on these splits: by default those of the setting that failed least, if any."""
        numbers = sweep.most_usable() if numbers is None else numbers
        losses = [sweep.outputs[number]["loss"] for number in numbers]
        return self.validation.pool(losses, [sweep.splits[n] for n in numbers]) if losses else None


def fit_on_all(model: Any, data: Data, seed: int) -> tuple[Any, bool]:
    """A copy of `model` fitted on all the rows, and whether it converged."""
    held = repeatable(model, seed)
    with captured_warnings() as warned, one_thread():
        try:
            fitted = fit_fresh(model, data.rows(), held)
        except Exception as error:
            raise cannot_fit(model, error) from error
    # CatBoost refuses any change once it is fitted, so it keeps its one thread.
    own = {name: value for name, value in model.get_params().items() if name in held}
    if own := {name: own[name] for name in own if short_name(name) != "thread_count"}:
        fitted.set_params(**own)
    return fitted, not any(issubclass(kind, ConvergenceWarning) for kind in warned)


def score_fitted(
    fitted: Any, data: Data, loss: Loss, index: Array | None = None
) -> tuple[HeldOutLosses, Array]:
    """The losses and predictions of one fitted model on these rows (by default, all)."""
    validation, rows = Validation.without_splits(data, loss), data.rows(index)
    with captured_warnings(), one_thread():
        try:
            block = Live(fitted, rows)
            losses, predictions = validation.loss.per_row(block, rows), predictions_of(block, data)
        except Exception as error:
            raise cannot_fit(fitted, error) from error
    return validation.pool([losses], [Split(rows.index[:0], rows.index)]), predictions[0]
