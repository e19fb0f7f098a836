"""Decide, while a model trains, when to stop and which step to keep."""

import math
from typing import Any, Literal

import numpy as np

from goodfit.core.errors import InputError
from goodfit.training.curve import MARGIN
from goodfit.training.diagnose import diagnose_history
from goodfit.training.direction import Mode, check_mode
from goodfit.training.history import History
from goodfit.training.names import metric
from goodfit.training.readers.cells import to_number
from goodfit.training.report import LogReport
from goodfit.training.trend import change_scale, median, noise

Unit = Literal["step", "epoch", "iteration"]

# Counts of validation results, at an effort of 1.
WINDOW = 16  # over which progress is measured; noise doubles it at most
AFTER_RISE = 12  # since the best, when the curve has clearly turned
PLATEAU = 70  # before giving up on a run that has learnt little
LONG_RUN = 300  # beyond this, progress is judged against the length of the run
MAX_NOT_FINITE = 3  # values in a row that are not finite
# Shares of the curve's scale.
MIN_PROGRESS = 3e-4  # the least progress per result that is worth waiting for
LEARNT = 0.1  # the progress that ends a plateau


class Monitor:
    """Early stopping without a patience to tune.

    Give `update` each validation result. It returns True once the curve has clearly turned, or
    has slowed so much that going on is not worth the time. It waits longer on a noisy curve, in a
    long run, and on a plateau before learning has begun.

    Parameters
    ----------
    name : str, default="val_loss"
        The metric. Its name tells whether lower or higher is better.
    mode : {"min", "max"}, optional
        Where the metric is best. Required if its name does not tell.
    effort : float, default=1.0
        Multiplies every wait: 2 waits twice as long, and 0.5 half as long.
    unit : {"step", "epoch", "iteration"}, default="step"
        What the report calls a step.

    Attributes
    ----------
    best_step : float or None
        The step of the best result so far.
    best_value : float or None
        The best result so far.
    improved : bool
        Whether the latest result is the best. If so, save the weights now.
    should_stop : bool
        What `update` last returned.

    See Also
    --------
    diagnose_log : Diagnose a run from its log.

    Examples
    --------
    >>> from goodfit import Monitor
    >>> monitor = Monitor()
    >>> for epoch in range(100):
    ...     if monitor.update(1 + (epoch - 10) ** 2 / 100):
    ...         break
    >>> monitor.best_step, epoch
    (10, 22)
    """

    def __init__(
        self,
        name: str = "val_loss",
        *,
        mode: Mode | None = None,
        effort: float = 1.0,
        unit: Unit = "step",
    ) -> None:
        check_mode(mode)
        if not 0 < effort < math.inf:
            raise InputError(f"effort must be a positive number, not {effort!r}.")
        if mode is None and not metric(name).known:
            raise InputError(f"Is a higher {name} better? Pass mode='max' if so, else mode='min'.")
        self.name = name
        self.mode: Mode = mode or ("max" if metric(name).higher_is_better else "min")
        self.effort = effort
        self.unit = unit
        self.best_step: float | None = None
        self.best_value: float | None = None
        self.improved = False
        self.should_stop = False
        self._rows: list[dict[str, float]] = []
        self._losses: list[float] = []  # the finite results, lower being better
        self._bests: list[float] = []  # the lowest of them so far, at each
        self._worst = -math.inf
        self._since_best = self._not_finite = 0

    def update(self, value: Any, *, step: float | None = None, train: Any = None) -> bool:
        """Record one validation result, and tell whether to stop.

        Call it once after each validation.

        Parameters
        ----------
        value : float
            The metric on the validation rows. A tensor of one element will do.
        step : float, optional
            The epoch or step of this result. By default results are counted from 0.
        train : float, optional
            The same metric on the training rows. Only the report uses it.

        Returns
        -------
        bool
            Whether to stop training.

        See Also
        --------
        Monitor.report : Diagnose the results so far.

        Examples
        --------
        >>> from goodfit import Monitor
        >>> Monitor().update(0.52, step=1, train=0.41)
        False
        """
        result = to_number(value)
        if result is None:
            raise InputError(f"{self.name} must be one number, not {value!r}.")
        step = len(self._rows) if step is None else step
        self._rows.append({self.unit: step, self.name: result})
        if (training := to_number(train)) is not None:
            self._rows[-1][self._train_name] = training

        self.improved = False
        if not math.isfinite(result):
            self._not_finite += 1
            self.should_stop = self._not_finite >= (MAX_NOT_FINITE if self._losses else WINDOW)
            return self.should_stop
        loss = -result if self.mode == "max" else result
        self.improved = not self._bests or loss < self._bests[-1]
        if self.improved:
            self.best_step, self.best_value = step, result
        self._not_finite, self._since_best = 0, 0 if self.improved else self._since_best + 1
        self._losses.append(loss)
        self._bests.append(loss if self.improved else self._bests[-1])
        self._worst = max(self._worst, loss)
        self.should_stop = self._is_done()
        return self.should_stop

    def report(self) -> LogReport:
        """Diagnose the run so far.

        Training can go on afterwards.

        Returns
        -------
        LogReport
            The verdict on the results that `update` was given.

        See Also
        --------
        diagnose_log : The same diagnosis, from a log.

        Examples
        --------
        >>> from goodfit import Monitor
        >>> monitor = Monitor()
        >>> stops = [monitor.update(loss) for loss in (0.5, 0.4, 0.42, 0.48, 0.55)]
        >>> str(monitor.report().verdict)
        'overfit'
        """
        if not self._rows:
            raise InputError("There is nothing to report yet. Call update() after each validation.")
        train = self._train_name if any(self._train_name in row for row in self._rows) else None
        history = History.from_rows("the run", self._rows)
        return diagnose_history(history, self.name, train, self.mode)

    @property
    def _train_name(self) -> str:
        words = (word for word in metric(self.name).quantity if not word.isdecimal())
        return "_".join(["train", *words])

    def _is_done(self) -> bool:
        seen, first, best = len(self._losses), self._losses[0], self._bests[-1]
        scale = change_scale(np.array([first, self._worst, best]), best, self.mode == "max")
        noise_level = noise(np.array(self._losses[-22:]))

        latest = min(self._losses[-3:])
        turned = latest - best > max(MARGIN * scale, 6 * noise_level)
        if turned and self._since_best >= self.effort * max(AFTER_RISE, seen / 10):
            return latest >= min(self._losses[-6:-3], default=latest)  # unless it is coming back
        learnt = first - self._level(0) > max(LEARNT * scale, 5 * noise_level)
        if not learnt and seen <= self.effort * PLATEAU:
            return False

        noisiness = min(noise_level / (0.01 * scale), 1)
        window = max(int(self.effort * max(WINDOW, seen / 10) * (1 + noisiness)), 2)
        if seen <= window:
            return False
        worthwhile = MIN_PROGRESS * scale * min(1, LONG_RUN / seen)
        half = max(window // 2, 3)
        recovering = (self._level(half) - self._level(0)) / half > worthwhile
        pace = (self._bests[-1 - window] - best) / window
        # A run that keeps half of its average pace is slow, but not finished.
        return not recovering and pace <= min(worthwhile, 0.5 * (first - best) / seen)

    def _level(self, ago: int) -> float:
        """The median of five results, the last of them `ago` results back."""
        stop = max(len(self._losses) - ago, 1)
        return median(np.array(self._losses[max(stop - 5, 0) : stop]))
