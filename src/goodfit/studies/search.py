"""scikit-learn's grid search, on the fast paths and with Occam's razor."""

import copy
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn import model_selection
from sklearn.metrics import check_scoring
from sklearn.utils import Tags, get_tags

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.pipelines import configured
from goodfit.core.settings import Setting
from goodfit.families.registry import flexibilities
from goodfit.stats.selection import simplest_within
from goodfit.studies.drop_in import DropInCall, Work
from goodfit.studies.evaluation import Evaluation, evaluate

Results = dict[str, Any]


class GridSearchCV(model_selection.GridSearchCV):
    """Search a grid as scikit-learn's GridSearchCV does, with the same attributes, on fast paths.

    Parameters
    ----------
    estimator, param_grid, scoring, n_jobs : object
        As in `sklearn.model_selection.GridSearchCV`.
    refit : bool, str or callable, default=True
        Likewise. "simplest" chooses the simplest setting whose score is within one standard
        error of the best.
    cv, verbose, pre_dispatch, error_score, return_train_score : object
        Likewise.
    exact : bool, default=True
        If false, paths that only come close to a refit, such as a cut tree, are used too.

    See Also
    --------
    sweep : Chooses the grid itself, and corrects the best error for the choice.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> search = GridSearchCV(Ridge(), {"alpha": [0.01, 0.1, 10]}, refit="simplest")
    >>> search.fit(*load_diabetes(return_X_y=True)).best_params_
    {'alpha': 0.1}
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        exact: bool = True,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.exact = exact

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every setting, then fit the chosen one on all the rows."""
        several = isinstance(self.scoring, list | tuple | dict)
        if self.refit == "simplest" and several and "simplest" not in self.scoring:
            raise InputError('refit="simplest" needs one metric to go by. Pass one as scoring.')
        refit = self._simplest if self.refit == "simplest" and not several else self.refit
        call = DropInCall(
            self.estimator,
            X,
            y,
            params.get("groups"),
            self.cv,
            self.scoring,
            {name: value for name, value in params.items() if name != "groups"},
            self.n_jobs,
            self.verbose,
            self.error_score,
            self.exact,
            weighted=params.get("sample_weight") is not None,
        )
        # The search runs on a copy, whose arguments may change and whose failure leaves no trace.
        search = copy.copy(self)
        search.cv, search.scoring, search.refit = call.cv, call.scoring, refit
        if work := self._work(call, several):
            search._fit_on_paths(call, work, several)
        else:
            super(GridSearchCV, search).fit(X, y, **params)
        if self.refit == "simplest" and not several:
            search.best_score_ = search.cv_results_["mean_test_score"][search.best_index_]
        if np.isnan(getattr(search, "best_score_", 0)):
            search._refuse_to_choose()
        self.__dict__.update(vars(search), cv=self.cv, scoring=self.scoring, refit=self.refit)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _work(self, call: DropInCall, several: bool) -> Work | None:
        if several:
            valid = self.refit is False or callable(self.refit) or self.refit in list(self.scoring)
        else:
            valid = isinstance(self.refit, bool | str) or callable(self.refit)
        if valid and isinstance(self.param_grid, dict | list) and not isinstance(self.scoring, set):
            with suppress(TypeError, ValueError):
                settings = list(model_selection.ParameterGrid(self.param_grid))
                return call.work(settings, bool(self.return_train_score))
        return None

    def _fit_on_paths(self, call: DropInCall, work: Work, several: bool) -> None:
        found = evaluate(call, work, call.splits)
        found.report_failures(call.error_score)
        self.cv_results_ = results = _results(work.settings, found)
        self.n_splits_, self.multimetric_ = len(call.splits), several
        if several:
            self.scorer_ = {
                name: check_scoring(
                    self.estimator, self.scoring[name] if isinstance(self.scoring, dict) else name
                )
                for name in self.scoring
            }
        else:
            self.scorer_ = check_scoring(self.estimator, self.scoring)
        if several and not self.refit:
            return
        if callable(self.refit):
            self.best_index_ = self.refit(results)
            if not isinstance(self.best_index_, Integral):
                raise TypeError("best_index_ returned is not an integer")
            if not 0 <= int(self.best_index_) < len(work.settings):
                raise IndexError("best_index_ index out of range")
        else:
            metric = self.refit if several else "score"
            self.best_index_ = results[f"rank_test_{metric}"].argmin()
            self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]
        if self.refit:
            self.best_estimator_ = configured(self.estimator, self.best_params_)
            started = time.perf_counter()
            self.best_estimator_.fit(call.X, call.y, **call.params)
            self.refit_time_ = time.perf_counter() - started
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_

    def _simplest(self, results: Results) -> int:
        splits = sum(key.startswith("split") and key.endswith("_test_score") for key in results)
        if np.isnan(results["mean_test_score"]).all():
            return 0
        errors = results["std_test_score"] / np.sqrt(max(splits - 1, 1))
        ranks = flexibilities(self.estimator, results["params"])
        return int(simplest_within(-results["mean_test_score"], errors, ranks))

    def _refuse_to_choose(self) -> None:
        if self.refit:
            raise InputError(
                "Every setting has a NaN score on some split, so none is the best. The warnings "
                "give the cause. Use larger test sets or a metric that is defined on each of them, "
                "or pass refit=False to look at cv_results_."
            )
        del self.best_index_, self.best_score_, self.best_params_


def _results(settings: Sequence[Setting], found: Evaluation) -> Results:
    """`cv_results_`, with scikit-learn's keys in scikit-learn's order."""
    results = _summary("fit_time", found.fit_seconds) | _summary("score_time", found.score_seconds)
    for name in dict.fromkeys(name for setting in settings for name in setting):
        results[f"param_{name}"] = _masked(settings, name)
    results["params"] = list(settings)
    for key, table in found.scores.items():
        results |= {f"split{number}_{key}": column for number, column in enumerate(table.T)}
        results |= _summary(key, table)
        side, means = key.partition("_")[0], results[f"mean_{key}"]
        if not np.isfinite(means).all():
            message = f"One or more of the {side} scores are non-finite: {means}"
            warnings.warn(message, UserWarning, stacklevel=4)
        if side == "test":
            losses = np.where(np.isnan(means), np.inf, -means)
            results[f"rank_{key}"] = rankdata(losses, method="min").astype(np.int32)
    return results


def _summary(key: str, table: Array) -> Results:
    return {f"mean_{key}": table.mean(axis=1), f"std_{key}": table.std(axis=1)}


def _masked(settings: Sequence[Setting], name: str) -> Array:
    values = {place: setting[name] for place, setting in enumerate(settings) if name in setting}
    plain = all(isinstance(value, int | float | np.number | np.bool_) for value in values.values())
    column = np.ma.masked_all(
        len(settings), np.array([*values.values()]).dtype if plain else object
    )
    for place, value in values.items():
        column[place] = value
    return column
