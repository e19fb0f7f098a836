"""What the studies of one model share: how many fits they can afford, and on what."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from goodfit.core.choose_loss import choose_loss, usual_scoring
from goodfit.core.data import Data
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError
from goodfit.core.pipelines import final_step
from goodfit.core.splits import Splits, for_rows_kept
from goodfit.core.validate import as_seed, study_data
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.ranges import Range, ranges_on, sample_of
from goodfit.engine.run import Grid
from goodfit.families import polynomial_regression
from goodfit.families.kinds import neighbours, tree
from goodfit.families.registry import family_of
from goodfit.search.rivals import rival_grids
from goodfit.stats.extrapolation import Law
from goodfit.stats.validation import SMALL_TABLE, Validation

Found = TypeVar("Found")

FEWEST_ROWS = 20
NARROW_TABLE = 300_000  # cells
ENOUGH_HELD_OUT = 5_000
MOST_SPLITS = 20
LEADING_RIVALS = 3


def validation_for(
    model: Any,
    X: Any,
    y: Any,
    per_row: Sequence[Any],
    scoring: Any,
    cv: Any,
    random_state: Any,
    halves: bool = True,
    by_objective: bool = True,
) -> Validation:
    """From a study's arguments. `per_row` holds the groups, the time and the weights."""
    data, kept = study_data(model, X, y, *per_row)
    data, cv, seed = data.copy(), for_rows_kept(cv, len(y), kept), as_seed(random_state)
    if scoring is None and not by_objective:
        scoring = usual_scoring(model, data)
    validation = Validation.drawn(data, choose_loss(model, data, scoring), cv, seed)
    return for_halves(validation, cv is not None, is_quick(data, model)) if halves else validation


def for_halves(usual: Validation, given: bool, quick: bool) -> Validation:
    """One round of the `given` splits. Otherwise slow models get three folds or fewer."""
    data, loss, splits = usual.data, usual.loss, usual.splits
    if len(data) < FEWEST_ROWS:
        raise InputError(
            f"This study trains on halves of the rows, so it needs at least {FEWEST_ROWS}, and "
            f"the table has {len(data)}. Add rows."
        )
    if given and len(first_round := splits.rounds()[0]) <= MOST_SPLITS:
        return replace(usual, splits=Splits(splits[: len(first_round)], splits.method))
    drawn = Validation.drawn(data, loss, None if quick else 3, usual.seed)
    folds, needed = drawn.splits, -(-ENOUGH_HELD_OUT // len(drawn.splits[-1].test))
    if quick or needed >= len(folds):
        return drawn
    return replace(
        drawn, splits=Splits(folds[-needed:], f"{needed} of the folds of {folds.method}")
    )


def law_of(model: Any) -> Law:
    family = family_of(final_step(model))
    if family.linear or family is polynomial_regression.FAMILY:
        return Law.PARAMETERS
    if family is neighbours.FAMILY:
        return Law.NEIGHBOURS
    return Law.TREE if family is tree.FAMILY else Law.TREND


def is_quick(data: Data, model: Any) -> bool:
    """Whether dozens of fits are cheap. The clock has no say, so that results repeat."""
    small = len(data) <= SMALL_TABLE and len(data) * len(data.columns) <= NARROW_TABLE
    return small and law_of(model) is not Law.TREND


def main_range(data: Data, model: Any) -> Range | None:
    with suppress(Exception):  # if the model cannot take these rows, its first fit says why
        return ranges_on(model, sample_of(data))[0]
    return None


def later(evaluator: Evaluator, study: Callable[..., Found], *arguments: Any) -> Deferred[Found]:
    """`study(evaluator, *arguments)`, put off until a result needs it."""

    def run() -> Found:
        with evaluator:
            return study(evaluator, *arguments)

    return Deferred(run)


def lowest_loss(evaluator: Evaluator, grids: Sequence[Grid]) -> float:
    """The lowest mean held-out loss in `grids`; infinity if nothing could be fitted."""
    losses = evaluator.pool(evaluator.measure(grids)) if grids else None
    return float(np.nanmin(losses.means)) if losses else np.inf


def rivals_loss(evaluator: Evaluator, model: Any) -> float:
    """Of the rivals that lead on the first splits."""
    grids = list(rival_grids(model, sample_of(evaluator.data)).values())
    splits = evaluator.validation.splits
    first = splits[: -(-len(splits) // 5)]
    if len(splits) > 1 and grids and (losses := evaluator.pool(evaluator.measure(grids, first))):
        starts = np.cumsum([0, *(len(grid.settings) for grid in grids[:-1])])
        ranked = np.fmin.reduceat(losses.means, starts).argsort()
        grids = [grids[place] for place in ranked[:LEADING_RIVALS]]
    return lowest_loss(evaluator, grids)
