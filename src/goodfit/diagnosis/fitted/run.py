"""`diagnose_fitted` and `diagnose_predictions`: a verdict with no refit."""

from collections.abc import Collection
from typing import Any

from goodfit.core.errors import InputError
from goodfit.core.validate import as_seed
from goodfit.diagnosis.fitted.conclude import examine_fitted
from goodfit.diagnosis.fitted.inputs import GivenRows, fitted_model, pair, predicted_by
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.report import Diagnosis


def diagnose_fitted(
    model: Any,
    *,
    train: Any,
    held_out: Any,
    scoring: Any = None,
    rivals: bool = True,
    keep: Collection[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Diagnosis:
    """Tell whether a fitted model overfits or underfits, from remedies that need no refit.

    Parameters
    ----------
    model : object
        Anything with `predict_proba` or `predict`, a torch module, or a function of X. It is
        never fitted or changed.
    train, held_out : tuple (X, y)
        The rows that it was trained on, and rows that it never saw. X is whatever the model
        takes. Only a table allows rivals, segments and the data checks.
    scoring : str or callable, optional
        A scikit-learn scorer or its name, as for `diagnose`.
    rivals : bool, default=True
        Whether to fit other kinds of model on the training rows. Without them, a model in which
        no fault shows is "inconclusive".
    keep : list of str, optional
        Columns that you vouch for, so that the checks take none for an ID or a leak.
    n_jobs : int, default=-1
        Workers for the rivals, as joblib counts them.
    random_state : int, default=0
        Seeds the rivals, and how the held-out rows are dealt.

    Returns
    -------
    Diagnosis
        Its `best_estimator` is a fitted rival, or an `Adjusted` around the model. Its
        `predictions` and `segments` refer to the held-out rows.

    Raises
    ------
    InputError
        If the model or the rows cannot be used. The message names the cause and the cure.

    See Also
    --------
    diagnose : Also tries the model's own settings, by fitting it again.
    diagnose_predictions : Needs only the predictions.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> tree = DecisionTreeRegressor(random_state=0).fit(X[:250], y[:250])
    >>> print(diagnose_fitted(tree, train=(X[:250], y[:250]), held_out=(X[250:], y[250:])).verdict)
    overfit
    """
    options = Options(as_seed(random_state), scoring, rivals=rivals, n_jobs=n_jobs, keep=keep or ())
    first = predicted_by(model, "training", *pair("train", train, "X, y"))
    second = predicted_by(model, "held-out", *pair("held_out", held_out, "X, y"))
    return examine_fitted(fitted_model(model, first, second, scoring), options)


def diagnose_predictions(
    *,
    train: Any,
    held_out: Any,
    X_train: Any = None,
    X_held_out: Any = None,
    scoring: Any = None,
    keep: Collection[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Diagnosis:
    """Tell whether a model overfits or underfits, from its predictions alone.

    Parameters
    ----------
    train, held_out : tuple (y, predicted)
        For the rows that the model was trained on, and for rows that it never saw. `predicted`
        holds quantities, labels, the probability of the later class, or a column for each class:
        in sorted order, unless the columns are named after the classes.
    X_train, X_held_out : array, DataFrame or sparse matrix, optional
        The rows' columns. The second gives segments, and both give rivals and the data checks.
        Without rivals, a model in which no fault shows is "inconclusive".
    scoring : str or callable, optional
        A scikit-learn scorer or its name. A name also settles whether the target holds classes.
    keep : list of str, optional
        Columns that you vouch for, so that the checks take none for an ID or a leak.
    n_jobs : int, default=-1
        Workers for the rivals, as joblib counts them.
    random_state : int, default=0
        Seeds the rivals, and how the held-out rows are dealt.

    Returns
    -------
    Diagnosis
        Its `best_estimator` is a fitted rival, or an `Adjusted` that takes the model's
        predictions and returns better ones.

    Raises
    ------
    InputError
        If the predictions do not match the targets. The message names the cause and the cure.

    See Also
    --------
    diagnose_fitted : Tries more remedies, given the model itself.

    Examples
    --------
    >>> import numpy as np
    >>> y, noise = np.random.default_rng(0).normal(size=(2, 400))
    >>> print(diagnose_predictions(train=(y, y), held_out=(y, y + noise)).verdict)
    overfit
    """
    if X_held_out is None and X_train is not None:
        raise InputError("X_train is of no use without X_held_out. Pass both, or neither.")
    first = GivenRows("training", X_train, *pair("train", train, "y, predicted"))
    second = GivenRows("held-out", X_held_out, *pair("held_out", held_out, "y, predicted"))
    options = Options(as_seed(random_state), scoring, n_jobs=n_jobs, keep=keep or ())
    return examine_fitted(fitted_model(None, first, second, scoring), options)
