"""`Trainer(callbacks=[StopAtBest()])`"""

from typing import Any

from lightning.pytorch import Callback

from goodfit.training.callbacks.base import Stopper, weights_of
from goodfit.training.readers.cells import to_row


class StopAtBest(Stopper, Callback):
    """Early stopping for Lightning. It counts epochs, or steps if an epoch validates often."""

    def on_fit_start(self, trainer: Any, pl_module: Any) -> None:
        self._begin()

    def on_validation_end(self, trainer: Any, pl_module: Any) -> None:
        if trainer.state.fn != "fit" or trainer.sanity_checking:
            return
        # Every process must decide from the same numbers.
        metrics = trainer.strategy.broadcast(to_row(trainer.callback_metrics))
        if isinstance(trainer.val_check_interval, float) and trainer.val_check_interval == 1:
            trainer.should_stop |= self._observe(metrics, trainer.current_epoch, "epoch")
        else:
            trainer.should_stop |= self._observe(metrics, trainer.global_step, "step")
        if self._improved:
            self._best = weights_of(pl_module)

    def on_train_end(self, trainer: Any, pl_module: Any) -> None:
        if self._best is not None:
            pl_module.load_state_dict(self._best)
        self._finish()
