"""`diagnose`: check the rows, race the remedies, judge, and report."""

import time as clock
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from goodfit.core.boosters import booster_class
from goodfit.core.budget import Budget
from goodfit.core.choose_loss import choose_loss
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError, as_input_errors
from goodfit.core.pipelines import cannot_fit, configured, learner
from goodfit.core.splits import for_rows_kept
from goodfit.core.validate import as_seed, held_back_data, study_data
from goodfit.diagnosis.conclude import Examination, conclude
from goodfit.diagnosis.doubts import suspected_leaks
from goodfit.diagnosis.interim import interim
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.prepare import CheckedRows, kept_columns, prepare
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.sampling import affordable_rows
from goodfit.diagnosis.solver_findings import solver_findings
from goodfit.diagnosis.tuning import is_fitted_search, pick_of
from goodfit.diagnosis.verdict import is_close_call
from goodfit.engine.evaluator import Evaluator
from goodfit.families.registry import family_of
from goodfit.search.profile import ModelProfile
from goodfit.search.race import Race
from goodfit.search.schedule import Schedule
from goodfit.show.progress import progress_bar
from goodfit.stats.validation import LARGE_TABLE, SMALL_TABLE, Validation

FIVE_FOLDS_FROM = 500  # rows; ten folds would double the wait for little more precision
COSTLY_RIVALS_FROM = 15_000  # rows
MEASURING_SHARE = 0.88  # of a time budget; the rest is for fits under way, and the report


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a diagnosis. `report` holds what was known by then."""

    def __init__(self, report: Diagnosis) -> None:
        super().__init__()
        self.report = report


@as_input_errors()
def diagnose(
    model: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    gap: Any = None,
    sample_weight: Any = None,
    test: Any = None,
    keep: Any = None,
    grid: Any = None,
    rivals: bool = True,
    time_budget: float | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
    progress: bool = True,
) -> Diagnosis:
    """Tell whether `model` overfits or underfits, by measuring what each remedy gains.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. It is never changed. Of a fitted search,
        the pick is judged, and `tuning` sets its score beside one that allows for the choice.
    X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
        The inputs. The frame may be pandas' or polars'.
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
        The target. Rows without one are left out and counted.
    scoring : str or callable, optional
        A scikit-learn scorer or its name. By default the loss follows the model's objective and
        class weights: usually the squared error or the Brier score.
    cv : int, float, splitter or list of index pairs, optional
        A number of folds, a validation share such as 0.2, or the splits. Giving it stops the
        checks from changing the splits.
    groups : array-like of shape (n_samples,) or str, optional
        Values, or a column of `X`. No group is ever on both sides of a split. With `time`, groups
        that run on through it are series, and the job is to predict their future.
    time : array-like of shape (n_samples,) or str, optional
        Values, or a column of `X`. Models are trained on earlier rows and scored on later ones.
    gap : float, str or timedelta, optional
        Time left out between a fit and the rows that score it. A number is in the units of `time`,
        and among dates it counts the moments. A span is written as "14D".
    sample_weight : array-like of shape (n_samples,) or str, optional
        Values, or a column of `X`. Weights for every loss, and for each fit that takes them.
    test : tuple (X, y) or float, optional
        Test rows, or a share to set aside. They choose nothing and are scored once.
    keep : list of str or int, optional
        Columns that you vouch for, so that the checks take none for a leak, an ID, a subject or a
        time. Without column names, give positions.
    grid : dict or list of dict, optional
        More settings to try, as GridSearchCV takes them.
    rivals : bool, default=True
        Whether to try other kinds of model.
    time_budget : float, optional
        Seconds. The most informative work comes first.
    n_jobs : int, default=-1
        Workers, as joblib counts them; -1 is as many as the cores and the memory allow. The report
        is the same for any number.
    random_state : int, default=0
        Seeds the splits, and any random state that the model leaves to chance.
    progress : bool, default=True
        Whether to show the figures so far and the time left, on a terminal or in a notebook.

    Returns
    -------
    Diagnosis
        The verdict, the remedies that were tried, and the best model with its error.

    Raises
    ------
    InputError
        If the model or the rows cannot be used. The message names the cause and the cure.

    See Also
    --------
    diagnose_fitted : The verdict on a model that cannot be fitted again.
    sweep : The error along one axis, with no verdict.
    diagnose_log : The verdict on a training run, from its log.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> print(diagnose(DecisionTreeRegressor(), *load_diabetes(return_X_y=True)).verdict)
    overfit
    """
    seed, budget = as_seed(random_state), Budget(time_budget)
    data, kept = study_data(model, X, y, groups, time, sample_weight, gap)
    options = Options(
        seed, scoring, cv, grid, rivals, budget, n_jobs, len(y), kept_columns(keep, data)
    )
    if is_fitted_search(model):
        model, options = pick_of(model, options, splits_declared=time is not None)
    if test is not None and not isinstance(test, Real):
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise InputError("test must be a pair (X, y), or a share of the rows such as 0.2.")
        test = held_back_data(data, *test)
    without_target = np.setdiff1d(np.arange(len(y)), kept, assume_unique=True).tolist()
    with progress_bar(progress) as bar:
        options = replace(options, progress=bar)
        return examine(model, prepare(model, data, kept, without_target, test, options), options)


@as_input_errors()
def examine(given: Any, rows: CheckedRows, options: Options) -> Diagnosis:
    """Race the remedies on rows that have been checked, and report."""
    if suspected_leaks(rows.findings):  # no remedy will be offered, so rivals would be wasted
        options = replace(options, rivals=False)
    model, seed = configured(given, {}), options.seed
    used = affordable_rows(model, rows.data, options.budget.seconds, seed)
    data = rows.data if len(used) == len(rows.data) else rows.data.subset(used)
    rows = replace(rows, row_numbers=rows.row_numbers[used])
    cv = for_rows_kept(options.cv, options.given_rows, rows.row_numbers)
    loss = choose_loss(model, data, options.scoring)
    if options.rivals:
        booster_class("lightgbm", True)  # a rival that is missing would make `good` too easy
    family = family_of(learner(model))
    costly = len(data) >= family.costly_from
    folds = 5 if costly or len(data) >= FIVE_FOLDS_FROM else 10
    repeats = _repeats(len(data), cv, family.costly_from)
    few_folds = costly or (options.rivals and len(data) >= COSTLY_RIVALS_FROM)
    validation = Validation.drawn(data, loss, cv, seed, repeats, folds, few_folds)
    with Evaluator(validation, options.n_jobs, costly and len(data) >= LARGE_TABLE) as evaluator:
        own_fit, started = evaluator.fit_beside(model), clock.perf_counter()
        # Otherwise nothing waits for that fit, and it runs beside the first split.
        converged = own_fit.get()[1] if family.has_solver or options.budget.seconds else True
        fit_seconds = clock.perf_counter() - started
        try:
            profile = ModelProfile.of(model, data, converged, seed, options.scoring)
        except Exception as error:
            raise cannot_fit(model, error) from error
        noticed = Deferred(lambda: solver_findings(profile, *own_fit.get()))
        # The winner's fit on all the rows is still to come, and may take as long again.
        deadline = options.budget.deadline(MEASURING_SHARE) - fit_seconds
        refit_own = profile.family.linear or not converged
        race = Race(evaluator, profile.own, refit_own, deadline, options.progress)
        exam = Examination(rows, options, profile, race, given, own_fit, fit_seconds, noticed)
        try:
            schedule = Schedule(race, profile, partial(_show_interim, exam))
            kinds = [each.kind for each in noticed.get()] if family.has_solver else []
            schedule.first_round(options.grid, options.rivals, "ill_conditioned" in kinds)
            schedule.repeat(lambda standings: cv is not None or is_close_call(standings))
            return conclude(exam)
        except KeyboardInterrupt:
            if not race.splits:
                raise
            race.interrupted = True
            raise Interrupted(conclude(exam)) from None


def _show_interim(exam: Examination) -> None:
    if progress := exam.options.progress:
        leaky = bool(suspected_leaks(exam.rows.findings))
        progress.note = interim(exam.race.results, exam.options.report_on_best, leaky)


def _repeats(rows: int, cv: Any, costly_from: float) -> int:
    """How many rounds a close call may use. They cut the luck of the split, which rows also do."""
    if cv is not None or rows >= min(SMALL_TABLE, 2 * costly_from):
        return 1
    return 2 if rows >= min(FIVE_FOLDS_FROM, costly_from) else 3
