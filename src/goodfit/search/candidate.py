"""One model to try."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np

from goodfit.core.pipelines import configured, final_step
from goodfit.core.settings import Setting, short_name
from goodfit.families.adjusted import Adjusted
from goodfit.show.words import listing


class Kind(Enum):
    OWN = auto()  # the user's model as it is
    SETTING = auto()  # other values of its parameters
    ADDED_STEP = auto()  # the same kind of model with a step or a penalty added
    RIVAL = auto()
    CONSTANT = auto()

    @property
    def own_kind(self) -> bool:
        return self in (Kind.OWN, Kind.SETTING, Kind.ADDED_STEP)


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Any  # a template; candidates that share its steps share their fits
    setting: Setting
    kind: Kind
    group: str = ""  # the candidates of a group differ in one value, and come simplest first
    label: str = ""  # the change in words, apart from the setting
    shown: Setting = field(default_factory=dict)  # the part of the setting that is worth naming
    simpler: bool | None = None  # than the user's model; None leaves it to the training loss
    members: Sequence["Candidate"] = ()  # of a blend, which needs no fit of its own
    mends: tuple[str, ...] = ()  # the kinds of finding that it is meant for

    @property
    def estimator(self) -> Any:
        return configured(self.model, self.setting)

    @property
    def name(self) -> str:
        """As the subject of a sentence, without its setting."""
        if isinstance(self.model, Adjusted):
            return self.label
        if self.members:
            return f"an average of {len(self.members)} models"
        return type(final_step(self.model)).__name__ if self.kind.own_kind else self.label

    @property
    def change(self) -> str:
        """What is tried: "spline features (alpha=3)"."""
        if self.members:
            return f"the average of {listing(each.name for each in self.members)}"
        setting = ", ".join(
            f"{short_name(name)}={value.item() if isinstance(value, np.generic) else value!r}"
            for name, value in self.shown.items()
        )
        return f"{self.label} ({setting})" if self.label and setting else self.label or setting

    @property
    def description(self) -> str:
        return self.change if self.kind.own_kind or self.members else f"{self.change} in its place"


def by_group(candidates: Iterable[Candidate]) -> dict[str, list[Candidate]]:
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.group, []).append(candidate)
    return groups
