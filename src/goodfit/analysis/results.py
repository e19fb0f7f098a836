"""The held-out predictions of several candidates, and how each stands against one of them."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Generic, TypeVar

import numpy as np

from goodfit.core.held_out import HeldOutPredictions
from goodfit.core.metrics import auc
from goodfit.core.predictions import as_block
from goodfit.core.splits import Split
from goodfit.stats.held_out import HeldOutLosses, Ratio
from goodfit.stats.validation import Validation

Key = TypeVar("Key", bound=Hashable)  # what names a candidate


@dataclass(frozen=True)
class Standings(Generic[Key]):
    """All that a verdict is made from."""

    ratios: Mapping[Key, Ratio]  # each candidate's error over the reference's
    finishers: Sequence[Key]  # those that were scored on every split; the user's model first
    losses: HeldOutLosses  # of the finishers
    train_losses: Mapping[Key, float]
    cases: int  # independent rows or groups
    rows: int
    # Where the metric is unsteady: each finisher's loss by a steadier one, to break near ties.
    steadier: Mapping[Key, float] = field(default_factory=dict)

    @property
    def own(self) -> Key:
        return self.finishers[0]

    @property
    def train_share(self) -> float:
        """The model's error on its training rows over that on held-out rows, up to 1."""
        held_out, scale = self.losses.means[0], self.losses.scale
        if held_out <= scale.negligible:
            return 1.0
        return float(np.clip(self.train_losses[self.own] / held_out, 0, 1) ** scale.power)

    def value(self, key: Key) -> float:
        return self.ratios[key].value

    def mean_loss(self, finisher: Key) -> float:
        return float(self.losses.means[self.finishers.index(finisher)])

    def against(self, finisher: Key) -> dict[Key, Ratio]:
        ratios = self.losses.ratios(self.finishers.index(finisher))
        return dict(zip(self.finishers, ratios, strict=True))

    def without(self, keys: Collection[Key]) -> "Standings[Key]":
        kept = [place for place, key in enumerate(self.finishers) if key not in keys]
        losses = self.losses
        return replace(
            self,
            ratios={key: ratio for key, ratio in self.ratios.items() if key not in keys},
            finishers=[self.finishers[place] for place in kept],
            losses=replace(losses, sums=losses.sums[kept], by_split=losses.by_split[kept]),
        )

    def magnified(self, factor: float) -> "Standings[Key]":
        """With the logarithm of every ratio multiplied by `factor`."""
        ratios = {
            key: Ratio(min(ratio.value, 1e9) ** factor, ratio.spread * factor)
            for key, ratio in self.ratios.items()
        }
        scale = replace(self.losses.scale, power=self.losses.scale.power * factor)
        return replace(self, ratios=ratios, losses=replace(self.losses, scale=scale))

    def discounted(self, factor: float) -> "Standings[Key]":
        """With no credit for lowering the error as far as `factor` times the reference's."""
        ratios = {
            key: ratio._replace(value=min(ratio.value / factor, max(ratio.value, 1)))
            for key, ratio in self.ratios.items()
        }
        return replace(self, ratios=ratios)


@dataclass(frozen=True)
class Results(Generic[Key]):
    """Each candidate has predictions for the first few of `splits`."""

    validation: Validation
    splits: Sequence[Split]
    held_out: Mapping[Key, HeldOutPredictions]
    finishers: Sequence[Key]  # those still running, with every split; the user's model first

    def losses(self, keys: Sequence[Key], splits: int | None = None) -> HeldOutLosses:
        """On the first `splits` splits; by default on all that these candidates share."""
        records = [self.held_out[key] for key in keys]
        splits = splits or min(map(len, records))
        losses = [np.stack([each.losses[number] for each in records]) for number in range(splits)]
        return self.validation.pool(losses, self.splits[:splits])

    def errors(self, keys: Iterable[Key]) -> dict[Key, float]:
        chosen = list(keys)
        return dict(zip(chosen, self.losses(chosen).errors, strict=True))

    def misranking(self, key: Key) -> float:
        """One minus the AUC of a classifier's held-out predictions."""
        index, proba = self.held_out[key].by_row()
        rows = self.validation.data.rows(index)
        return 1 - float(auc(as_block(proba[None], rows.data), rows, rows.weights)[0])

    def standings(self, reference: Key | None = None) -> Standings[Key]:
        """Every candidate's error over a finisher's; by default the user's model's.

        One that stopped early is carried forward by the finisher that it moved most closely
        with, so that a run of easy or hard splits does not flatter it.
        """
        finishers, losses = self.finishers, self.losses(self.finishers)
        final = losses.ratios(finishers.index(reference) if reference else 0)
        ratios = dict(zip(finishers, final, strict=True))
        reach = {key: len(each) for key, each in self.held_out.items() if key not in ratios}
        # The user's model, the best three and every sixth finisher: all of them would cost more.
        best = np.argsort([ratio.value for ratio in final])[:3]
        anchors = np.unique([0, *best, *range(0, len(finishers), 6)])
        for splits, group in groupby(sorted(reach, key=reach.__getitem__), reach.__getitem__):
            early = list(group)
            pooled = self.losses([*early, *(finishers[each] for each in anchors)], splits)
            against = [pooled.ratios(len(early) + place) for place in range(len(anchors))]
            for place, key in enumerate(early):
                # Rounded, or the processor's last digit would choose among anchors that tie.
                closest = int(np.round([each[place].spread for each in against], 9).argmin())
                ratios[key] = against[closest][place].times(final[anchors[closest]])
        train_losses = {key: each.train_loss for key, each in self.held_out.items()}
        validation = self.validation
        return Standings(
            ratios, finishers, losses, train_losses, validation.cases, len(validation.data)
        )
