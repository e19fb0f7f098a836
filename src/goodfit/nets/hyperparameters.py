"""A network's settings, checked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import torch
from sklearn.utils import check_random_state

from goodfit.core.errors import InputError
from goodfit.core.settings import Setting
from goodfit.families.base import is_count, is_positive


@dataclass(frozen=True)
class Hyperparameters:
    hidden: tuple[int, ...]
    dropout: float
    l1: float
    l2: float
    learning_rate: float
    optimizer: str
    epochs: int
    batch_size: int | None
    early_stopping: bool
    validation_fraction: float
    patience: int
    device: str
    seed: int = 0

    @classmethod
    def of(cls, setting: Setting) -> "Hyperparameters":
        """From an estimator's parameters, all but the random state."""
        for name, (allowed, wanted) in _RULES.items():
            if not allowed(setting[name]):
                raise InputError(f"{name} must be {wanted}, not {setting[name]!r}.")
        values = {name: setting[name] for name in _RULES}
        values["hidden"] = widths_of(values["hidden"])
        return cls(**values)

    def seeded(self, random_state: Any) -> "Hyperparameters":
        return replace(self, seed=int(check_random_state(random_state).randint(2**31)))


def widths_of(hidden: Any) -> tuple[int, ...]:
    return tuple(np.atleast_1d(hidden).tolist())


def _are_widths(value: Any) -> bool:
    listed = isinstance(value, tuple | list) or np.ndim(value) == 1
    return all(map(is_count, value)) if listed else is_count(value)


def _is_penalty(value: Any) -> bool:
    return isinstance(value, Real) and (value == 0 or is_positive(value))


def _is_device(value: Any) -> bool:
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return str(value) in ("cpu", *gpus) or (str(value) == "cuda" and bool(gpus))


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "hidden": (_are_widths, "a width, or a tuple of widths such as (64, 64)"),
    "dropout": (lambda value: _is_penalty(value) and value < 1, "at least 0 and below 1"),
    "l1": (_is_penalty, "a number from 0"),
    "l2": (_is_penalty, "a number from 0"),
    "learning_rate": (is_positive, "a number above 0"),
    "optimizer": (lambda value: value in ("adam", "sgd"), "'adam' or 'sgd'"),
    "epochs": (is_count, "a whole number from 1"),
    "batch_size": (lambda value: value is None or is_count(value), "a number of rows, or None"),
    "early_stopping": (lambda value: isinstance(value, bool | np.bool_), "True or False"),
    "validation_fraction": (lambda value: is_positive(value) and value < 1, "between 0 and 1"),
    "patience": (is_count, "a whole number from 1"),
    "device": (_is_device, "'cpu', or 'cuda' where torch finds a GPU"),
}
