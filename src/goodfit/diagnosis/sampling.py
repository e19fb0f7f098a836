"""How many rows a diagnosis can afford to train on, and what that does to its verdict."""

import time
from typing import Any

import numpy as np

from goodfit.analysis.results import Results
from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.core.pipelines import final_step
from goodfit.core.splits import Split, subsample
from goodfit.diagnosis.gains import Gains
from goodfit.engine.evaluator import Evaluator, fit_on_all
from goodfit.engine.run import Grid
from goodfit.families.registry import family_of
from goodfit.search.candidate import Candidate
from goodfit.show.words import number

MOST_ROWS = 100_000
MOST_CELLS = 10_000_000
MOST_ROWS_IF_QUADRATIC = 15_000
FITS_IN_A_BUDGET = 60  # a diagnosis costs about as much as this many fits of the model
CELLS_A_SECOND = 60_000  # that the rivals get through on a modest core


def affordable_rows(model: Any, data: Data, seconds: float | None, seed: int) -> Array:
    """The positions of the rows to work with: all of them, or a fair sample."""
    per_row = max(data.stored_cells / len(data), 1)
    most = min(MOST_ROWS, max(int(MOST_CELLS / per_row), 5_000))
    if family_of(final_step(model)).quadratic:
        most = min(most, MOST_ROWS_IF_QUADRATIC)
    if seconds is not None:
        most = min(most, max(int(seconds * CELLS_A_SECOND / per_row), 1_000))
        most = _within_budget(model, data, seconds, seed, min(most, len(data)))
    return subsample(data, most, np.random.default_rng(seed))


def _within_budget(model: Any, data: Data, seconds: float, seed: int, most: int) -> int:
    """Time the model on growing samples, until one fit takes its share of the budget."""
    share, size = seconds / FITS_IN_A_BUDGET, 300
    before = 0.0
    while size < most:
        sample = data.subset(subsample(data, size, np.random.default_rng(seed)))
        started = time.perf_counter()
        try:
            fit_on_all(model, sample, seed)
        except InputError:
            return most  # it may need more rows; the diagnosis will say if it cannot fit at all
        spent = time.perf_counter() - started
        # Much of a small fit is overhead, which fewer rows would not save.
        if spent > share and (spent > 1.5 * before > 0 or spent > 8 * share):
            return max(int(size * share / spent), size // 3)
        before, size = spent, 3 * size
    return most


def full_data_factor(
    evaluator: Evaluator, results: Results[Candidate], simpler: Candidate, population: int
) -> float:
    """The factor by which `population` rows would lower the error by curing its overfitting.

    The simpler candidate's gain is measured again on a quarter of the training rows, and taken
    to go on shrinking as the same power of the rows.
    """
    data, rng, pair = (
        evaluator.data,
        evaluator.validation.rng("relief"),
        [results.finishers[0], simpler],
    )
    splits = results.splits[: min(len(results.held_out[simpler]), 3)]
    fewer = [
        Split(train[subsample(data.subset(train), len(train) // 4, rng)], test)
        for train, test in splits
    ]
    sweep = evaluator.measure([Grid(each.model, [each.setting]) for each in pair], fewer)
    now = -np.log(results.losses(pair, len(splits)).ratios(0)[1].value)
    power = 0.5  # between a tree's gain, which lasts, and a linear model's, which falls as 1/rows
    complete = all(len(sweep.usable(each)) == len(fewer) for each in (0, 1))
    if now > 0 and complete and (losses := evaluator.pool(sweep)):
        then = -np.log(losses.ratios(0)[1].value)
        power = float(np.clip(np.log(max(then, now) / now) / np.log(4), 0, 1))
    lasting = (len(data) / population) ** power
    return min(results.standings().value(simpler), 1) ** (1 - lasting)


def sampled(
    used: int, population: int, factor: float, gains: Gains, fit_seconds: float | None
) -> Finding:
    message = (
        f"The diagnosis trained on a random sample of {used:,} of the {population:,} rows, "
        "and its errors are those of a model trained on that many."
    )
    if factor < 0.99:
        message += (
            f" On all the rows it should have {gains.unit.gain(factor, gains.error.value)}, since "
            "they cure overfitting, so the verdict gives no remedy credit for that part."
        )
    if fit_seconds is not None:
        message += (
            " This kind of model costs about the square of its rows: expect "
            f"{number(fit_seconds, 1)} s to fit and apply it to all of them."
        )
    return Finding("sampled", message, figures={"rows": used, "of": population, "relief": factor})
