"""Early stopping for Keras."""

from typing import Any

from keras.callbacks import Callback

from goodfit.training.callbacks.base import BaseStopAtBest


class StopAtBest(BaseStopAtBest, Callback):
    """Stop a Keras fit when it no longer improves, and restore its best weights.

    The fit needs validation data. Epochs count from 0, as in `History.epoch`.

    Parameters
    ----------
    monitor : str, optional
        The metric to watch. By default the validation loss.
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
    >>> from goodfit.training.callbacks.keras import StopAtBest
    >>> stopper = StopAtBest()
    >>> model.fit(X, y, validation_split=0.2, epochs=500, callbacks=[stopper])  # doctest: +SKIP
    >>> print(stopper.report)  # doctest: +SKIP
    """

    def on_train_begin(self, logs: Any = None) -> None:
        self._reset()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._observe(logs or {}, epoch, "epoch"):
            self.model.stop_training = True
        if self._improved:
            self._best = self.model.get_weights()

    def on_train_end(self, logs: Any = None) -> None:
        if self._best is not None:
            self.model.set_weights(self._best)
        self._finish()
