"""One model to try."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from goodfit.core.data import Array, Rows
from goodfit.core.pipelines import configured, final_step, learner
from goodfit.core.predictions import PredictionBlock, Thresholded, as_block
from goodfit.core.settings import Setting, short_name
from goodfit.families.adjusted import Adjusted
from goodfit.families.base import Family
from goodfit.families.registry import family_of
from goodfit.show.words import listing

MOST_NAMED = 4  # parameters, in a description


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
    mends: tuple[str, ...] = ()  # the kinds of finding that it is meant for
    joint: bool = False  # one of a portfolio of shapes, each of which costs a fit
    blend: "Blend | None" = None
    cut: "Cut | None" = None

    @property
    def members(self) -> Sequence["Candidate"]:
        """Those whose predictions score it, where it needs no fit of its own."""
        return self.blend.members if self.blend else [self.cut.member] if self.cut else ()

    @cached_property
    def family(self) -> Family:
        return family_of(learner(self.model))

    @property
    def estimator(self) -> Any:
        return configured(self.model, self.setting)

    @property
    def name(self) -> str:
        """As the subject of a sentence, without its setting."""
        if isinstance(self.model, Adjusted):
            return self.label
        if self.cut:
            return self.cut.member.name
        if self.blend:
            return f"a blend of {len(self.blend.shares)} models"
        return type(final_step(self.model)).__name__ if self.kind.own_kind else self.label

    @property
    def change(self) -> str:
        """What is tried: "spline features (alpha=3)"."""
        if self.blend:
            names = dict.fromkeys(each.name for each in self.blend.shares)
            settings = f"{len(self.blend.shares)} settings of " if len(names) == 1 else ""
            return f"a blend of {settings}{listing(names)}"
        pairs = [
            f"{short_name(name)}={value.item() if isinstance(value, np.generic) else value!r}"
            for name, value in self.shown.items()
        ]
        if len(pairs) > MOST_NAMED:
            pairs[MOST_NAMED - 1 :] = [f"and {len(pairs) - MOST_NAMED + 1} more"]
        setting = ", ".join(pairs).replace(", and ", " and ")
        return f"{self.label} ({setting})" if self.label and setting else self.label or setting

    @property
    def description(self) -> str:
        return self.change if self.kind.own_kind or self.blend else f"{self.change} in its place"


@dataclass(frozen=True)
class Blend:
    members: Sequence[Candidate]
    weights: Array  # (parts, members): for each part of the rows, as learnt on the other parts
    shares: dict[Candidate, float]  # as learnt on all the rows, for the model that is handed over

    def of(self, predictions: Array, rows: Rows, units: Array) -> PredictionBlock:
        """From the members' held-out predictions, with no row weighed by its own target."""
        weights = self.weights[units % len(self.weights)]
        return as_block(np.einsum("rm,mr...->r...", weights, predictions)[None], rows.data)


@dataclass(frozen=True)
class Cut:
    """Another threshold on a model's probability of the later class."""

    member: Candidate
    thresholds: Array  # for each part of the rows, as chosen on the other parts

    def of(self, predictions: Array, rows: Rows, units: Array) -> PredictionBlock:
        return Thresholded(predictions, self.thresholds[None, units % len(self.thresholds)])


def by_group(candidates: Iterable[Candidate]) -> dict[str, list[Candidate]]:
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.group, []).append(candidate)
    return groups
