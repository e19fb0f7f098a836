"""A part of a result that is too costly to compute unasked."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """Computed on first use, or before pickling, so that no pickle holds the rows behind it."""

    def __init__(self, compute: Callable[[], Value]) -> None:
        self._compute: Callable[[], Value] | None = compute

    def get(self) -> Value:
        if self._compute:
            self._value, self._compute = self._compute(), None
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        return {"_compute": None, "_value": self.get()}
