"""`model.fit(..., validation_data=..., callbacks=[StopAtBest()])`"""

from typing import Any

from keras.callbacks import Callback

from goodfit.training.callbacks.base import Stopper


class StopAtBest(Stopper, Callback):
    """Early stopping for Keras. Epochs count from 0, as in `History.epoch`."""

    def on_train_begin(self, logs: Any = None) -> None:
        self._begin()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._observe(logs or {}, epoch, "epoch"):
            self.model.stop_training = True
        if self._improved:
            self._best = self.model.get_weights()

    def on_train_end(self, logs: Any = None) -> None:
        if self._best is not None:
            self.model.set_weights(self._best)
        self._finish()
