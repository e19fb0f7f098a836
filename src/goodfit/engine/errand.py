"""Work that is no part of a sweep, such as a fit on all the rows, done beside one."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from goodfit.core.data import Data

Value = TypeVar("Value")


@dataclass(eq=False)
class Errand(Generic[Value]):
    """If no worker has done it when its value is needed, it is done here."""

    function: Callable[[Data], Value]
    packed: bytes = b""  # the value from a worker

    def run(self, data: Data) -> bytes:
        """On a worker. What fails there, or cannot be sent back, is left for `value` to repeat."""
        with suppress(Exception):
            return pickle.dumps(self.function(data), pickle.HIGHEST_PROTOCOL)
        return b""

    def value(self, data: Data) -> Value:
        packed, self.packed = self.packed, b""
        return pickle.loads(packed) if packed else self.function(data)
