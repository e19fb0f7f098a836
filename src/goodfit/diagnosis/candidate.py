"""One thing to try, and what is known of it so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from goodfit.core.data import Array
from goodfit.core.pipelines import final_step
from goodfit.core.settings import Setting, short_name


class Kind(StrEnum):
    OWN = "own"  # the user's model as it is
    SETTING = "setting"  # another value of its parameters
    CURE = "cure"  # the same kind of model with a step or a penalty added
    RIVAL = "rival"
    CONSTANT = "constant"

    @property
    def own_kind(self) -> bool:
        return self in (Kind.OWN, Kind.SETTING, Kind.CURE)


@dataclass(eq=False)
class Candidate:
    model: Any  # a template; candidates that share its steps share their fits
    setting: Setting
    kind: Kind
    line: str = ""  # candidates on a line differ in one value, and come simplest first
    description: str = ""
    simpler: bool | None = None  # than the user's model; None leaves it to the training loss
    members: Sequence["Candidate"] = ()  # for an average, which needs no fit of its own

    # One entry for each split so far.
    losses: list[Array] = field(default_factory=list, repr=False)
    said: list[Array] = field(default_factory=list, repr=False)
    train_losses: list[float] = field(default_factory=list, repr=False)
    error: str = ""  # why it failed
    refitted: bool = False
    dropped: bool = False

    @property
    def name(self) -> str:
        """As the subject of a sentence, without its setting."""
        if self.members:
            return f"an average of {len(self.members)} models"
        if self.kind.own_kind:
            return type(final_step(self.model)).__name__
        return self.description.removesuffix(" in its place").partition(" (")[0]

    @property
    def train_loss(self) -> float:
        return float(np.mean(self.train_losses)) if self.train_losses else np.nan


def by_line(candidates: Iterable[Candidate]) -> dict[str, list[Candidate]]:
    lines: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        lines.setdefault(candidate.line, []).append(candidate)
    return lines


def spell(setting: Setting) -> str:
    """A setting as people say it: "alpha=3, degree=2"."""
    return ", ".join(
        f"{short_name(name)}={value.item() if isinstance(value, np.generic) else value!r}"
        for name, value in setting.items()
    )
