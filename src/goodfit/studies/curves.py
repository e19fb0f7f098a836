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
from goodfit.families.solvers.blocks import MOST_BLOCKS
from goodfit.studies.drop_in import DropInCall
from goodfit.studies.evaluation import evaluate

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
    """Score each value of one parameter, as scikit-learn does, from about one fit a split.

    Parameters
    ----------
    estimator, X, y, param_name, param_range, groups, cv, scoring, n_jobs : object
        As in `sklearn.model_selection.validation_curve`.
    pre_dispatch, verbose, error_score, params : object
        Likewise.
    exact : bool, default=True
        If false, paths that only come close to a refit, such as a cut tree, are used too.

    Returns
    -------
    train_scores : ndarray of shape (n_values, n_splits)
        The scores on the training rows.
    test_scores : ndarray of shape (n_values, n_splits)
        The scores on the held-out rows.

    See Also
    --------
    sweep : Chooses the parameter and its range itself.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True)
    >>> validation_curve(Ridge(), X, y, param_name="alpha", param_range=[0.1, 1, 10])[1].shape
    (3, 5)
    """
    call = DropInCall(
        estimator, X, y, groups, cv, scoring, params, n_jobs, verbose, error_score, exact
    )
    listed = hasattr(param_range, "__len__") and not isinstance(param_range, str | set | dict)
    if listed and _is_one_metric(scoring):
        settings = [{param_name: value} for value in param_range]
        if work := call.work(settings, with_training=True):
            scores = evaluate(call, work, call.splits).scores
            return scores["train_score"], scores["test_score"]
    return model_selection.validation_curve(
        estimator,
        X,
        y,
        param_name=param_name,
        param_range=param_range,
        pre_dispatch=pre_dispatch,
        **_shared_arguments(call),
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
    """Score a model at several training sizes, as scikit-learn does, sharing work between them.

    Parameters
    ----------
    estimator, X, y, groups, train_sizes, cv, scoring, exploit_incremental_learning : object
        As in `sklearn.model_selection.learning_curve`.
    n_jobs, pre_dispatch, verbose, shuffle, random_state, error_score, return_times, params : object
        Likewise.
    exact : bool, default=True
        If false, paths that only come close to a refit, such as a cut tree, are used too.

    Returns
    -------
    tuple of ndarray
        The sizes; the training and test scores, each of shape (n_sizes, n_splits); and with
        `return_times`, the seconds to fit and to score.

    See Also
    --------
    forecast : Carries the curve on to more rows than there are.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> learning_curve(Ridge(), *load_diabetes(return_X_y=True), train_sizes=[50, 300])[0].tolist()
    [50, 300]
    """
    call = DropInCall(
        estimator, X, y, groups, cv, scoring, params, n_jobs, verbose, error_score, exact
    )
    sizes = _sizes(train_sizes, len(call.splits[0].train)) if call.splits else None
    usual = _is_one_metric(scoring) and not exploit_incremental_learning
    if sizes is not None and usual and (work := call.work([{}], with_training=True)):
        if len(sizes) < len(train_sizes):
            message = f"Removed duplicate entries from 'train_sizes', which leaves {len(sizes)}."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        splits = call.splits
        if shuffle:
            rng = check_random_state(random_state)
            splits = [Split(rng.permutation(train), test) for train, test in splits]
        nested = [Split(train[:size], test) for train, test in splits for size in sizes]
        found = evaluate(call, work, nested, _batches(splits, len(sizes)))
        found.report_failures(call.error_score)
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
            **_shared_arguments(call),
        )
    if not shuffle and is_classifier(estimator):
        _explain_missing_scores(curve[0][np.isnan(curve[1] + curve[2]).any(axis=1)], call)
    return curve


def _shared_arguments(call: DropInCall) -> dict[str, Any]:
    names = ("groups", "cv", "scoring", "n_jobs", "verbose", "error_score", "params")
    return {name: getattr(call, name) for name in names}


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


def _explain_missing_scores(sizes: Array, call: DropInCall) -> None:
    y = np.asarray(call.y)
    for size in sizes if y.ndim == 1 else ():
        for train, _ in call.splits:
            if (met := len(np.unique(y[train[:size]]))) < (classes := len(np.unique(y[train]))):
                warnings.warn(
                    f"The scores for {size:,} rows are NaN because the first {size:,} training "
                    f"rows hold only {met} of the {classes} classes. The rows may be sorted by "
                    "class: pass shuffle=True.",
                    UserWarning,
                    stacklevel=3,
                )
                return
