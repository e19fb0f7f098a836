"""`bias_variance`: how much of the error comes from the luck of the training rows."""

from collections.abc import Sequence
from typing import Any

from goodfit.core.data import Data
from goodfit.core.errors import InputError
from goodfit.core.settings import Setting
from goodfit.core.splits import Split
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.run import Grid
from goodfit.families.base import is_count
from goodfit.stats.extrapolation import Law
from goodfit.studies.bias_variance.halves import (
    Pairs,
    bias_variance_from,
    compare,
    halves_of,
    settings_along,
    splitting_loss,
)
from goodfit.studies.bias_variance.result import BiasVariance
from goodfit.studies.bias_variance.simulation import simulate
from goodfit.studies.bias_variance.simulation_result import Simulation
from goodfit.studies.effort import is_quick, later, law_of, rivals_loss, validation_for

MOST_DRAWS = 2_000
FEWEST_PAIRS, MOST_PAIRS = 3, 60
CELLS_FOR_PAIRS = 2_000_000


def bias_variance(
    model: Any,
    X: Any,
    y: Any,
    grid: Any = None,
    *,
    draws: int | None = None,
    noise: Any = None,
    at: Any = None,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> BiasVariance | Simulation:
    """Split the error of `model` into variance, bias² and noise, along its main axis or `grid`.

    On a table, pairs of models are trained on separate halves of the rows. If `y` is a function,
    it is the truth, and all three parts are simulated.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. It is never changed.
    X : array-like or callable
        The inputs. In a simulation, those of every training set, or a function that draws one
        set from a NumPy generator.
    y : array-like or callable
        The target, or a function of the inputs that gives its mean or the classes' probabilities.
    grid : dict, optional
        Values of one parameter, in place of the main axis.
    draws : int, optional
        How many models to train.
    noise : float, optional
        In a simulation, the standard deviation of the normal noise in the target.
    at : array-like, optional
        In a simulation, the points to measure at.
    scoring, cv, groups, time, sample_weight, n_jobs, random_state : optional
        As in `diagnose`.

    Returns
    -------
    BiasVariance or Simulation
        The parts of the error, each with its interval.

    See Also
    --------
    forecast : What more rows would do.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> parts = bias_variance(LinearRegression(), *load_diabetes(return_X_y=True))
    >>> parts.variance < parts.bias_and_noise
    True
    """
    if draws is not None and not (is_count(draws, 4) and draws <= MOST_DRAWS):
        raise InputError(f"draws={draws!r} is not a whole number from 4 to {MOST_DRAWS:,}.")
    if callable(y):
        if any(each is not None for each in (scoring, cv, groups, time, sample_weight)):
            raise InputError(
                "A simulation draws its own rows, so it takes no scoring, cv, groups, time or "
                "sample_weight. Leave them out."
            )
        return simulate(model, X, y, noise, at, grid, draws, n_jobs, random_state)
    if noise is not None or at is not None:
        raise InputError("noise and at belong to a simulation. Pass the true function as y.")
    validation = validation_for(
        model, X, y, (groups, time, sample_weight), scoring, cv, random_state, by_objective=False
    )
    loss, folds = splitting_loss(validation.loss, model), validation.splits
    along = settings_along(validation.data, model, grid)
    count = -(-draws // 2) if draws else max(_affordable_pairs(validation.data, model), len(folds))
    halves = halves_of(validation, [folds[number % len(folds)] for number in range(count)])
    # The axis costs more than the model alone, and its picture needs less precision.
    first = halves if draws else halves[: 2 * max(len(folds), FEWEST_PAIRS)]
    with Evaluator(validation, n_jobs) as evaluator:
        own = axis = _pairs(evaluator, model, along.settings, along.own, first)
        if len(first) < len(halves):
            own = _pairs(evaluator, model, [along.settings[along.own]], 0, halves)
    floor = later(evaluator, rivals_loss, model)
    return bias_variance_from(loss, folds.method, along, axis, own, floor)


def _pairs(
    evaluator: Evaluator, model: Any, settings: Sequence[Setting], own: int, halves: Sequence[Split]
) -> Pairs:
    grids, together = [Grid(model, settings)], [range(len(halves))]
    found = evaluator.measure(grids, halves, predictions=True, batches=together)
    return compare(evaluator.validation, model, found, own)


def _affordable_pairs(data: Data, model: Any) -> int:
    if is_quick(data, model):
        return min(CELLS_FOR_PAIRS // (len(data) * len(data.columns)), MOST_PAIRS)
    # A few weights vary in only a few ways, so one pair says little about them.
    return FEWEST_PAIRS * (3 if law_of(model) is Law.PARAMETERS else 1)
