"""`diagnose`: check the rows, race the remedies, judge, and report."""

import time as clock
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from goodfit.core.errors import InputError, as_input_errors
from goodfit.core.pipelines import (
    cannot_fit,
    configured,
    final_step,
    repeatable,
    without_early_stopping,
)
from goodfit.core.splits import for_rows_kept
from goodfit.core.validate import as_seed, held_back_data, study_data
from goodfit.diagnosis import findings
from goodfit.diagnosis.case import Case, Request, open_case
from goodfit.diagnosis.conclude import Run, conclude
from goodfit.diagnosis.cures import Cures
from goodfit.diagnosis.race import Race
from goodfit.diagnosis.remedy import keeps_its_fit
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.search import Search
from goodfit.diagnosis.sizing import affordable_rows
from goodfit.engine.calm import one_thread, quiet
from goodfit.engine.lab import Lab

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
    sample_weight: Any = None,
    test: Any = None,
    grid: Any = None,
    rivals: bool = True,
    time_budget: float | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Diagnosis:
    """Tell whether `model` overfits or underfits, by measuring what each remedy gains.

    Args:
        model: A scikit-learn classifier, regressor or pipeline. It is never changed.
        X: An array, a pandas or polars frame, or a sparse matrix.
        y: The target. Rows without one are left out and counted.
        scoring: A scikit-learn scorer or its name. The default is the squared error, or the
            Brier score; the error rate for a classifier without probabilities.
        cv: A number of folds, a validation share such as 0.2, or a splitter. Giving it stops
            the checks from changing the splits.
        groups: One value per row. No group is ever on both sides of a split.
        time: One value per row. Models are trained on earlier rows and scored on later ones.
        sample_weight: Weights for every loss, and for each fit that takes them.
        test: `(X, y)`, or a share to set aside. These rows choose nothing and are scored once.
        grid: More settings to try, as GridSearchCV takes them.
        rivals: Whether to try other kinds of model.
        time_budget: Seconds. The most informative work comes first.
        n_jobs: Workers, as joblib counts them. The report is the same for any number.
        random_state: Seeds the splits, and any random state that the model leaves to chance.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> print(diagnose(DecisionTreeRegressor(), *load_diabetes(return_X_y=True)).verdict)
    overfit
    """
    request = Request(as_seed(random_state), scoring, cv, grid, rivals, time_budget, n_jobs)
    data, kept = study_data(model, X, y, groups, time, sample_weight)
    request = replace(request, given_rows=len(y))
    if test is not None and not isinstance(test, Real):
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise InputError("test must be a pair (X, y), or a share of the rows such as 0.2.")
        test = held_back_data(data, *test)
    case = open_case(model, data, kept, test, request)
    if len(absent := np.setdiff1d(np.arange(len(y)), kept, assume_unique=True)):
        case.findings.append(findings.missing_target(absent.tolist()))
    return examine(model, case, request)


@as_input_errors()
def examine(model: Any, case: Case, request: Request) -> Diagnosis:
    given, model = model, configured(model, {})
    used = affordable_rows(model, case.data, request)
    data = case.data if len(used) == len(case.data) else case.data.subset(used)
    case = replace(case, row_numbers=case.row_numbers[used])
    request = replace(request, cv=for_rows_kept(request.cv, request.given_rows, case.row_numbers))
    with Lab(model, data, request.scoring, request.n_jobs, request.seed) as lab:
        lab.progress = request.progress
        splits = lab.splits(request.cv, _repeats(len(data), request.cv))
        started = clock.perf_counter()
        fitted, converged = lab.fit(model)
        fit_seconds = clock.perf_counter() - started
        try:
            with quiet(), one_thread():
                seeded = configured(model, repeatable(model, request.seed))
                rounds = without_early_stopping(seeded, data.rows())
            cures = Cures(model, data, converged, rounds)
        except Exception as error:
            raise cannot_fit(model, error) from error
        noticed = [] if converged else [findings.not_converged(type(final_step(model)).__name__)]
        if stall := findings.stalled(cures, lab):
            noticed = [stall]
        if unstable := findings.ill_conditioned(cures, final_step(fitted)):
            noticed.append(unstable)
        race = Race(lab, splits, cures.own, refit_own=cures.family.linear or not converged)
        search = Search(race, cures, all_rounds=request.cv is not None)
        run = Run(case, request, search, fitted)
        run.fit_seconds, run.noticed, run.rounds = fit_seconds, noticed, rounds
        run.needs_copy = keeps_its_fit(given)
        try:
            search.begin(request.moment(MEASURING_SHARE) - fit_seconds)
            search.go_on(request.grid, request.rivals, bool(unstable))
            return conclude(run)
        except KeyboardInterrupt:
            if not cures.own.losses:
                raise
            lab.deadline = 0
            raise Interrupted(conclude(run)) from None


def _repeats(rows: int, cv: Any) -> int:
    """How many rounds a close call may use. They cut the luck of the split, which rows also do."""
    return 1 if cv is not None or rows >= 2000 else 2 if rows >= 500 else 3
