"""scikit-learn's validation and learning curves, on the fast paths."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.base import is_classifier
from sklearn.utils import check_random_state

from goodfit.core.data import Array
from goodfit.core.splits import Split, Splits
from goodfit.families.blocks import MOST_BLOCKS
from goodfit.studies.evaluation import evaluate
from goodfit.studies.request import Request

TRAIN_SIZES = np.linspace(0.1, 1.0, 5)


def validation_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    param_name: str,
    param_range: Any,
    groups: Any = None,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    error_score: float | str = np.nan,
    params: dict[str, Any] | None = None,
    exact: bool = True,
) -> tuple[Array, Array]:
    """Training and test scores, each (values, splits), for the values of one parameter.

    Arguments and results are those of `sklearn.model_selection.validation_curve`. With
    `exact=False`, paths that only come close to a refit, such as a cut tree, are used too.
    """
    request = Request(
        estimator, X, y, groups, cv, scoring, params, n_jobs, verbose, error_score, exact
    )
    listed = hasattr(param_range, "__len__") and not isinstance(param_range, str | set | dict)
    if listed and _is_one_metric(scoring):
        settings = [{param_name: value} for value in param_range]
        if work := request.work(settings, with_training=True):
            scores = evaluate(request, work, request.splits).scores
            return scores["train_score"], scores["test_score"]
    return model_selection.validation_curve(
        estimator,
        X,
        y,
        param_name=param_name,
        param_range=param_range,
        pre_dispatch=pre_dispatch,
        **_shared_arguments(request),
    )


def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    train_sizes: Any = TRAIN_SIZES,
    cv: Any = None,
    scoring: Any = None,
    exploit_incremental_learning: bool = False,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    shuffle: bool = False,
    random_state: Any = None,
    error_score: float | str = np.nan,
    return_times: bool = False,
    params: dict[str, Any] | None = None,
    exact: bool = True,
) -> tuple[Array, ...]:
    """The training sizes, then training and test scores, each (sizes, splits).

    Arguments and results are those of `sklearn.model_selection.learning_curve`, and `exact` is as
    in `validation_curve`.
    """
    request = Request(
        estimator, X, y, groups, cv, scoring, params, n_jobs, verbose, error_score, exact
    )
    sizes = _sizes(train_sizes, len(request.splits[0].train)) if request.splits else None
    usual = _is_one_metric(scoring) and not exploit_incremental_learning
    if sizes is not None and usual and (work := request.work([{}], with_training=True)):
        if len(sizes) < len(train_sizes):
            message = f"Removed duplicate entries from 'train_sizes', which leaves {len(sizes)}."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        splits = request.splits
        if shuffle:
            rng = check_random_state(random_state)
            splits = [Split(rng.permutation(train), test) for train, test in splits]
        nested = [Split(train[:size], test) for train, test in splits for size in sizes]
        found = evaluate(request, work, nested, _batches(splits, len(sizes)))
        found.report_failures(request.error_score)
        tables = [found.scores["train_score"], found.scores["test_score"]]
        tables += [found.fit_seconds, found.score_seconds] if return_times else []
        curve = (sizes, *(table.reshape(-1, len(sizes)).T for table in tables))
    else:
        curve = model_selection.learning_curve(
            estimator,
            X,
            y,
            train_sizes=train_sizes,
            exploit_incremental_learning=exploit_incremental_learning,
            pre_dispatch=pre_dispatch,
            shuffle=shuffle,
            random_state=random_state,
            return_times=return_times,
            **_shared_arguments(request),
        )
    if not shuffle and is_classifier(estimator):
        _explain_missing_scores(curve[0][np.isnan(curve[1] + curve[2]).any(axis=1)], request)
    return curve


def _shared_arguments(request: Request) -> dict[str, Any]:
    names = ("groups", "cv", "scoring", "n_jobs", "verbose", "error_score", "params")
    return {name: getattr(request, name) for name in names}


def _is_one_metric(scoring: Any) -> bool:
    return scoring is None or isinstance(scoring, str) or callable(scoring)


def _sizes(train_sizes: Any, most: int) -> Array | None:
    """Distinct numbers of rows, from numbers or shares; None if they are not valid."""
    sizes = np.asarray(train_sizes)
    shares = sizes.dtype.kind == "f"
    if sizes.dtype.kind not in "fiu" or sizes.ndim != 1 or not len(sizes):
        return None
    if not 0 < sizes.min() <= sizes.max() <= (1 if shares else most):
        return None
    return np.unique(np.maximum((sizes * most).astype(int), 1) if shares else sizes)


def _batches(splits: Sequence[Split], sizes: int) -> list[range]:
    """One split's nested sets share their blocks. So do those of all folds, if rows keep order."""
    total = len(splits) * sizes
    ordered = all((np.diff(train) > 0).all() for train, _ in splits)
    if ordered and total <= MOST_BLOCKS and len(Splits(splits).rounds()) == 1:
        return [range(total)]
    return [range(start, start + sizes) for start in range(0, total, sizes)]


def _explain_missing_scores(sizes: Array, request: Request) -> None:
    y = np.asarray(request.y)
    for size in sizes if y.ndim == 1 else ():
        for train, _ in request.splits:
            if (met := len(np.unique(y[train[:size]]))) < (classes := len(np.unique(y[train]))):
                warnings.warn(
                    f"The scores for {size:,} rows are NaN because the first {size:,} training "
                    f"rows hold only {met} of the {classes} classes. The rows may be sorted by "
                    "class: pass shuffle=True.",
                    UserWarning,
                    stacklevel=3,
                )
                return
