"""Values for a model's parameters, under the names that `set_params` takes."""

from collections.abc import Mapping
from typing import Any

Setting = Mapping[str, Any]


def within(prefix: str, setting: Setting) -> dict[str, Any]:
    """The part of `setting` that concerns one step, in that step's own names."""
    return {key[len(prefix) :]: value for key, value in setting.items() if key.startswith(prefix)}


def short_name(name: str) -> str:
    """Without the steps that lead to it: "alpha" for "ridge__alpha"."""
    return name.rpartition("__")[2]
