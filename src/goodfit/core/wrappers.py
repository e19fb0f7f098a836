"""Users' networks in skorch's or Keras's wrappers, whose clones may keep trained weights."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from goodfit.core.data import Array
from goodfit.core.errors import InputError


def wraps_network(estimator: Any) -> bool:
    return comes_from("skorch", estimator) or comes_from("keras", estimator)


@contextmanager
def from_fresh_weights(copy: Any, index: Array) -> Iterator[None]:
    """Around the fit of a copy on these rows. Weights trained before would have seen the rest."""
    loaded = "skorch" in sys.modules or "keras" in sys.modules
    parts = [copy, *copy.get_params().values()] if loaded else []
    for part in parts:
        if comes_from("keras", part) and hasattr(part, "warm_start"):
            part.warm_start = False  # the wrapper then rebuilds its model
    nets = [part for part in parts if comes_from("skorch", part) and hasattr(part, "module")]
    if not nets:
        yield
        return
    import torch

    # skorch has no random state. The rows seed each fit, on a fork of torch's generator.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(zlib.crc32(index.tobytes()))
        for net in nets:
            net.verbose = 0
            if isinstance(net.module, torch.nn.Module):
                _reset(net.module)
        yield


def _reset(module: Any) -> None:
    """Frozen layers stay as they are: they are a fixed part of the model."""
    for layer in module.modules():
        own = list(layer.parameters(recurse=False))
        if own and not any(each.requires_grad for each in own):
            continue
        if hasattr(layer, "reset_parameters"):
            layer.reset_parameters()
        elif own:
            raise InputError(
                f"{type(layer).__name__} has no reset_parameters(), so it cannot start from fresh "
                "weights. Give skorch the module's class, not an instance."
            )


def comes_from(library: str, estimator: Any) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(estimator).__mro__)
