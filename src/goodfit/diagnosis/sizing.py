"""How many rows a diagnosis can afford to train on, and what that does to its verdict."""

import time
from typing import Any

import numpy as np
from scipy import sparse

from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError
from goodfit.core.pipelines import final_step
from goodfit.core.splits import Split, subsample
from goodfit.diagnosis.candidate import Candidate
from goodfit.diagnosis.case import Request
from goodfit.diagnosis.race import Race
from goodfit.engine.lab import Lab
from goodfit.engine.run import Grid
from goodfit.families.registry import family_of

MOST_ROWS = 100_000
MOST_CELLS = 10_000_000
MOST_ROWS_IF_QUADRATIC = 15_000
FITS_IN_A_BUDGET = 60  # a diagnosis costs about as much as this many fits of the model
CELLS_A_SECOND = 60_000  # that the rivals get through on a modest core


def affordable_rows(model: Any, data: Data, request: Request) -> Array:
    """The positions of the rows to work with: all of them, or a fair sample."""
    cells = data.X.nnz if sparse.issparse(data.X) else len(data) * len(data.columns)
    per_row = max(cells / len(data), 1)
    most = min(MOST_ROWS, max(int(MOST_CELLS / per_row), 5_000))
    if family_of(final_step(model)).quadratic:
        most = min(most, MOST_ROWS_IF_QUADRATIC)
    if request.time_budget is not None:
        most = min(most, max(int(request.time_budget * CELLS_A_SECOND / per_row), 1_000))
        most = _within_budget(model, data, request, min(most, len(data)))
    return subsample(data, most, np.random.default_rng(request.seed))


def _within_budget(model: Any, data: Data, request: Request, most: int) -> int:
    """Time the model on growing samples, until one fit takes its share of the budget."""
    assert request.time_budget is not None
    share, size = request.time_budget / FITS_IN_A_BUDGET, 300
    before = 0.0
    while size < most:
        sample = data.subset(subsample(data, size, np.random.default_rng(request.seed)))
        started = time.perf_counter()
        try:
            Lab(model, sample, None, 1, request.seed).fit(model)
        except InputError:
            return most  # it may need more rows; the diagnosis will say if it cannot fit at all
        spent = time.perf_counter() - started
        # Much of a small fit is overhead, which fewer rows would not save.
        if spent > share and (spent > 1.5 * before > 0 or spent > 8 * share):
            return max(int(size * share / spent), size // 3)
        before, size = spent, 3 * size
    return most


def relief(race: Race, simpler: Candidate, population: int) -> float:
    """The factor by which `population` rows would lower the error by curing its overfitting.

    The simpler candidate's gain is measured again on a quarter of the training rows, and taken
    to go on shrinking as the same power of the rows.
    """
    lab, rng = race.lab, race.lab.rng("relief")
    splits = race.splits[: min(len(simpler.losses), 3)]
    fewer = [
        Split(train[subsample(lab.data.subset(train), len(train) // 4, rng)], test)
        for train, test in splits
    ]
    grids = [Grid(each.model, [each.setting]) for each in (race.own, simpler)]
    sweep = lab.measure(grids, fewer, "Allowing for the sample")
    now = -np.log(race.evidence([race.own, simpler], len(splits)).ratios(0)[1].value)
    power = 0.5  # between a tree's gain, which lasts, and a linear model's, which falls as 1/rows
    if now > 0 and all(len(lab.usable(sweep, fewer, each)) == len(fewer) for each in (0, 1)):
        then = -np.log(lab.evidence(sweep, fewer, range(len(fewer))).ratios(0)[1].value)
        power = float(np.clip(np.log(max(then, now) / now) / np.log(4), 0, 1))
    lasting = (len(lab.data) / population) ** power
    return min(race.standings()[simpler].value, 1) ** (1 - lasting)
