"""The epochs of MLP and SGD models, each as a fit with that `max_iter` would end.

`partial_fit` is no way there: it shuffles differently and never stops on `tol`.
"""

import copy
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import check_random_state

from goodfit.core.data import Rows
from goodfit.core.pipelines import configured
from goodfit.core.settings import Setting
from goodfit.families.stages import Stages, StagesPath, one_by_one


class _EpochsPath(StagesPath):
    varies = ("max_iter",)

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if exact:
            return "epochs follow a path only with exact=False"
        return super().objection(params, exact)


class _Recorder(np.random.RandomState):
    """An MLP's random state. It is asked to shuffle before each epoch, and notes the weights."""

    def __init__(self, model: Any, epochs: list[int]) -> None:
        super().__init__()
        self.set_state(check_random_state(model.random_state).get_state())
        self.model, self.wanted = model, set(epochs)
        self.best: Any = None
        self.after: dict[int, Any] = {}

    def shuffle(self, x: Any) -> None:
        model = self.model
        if epoch := len(getattr(model, "loss_curve_", ())):
            if model.early_stopping:  # such a fit ends by going back to its best epoch
                worth_keeping = np.argmax(model.validation_scores_) == epoch - 1
            else:
                worth_keeping = epoch in self.wanted
            if worth_keeping:
                self.best = copy.copy(model)
                self.best.coefs_ = [layer.copy() for layer in model.coefs_]
                self.best.intercepts_ = [layer.copy() for layer in model.intercepts_]
            if epoch in self.wanted:
                self.after[epoch] = self.best
        super().shuffle(x)


class PerceptronPath(_EpochsPath):
    types = (MLPRegressor, MLPClassifier)

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if params["solver"] == "lbfgs" or not params["shuffle"]:
            return "the solver does not go through shuffled epochs"
        return super().objection(params, exact)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        model = configured(self.model, {"max_iter": counts[-1]})
        model.random_state = recorder = _Recorder(model, counts)
        model.fit(train.fresh_X(), train.y, sample_weight=train.weights)
        models = [recorder.after[count] if count < model.n_iter_ else model for count in counts]
        return one_by_one(models, model.n_iter_)


class DescentPath(_EpochsPath):
    """All limits past the epoch at which `tol` ends the fit give one model. The few below it are
    fitted, which costs less than calling `partial_fit` once an epoch.
    """

    types = (SGDRegressor, SGDClassifier)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        model = self.fitted(train, counts[-1])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            models = [self.fitted(train, n) if n < model.n_iter_ else model for n in counts]
        return one_by_one(models, 0 if model.tol is None else model.n_iter_ + 1)
