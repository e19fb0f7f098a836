"""Early stopping for LightGBM."""

from typing import Any

from lightgbm import CVBooster, EarlyStopException

from goodfit.core.errors import InputError
from goodfit.training.callbacks.base import BaseStopAtBest, last_held_out
from goodfit.training.direction import Mode


class StopAtBest(BaseStopAtBest):
    """Stop a LightGBM fit when it no longer improves, and remove the later trees.

    It works in `lightgbm.train`, `lightgbm.cv` and `fit`. Iterations count from 1.

    Parameters
    ----------
    monitor : str, optional
        The set and metric to watch, as in "valid_0-l2". By default the first metric of the last
        validation set.
    mode : {"min", "max"}, optional
        Where the metric is best. Required if its name does not tell.
    effort : float, default=1.0
        Multiplies every wait: 2 waits twice as long, and 0.5 half as long.

    Attributes
    ----------
    report : LogReport or None
        The diagnosis, after the fit.

    See Also
    --------
    goodfit.Monitor : The stopping rule, for a loop of your own.

    Examples
    --------
    >>> from goodfit.training.callbacks.lightgbm import StopAtBest
    >>> stopper = StopAtBest()
    >>> lightgbm.train(params, rows, 500, [held_out], callbacks=[stopper])  # doctest: +SKIP
    >>> print(stopper.report)  # doctest: +SKIP
    """

    def __init__(
        self, monitor: str | None = None, *, mode: Mode | None = None, effort: float = 1.0
    ) -> None:
        super().__init__(monitor, mode=mode, effort=effort)
        self.order = 30  # after the callbacks that print and record; read from the instance

    def __call__(self, env: Any) -> None:
        if env.iteration == env.begin_iteration:
            self._reset()
            if "dart" in (env.params.get(key) for key in ("boosting", "boosting_type", "boost")):
                raise InputError("DART rewrites its earlier trees, so it cannot stop at its best.")
        results = env.evaluation_result_list or []
        stop = False
        if watched := last_held_out([result[0] for result in results]):
            metrics = {f"{part}-{name}": value for part, name, value, *_ in results}
            default = next(f"{part}-{name}" for part, name, *_ in results if part == watched)
            self._directions = {f"{r[0]}-{r[1]}": "max" if r[3] else "min" for r in results}
            stop = self._observe(metrics, env.iteration + 1, "iteration", default)
        boosters = env.model.boosters if isinstance(env.model, CVBooster) else [env.model]
        if self._improved or self._monitor is None or self._monitor.best_step is None:
            self._best = env.iteration, results, [each.current_iteration() for each in boosters]
        if stop or env.iteration + 1 == env.end_iteration:
            self._finish()
            iteration, results, sizes = self._best
            # A round without a split adds no tree, so cutting at `best_iteration` keeps too many.
            for booster, size in zip(boosters, sizes, strict=True):
                for _ in range(booster.current_iteration() - size):
                    booster.rollback_one_iter()
            raise EarlyStopException(iteration, results)

    def _mode_of(self, name: str) -> Any:
        return self.mode or self._directions[name]
