"""Early stopping for Hugging Face."""

from typing import Any

from transformers import TrainerCallback

from goodfit.training.callbacks.base import BaseStopAtBest, weights_of


class StopAtBest(BaseStopAtBest, TrainerCallback):
    """Stop a Hugging Face `Trainer` when it no longer improves, and restore its best weights.

    The trainer needs an `eval_strategy`, but no checkpoints on disk.

    Parameters
    ----------
    monitor : str, optional
        The metric to watch. By default the evaluation loss: of several sets, the first that is
        named neither as a test set nor as the training set.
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
        self._first_step: int | None = None
        self._first_metrics: dict[str, float] = {}

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not self._training:
            return
        losses = ({"loss": each["loss"]} for each in reversed(state.log_history) if "loss" in each)
        metrics = next(losses, {}) | kwargs["metrics"]
        if self._first_step in (None, state.global_step):
            # Each evaluation set comes in its own call, so choose anew until all have been seen.
            self._reset()
            self._first_step = state.global_step
            metrics = self._first_metrics = self._first_metrics | metrics
            if self.monitor and self.monitor not in metrics:
                return
        elif self._monitor is None:
            metrics = self._first_metrics | metrics  # so that an error can list every name
        if self._observe(metrics, state.global_step, "step"):
            control.should_training_stop = True
        if self._improved:
            self._best = weights_of(kwargs["model"])

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._training = False
        if self._best is not None:
            kwargs["model"].load_state_dict(self._best)
        self._finish()
