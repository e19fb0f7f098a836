"""What the callbacks share: a `Monitor` for each fit, fed from a dictionary of metrics."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from goodfit.core.errors import unknown_name
from goodfit.training.choice import preference, same_quantity
from goodfit.training.direction import Mode, check_mode
from goodfit.training.monitor import Monitor, Unit
from goodfit.training.names import metric
from goodfit.training.report import LogReport


class BaseStopAtBest:
    """Feeds a framework's metrics to a `Monitor`. Subclasses save and restore the weights."""

    def __init__(
        self, monitor: str | None = None, *, mode: Mode | None = None, effort: float = 1.0
    ) -> None:
        super().__init__()
        check_mode(mode)
        self.monitor, self.mode, self.effort = monitor, mode, effort
        self._reset()

    def _reset(self) -> None:
        self.report: LogReport | None = None
        self._monitor: Monitor | None = None
        self._best: Any = None  # what brings the model back to its best step
        self._improved = False

    def _observe(
        self, metrics: Mapping[str, Any], step: int, unit: Unit, default: str | None = None
    ) -> bool:
        """Whether to stop. `metrics` that hold no validation result are passed over."""
        self._improved = False
        if self._monitor is None:
            held_out = sorted((m for m in map(metric, metrics) if m.held_out), key=preference)
            name = self.monitor or default or next((m.name for m in held_out if m.known), None)
            if name is None or name not in metrics:
                if name and (held_out or default):
                    raise unknown_name("metric", name, metrics)
                return False
            self._monitor = Monitor(name, mode=self._mode_of(name), effort=self.effort, unit=unit)
        name = self._monitor.name
        if name not in metrics:
            return False
        training = (each for each in metrics if each != name and not metric(each).held_out)
        train = next((metrics[each] for each in training if same_quantity(each, name)), None)
        stop = self._monitor.update(metrics[name], step=step, train=train)
        self._improved = self._monitor.improved
        return stop

    def _mode_of(self, name: str) -> Mode | None:
        return self.mode

    def _finish(self) -> None:
        if self._monitor:
            self.report = self._monitor.report()
        else:
            wanted = self.monitor or "a validation metric"
            message = f"goodfit never saw {wanted}, so it could not stop the fit."
            warnings.warn(message, stacklevel=2)


def last_held_out(sets: Iterable[str]) -> str | None:
    """A booster's last evaluation set: not the training set, and a test set only if alone."""
    held_out = [name for name in reversed(list(sets)) if metric(name).split != "train"]
    return min(held_out, key=lambda name: metric(name).split == "test", default=None)


def weights_of(module: Any) -> dict[str, Any]:
    """A copy of a torch module's state, kept off the accelerator."""
    return {
        name: value.detach().to("cpu", copy=True) if hasattr(value, "detach") else value
        for name, value in module.state_dict().items()
    }
