"""Proposes the user's model without the columns that it memorises."""

from functools import partial
from typing import Any

import numpy as np

from goodfit.analysis.memorised import can_screen, memorised_columns
from goodfit.analysis.results import Results
from goodfit.core.columns import LeaveOut
from goodfit.core.data import Data
from goodfit.core.deferred import Deferred
from goodfit.core.losses import Loss
from goodfit.core.pipelines import chain
from goodfit.core.splits import evenly, hold_out
from goodfit.engine.evaluator import fit_on_all
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.workers import Workers
from goodfit.search.axes import has_gap
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.profile import ModelProfile
from goodfit.show.words import listing

LEFT_OUT = "memorised columns"
HELD_OUT_SHARE = 0.3  # of one more fit; a fold of a small table has too few rows to judge by
MOST_ROWS = 2_500  # for that fit, which only names suspects


def screen_columns(
    profile: ModelProfile, results: Results[Candidate], workers: Workers
) -> Deferred[list[int]]:
    """The positions of the columns that the model seems to memorise, from one more fit."""
    validation, data = results.validation, results.validation.data
    if not (can_screen(data.X) and has_gap(profile, results)):
        return Deferred(list)
    rng = validation.rng("memorised")
    return workers.beside(partial(_screen, profile.model, validation.loss, validation.seed, rng))


def _screen(model: Any, loss: Loss, seed: int, rng: np.random.Generator, data: Data) -> list[int]:
    train, test = hold_out(data, HELD_OUT_SHARE, rng, "cv")
    train = evenly(train, MOST_ROWS)
    fitted, _ = fit_on_all(model, data.subset(train), seed)
    with captured_warnings(), one_thread():
        return memorised_columns(fitted, data.rows(train), data.rows(test), loss, rng)


def left_out(
    profile: ModelProfile, results: Results[Candidate], memorised: Deferred[list[int]]
) -> list[Candidate]:
    data = results.validation.data
    if not (places := memorised.get()):
        return []
    names = list(getattr(data.X, "columns", range(len(data.columns))))
    model = chain(LeaveOut([names[place] for place in places]), *profile.early, profile.final)
    label = f"{listing(repr(data.columns[place]) for place in places)} left out"
    setting = profile.renamed(profile.base, model)
    return [Candidate(model, setting, Kind.ADDED_STEP, LEFT_OUT, label, simpler=True)]
