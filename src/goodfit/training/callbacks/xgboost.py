"""`xgboost.train(..., evals=..., callbacks=[StopAtBest()])`, or the same in an estimator."""

import json
from typing import Any

import numpy as np
from xgboost import Booster
from xgboost.callback import TrainingCallback

from goodfit.training.callbacks.base import Stopper, last_held_out


class StopAtBest(Stopper, TrainingCallback):
    """Early stopping for XGBoost, by default on the last metric of the last set, as its own is."""

    def before_training(self, model: Any) -> Any:
        self._begin()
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
