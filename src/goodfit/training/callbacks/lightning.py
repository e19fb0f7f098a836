"""Early stopping for Lightning."""

from typing import Any

from lightning.pytorch import Callback

from goodfit.training.callbacks.base import BaseStopAtBest, weights_of
from goodfit.training.readers.cells import to_row


class StopAtBest(BaseStopAtBest, Callback):
    """Stop a Lightning fit when it no longer improves, and restore its best weights.

    It counts epochs, or steps if an epoch validates several times.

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
    >>> from goodfit.training.callbacks.lightning import StopAtBest
    >>> stopper = StopAtBest()
    >>> Trainer(callbacks=[stopper]).fit(module, train_loader, val_loader)  # doctest: +SKIP
    >>> print(stopper.report)  # doctest: +SKIP
    """

    def on_fit_start(self, trainer: Any, pl_module: Any) -> None:
        self._reset()

    def on_validation_end(self, trainer: Any, pl_module: Any) -> None:
        if trainer.state.fn != "fit" or trainer.sanity_checking:
            return
        # Every process must decide from the same numbers.
        metrics = trainer.strategy.broadcast(to_row(trainer.callback_metrics))
        interval = getattr(trainer, "val_check_interval", None)  # unset if it is a time
        if isinstance(interval, float) and interval == 1:
            trainer.should_stop |= self._observe(metrics, trainer.current_epoch, "epoch")
        else:
            trainer.should_stop |= self._observe(metrics, trainer.global_step, "step")
        if self._improved:
            self._best = weights_of(pl_module)

    def on_train_end(self, trainer: Any, pl_module: Any) -> None:
        if self._best is not None:
            pl_module.load_state_dict(self._best)
        self._finish()
