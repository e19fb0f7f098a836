"""What the studies of one model share: how many fits they can afford, and on what."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from goodfit.core.errors import InputError
from goodfit.core.pipelines import final_step
from goodfit.core.splits import Split, Splits
from goodfit.engine.lab import Lab
from goodfit.engine.ranges import Range, ranges_on, sample_of
from goodfit.engine.rivals import rivals
from goodfit.engine.run import Grid
from goodfit.engine.sweep import Sweep
from goodfit.families import neighbours, polynomial_regression, tree
from goodfit.families.registry import family_of
from goodfit.stats.extrapolation import Law
from goodfit.stats.held_out import HeldOut

Found = TypeVar("Found")

FEWEST_ROWS = 20
SMALL_TABLE = 2_000  # rows
NARROW_TABLE = 300_000  # cells
ENOUGH_HELD_OUT = 5_000
MOST_SPLITS = 20


def law_of(model: Any) -> Law:
    family = family_of(final_step(model))
    if family.linear or family is polynomial_regression.FAMILY:
        return Law.PARAMETERS
    if family is neighbours.FAMILY:
        return Law.NEIGHBOURS
    return Law.TREE if family is tree.FAMILY else Law.TREND


def is_quick(lab: Lab, model: Any) -> bool:
    """Whether dozens of fits are cheap. The clock has no say, so that results repeat."""
    rows = len(lab.data)
    small = rows <= SMALL_TABLE and rows * len(lab.data.columns) <= NARROW_TABLE
    return small and law_of(model) is not Law.TREND


def affordable_splits(lab: Lab, model: Any, cv: Any) -> Splits:
    """One round of `cv`. Without it, slow models and large tables get three folds or fewer."""
    if len(lab.data) < FEWEST_ROWS:
        raise InputError(
            f"This study trains on halves of the rows, so it needs at least {FEWEST_ROWS}, and "
            f"the table has {len(lab.data)}. Add rows."
        )
    if cv is not None:
        given = lab.splits(cv)
        if len(first_round := given.rounds()[0]) <= MOST_SPLITS:
            return Splits(given[: len(first_round)], given.method)
    if is_quick(lab, model):
        return lab.splits()
    folds = lab.splits(3)
    needed = -(-ENOUGH_HELD_OUT // len(folds[-1].test))
    if needed >= len(folds):
        return folds
    return Splits(folds[-needed:], f"{needed} of the folds of {folds.method}")


def main_range(lab: Lab, model: Any) -> Range | None:
    with suppress(Exception):  # if the model cannot take these rows, its first fit says why
        return ranges_on(model, sample_of(lab.data))[0]
    return None


def later(lab: Lab, study: Callable[..., Found], *arguments: Any) -> Callable[[], Found]:
    """`study(lab, *arguments)`, put off until a result needs it."""
    return partial(_within, lab, study, *arguments)


def evidence_of(lab: Lab, found: Sweep, splits: Sequence[Split]) -> HeldOut | None:
    """On the splits where the setting that failed least was scored; None if there are none."""
    usable = lab.most_usable(found, splits)
    return lab.evidence(found, splits, usable) if usable else None


def lowest_loss(lab: Lab, grids: Sequence[Grid], splits: Sequence[Split]) -> float:
    """The lowest mean held-out loss in `grids`; infinity if nothing could be fitted."""
    evidence = evidence_of(lab, lab.measure(grids, splits, "Other models"), splits)
    return float(np.nanmin(evidence.means)) if evidence else np.inf


def floor_loss(lab: Lab, model: Any, splits: Sequence[Split], floor: float | None) -> float:
    """The error `floor` as a mean loss. Without one, the rivals are measured for it."""
    if floor is not None:
        return float(floor ** (1 / lab.loss.power))
    grids = list(rivals(model, sample_of(lab.data)).values())
    return lowest_loss(lab, grids, splits) if grids else np.inf


def _within(lab: Lab, study: Callable[..., Found], *arguments: Any) -> Found:
    with lab:
        return study(lab, *arguments)
