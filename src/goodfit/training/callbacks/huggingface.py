"""Early stopping for Hugging Face."""

from collections.abc import Mapping
from typing import Any

from transformers import TrainerCallback

from goodfit.training.callbacks.base import BaseStopAtBest, weights_of
from goodfit.training.names import metric


class StopAtBest(BaseStopAtBest, TrainerCallback):
    """Stop a Hugging Face `Trainer` when it no longer improves, and restore its best weights.

    The trainer needs an `eval_strategy`, but no checkpoints on disk.

    Parameters
    ----------
    monitor : str, optional
        The metric to watch. By default the evaluation loss.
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
    >>> from goodfit.training.callbacks.huggingface import StopAtBest
    >>> stopper = StopAtBest()
    >>> Trainer(model, arguments, callbacks=[stopper], **datasets).train()  # doctest: +SKIP
    >>> print(stopper.report)  # doctest: +SKIP
    """

    _training = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._reset()
        self._training = True

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not self._training:
            return
        losses = ({"loss": each["loss"]} for each in reversed(state.log_history) if "loss" in each)
        if self._observe(next(losses, {}) | kwargs["metrics"], state.global_step, "step"):
            control.should_training_stop = True
        if self._improved:
            self._best = weights_of(kwargs["model"])

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._training = False
        if self._best is not None:
            kwargs["model"].load_state_dict(self._best)
        self._finish()

    def _missing(self, name: str, metrics: Mapping[str, Any]) -> None:
        # Each of several evaluation sets comes in its own call, with its name before "loss".
        if any(metric(each).quantity == ("loss",) for each in metrics if each != "loss"):
            super()._missing(name, metrics)
