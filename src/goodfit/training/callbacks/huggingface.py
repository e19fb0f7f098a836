"""`Trainer(..., callbacks=[StopAtBest()])`, with an `eval_strategy` in its arguments."""

from collections.abc import Mapping
from typing import Any

from transformers import TrainerCallback

from goodfit.training.callbacks.base import Stopper, weights_of
from goodfit.training.names import metric


class StopAtBest(Stopper, TrainerCallback):
    """Early stopping for Hugging Face's Trainer. It needs no checkpoints on disk."""

    _training = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._begin()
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
