"""The base class that prints, plots and saves a result from its page."""

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from goodfit.core.errors import InputError
from goodfit.core.files import atomic
from goodfit.show.page import Chart, Page

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SCHEMA_VERSION = 1


class Result(ABC):
    """Prints, plots, shows itself in a notebook, and saves as HTML or JSON.

    The renderers are imported on use: printing must not import matplotlib.
    """

    @abstractmethod
    def page(self, pictures: bool = True) -> Page:
        """The result as a page. Without `pictures`, it may skip what the terminal never shows."""

    @abstractmethod
    def chart(self) -> Chart:
        """The main chart."""

    @abstractmethod
    def _fields(self) -> Mapping[str, Any]:
        """The attributes that `to_dict` holds."""

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data: a number that is not finite becomes None."""
        return {"schema_version": SCHEMA_VERSION, **plain(self._fields())}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the main chart on `ax`, or on a new figure."""
        from goodfit.show.charts import draw

        return draw(self.chart(), ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained file: HTML or JSON, by the ending of `path`."""
        save_report(self, path)

    def __str__(self) -> str:
        from goodfit.show.terminal import to_text

        return to_text(self.page(pictures=False))

    def _repr_html_(self) -> str:
        from goodfit.show.html import to_notebook

        return to_notebook(self.page())


def save_report(result: Result, path: str | os.PathLike[str], command: str = "") -> None:
    """`command` is the one that made the result, for the foot of its page."""
    if check_report_name(Path(path)) == ".json":
        text = result.to_json()
    else:
        from goodfit.show.html import to_html

        text = to_html(replace(result.page(), command=command))
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def check_report_name(path: Path) -> str:
    """The ending of `path`, if a report can be saved under it."""
    ending = path.suffix.lower()
    if ending not in (".html", ".htm", ".json"):
        raise InputError(f"Cannot save a report as {path.name}. End the name with .html or .json.")
    return ending


def plain(value: Any) -> Any:
    """`value` in the types that JSON has."""
    match value:
        case Enum():
            return value.value
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case None | int() | str():
            return value
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case _ if is_dataclass(value):
            return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return repr(value)
