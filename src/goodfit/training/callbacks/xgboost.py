"""Early stopping for XGBoost."""

import json
from typing import Any

import numpy as np
from xgboost import Booster
from xgboost.callback import TrainingCallback

from goodfit.training.callbacks.base import BaseStopAtBest, last_held_out


class StopAtBest(BaseStopAtBest, TrainingCallback):
    """Stop an XGBoost fit when it no longer improves, and remove the later trees.

    It works in `xgboost.train`, `xgboost.cv` and the estimators. Iterations count from 0.

    Parameters
    ----------
    monitor : str, optional
        The set and metric to watch, as in "eval-rmse". By default the last metric of the last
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
    >>> from goodfit.training.callbacks.xgboost import StopAtBest
    >>> stopper = StopAtBest()
    >>> XGBRegressor(callbacks=[stopper]).fit(X, y, eval_set=[held_out])  # doctest: +SKIP
    >>> print(stopper.report)  # doctest: +SKIP
    """

    def before_training(self, model: Any) -> Any:
        self._reset()
        self._first_round = model.num_boosted_rounds()
        # Only plain boosting leaves its earlier trees as they were; the others need a copy.
        self._sliceable = not isinstance(model, Booster) or _is_plain(model)
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if (watched := last_held_out(evals_log)) is None:
            return False
        metrics = {
            f"{part}-{name}": np.ravel(values[-1])[0]  # cross-validation adds a deviation
            for part, results in evals_log.items()
            for name, values in results.items()
        }
        default = f"{watched}-{list(evals_log[watched])[-1]}"
        stop = self._observe(metrics, self._first_round + epoch, "iteration", default)
        if self._improved:
            model.set_attr(best_iteration=str(self._first_round + epoch))
            model.set_attr(best_score=str(metrics[self.monitor or default]))
            self._best = None if self._sliceable else model.copy()
        return stop

    def after_training(self, model: Any) -> Any:
        self._finish()
        if not isinstance(model, Booster) or not self.report or self.report.best_step is None:
            return model
        if self._best is not None:
            return self._best
        best = model[: model.best_iteration + 1]
        best.set_attr(**model.attributes())
        return best


def _is_plain(model: Any) -> bool:
    return json.loads(model.save_config())["learner"]["gradient_booster"]["name"] == "gbtree"
