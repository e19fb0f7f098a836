"""The networks as scikit-learn estimators."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from goodfit.core.data import Array, Inputs
from goodfit.core.errors import InputError
from goodfit.core.validate import as_weights
from goodfit.nets.batches import Examples, TrainingBatches
from goodfit.nets.hyperparameters import Hyperparameters
from goodfit.nets.member import Member
from goodfit.nets.training import train

_AS_NUMBERS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}

_SHARED_DOC = """Parameters
    ----------
    hidden : int or tuple of int, default=(64, 64)
        The widths of the hidden layers. `()` gives a linear model.
    dropout : float, default=0.0
        The fraction of hidden units that are dropped for each training row.
    l1 : float, default=0.0
        Adds `l1 * sum(abs(weights))` to the mean loss. Biases are not penalised.
    l2 : float, default=0.0
        Adds `l2 / 2 * sum(weights ** 2)`, as `weight_decay` does in torch.
    learning_rate : float, default=0.001
        The step size.
    optimizer : {"adam", "sgd"}, default="adam"
        Adam, or plain gradient descent.
    epochs : int, default=100
        The passes through the rows; with early stopping, the most.
    batch_size : int or None, default=128
        The most rows in a step. None takes them all.
    early_stopping : bool, default=False
        Whether to keep the epoch with the lowest loss on validation rows.
    validation_fraction : float, default=0.1
        The fraction of the rows that early stopping holds out.
    patience : int, default=10
        How many epochs early stopping waits for a better one.
    device : str, default="cpu"
        Where to train: "cpu", "cuda" or "cuda:1". Prediction always runs on the CPU.
    random_state : int, RandomState or None, default=None
        Seeds the initial weights, the batches, dropout and the validation rows.

    Attributes
    ----------
    history_ : dict of str to list
        Lists under "epoch", "loss" and, with validation rows, "val_loss".
    best_epoch_ : int
        The epoch whose weights were kept, counted from 1.
    network_ : Network
        The weights, biases and scaling, as NumPy arrays."""


class Net(BaseEstimator, ABC):
    """The parameters and the training that the regressor and the classifier share."""

    def __init__(
        self,
        hidden: int | tuple[int, ...] = (64, 64),
        *,
        dropout: float = 0.0,
        l1: float = 0.0,
        l2: float = 0.0,
        learning_rate: float = 0.001,
        optimizer: str = "adam",
        epochs: int = 100,
        batch_size: int | None = 128,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        patience: int = 10,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.dropout = dropout
        self.l1 = l1
        self.l2 = l2
        self.learning_rate = learning_rate
        self.optimizer = optimizer
        self.epochs = epochs
        self.batch_size = batch_size
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.device = device
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train from fresh weights.

        `X_val` and `y_val` are scored after each epoch, for `history_`. Early stopping then uses
        them, and holds out no rows of its own.
        """
        params = Hyperparameters.of(self.get_params()).seeded(self.random_state)
        if (X_val is None) != (y_val is None):
            raise InputError("X_val and y_val go together. Pass both, or neither.")
        X, y = self._validate(X, y, reset=True)
        weights = None if sample_weight is None else as_weights(sample_weight, len(y))
        validation = None
        if X_val is not None:
            validation = Examples.of(*self._validate(X_val, y_val, reset=False), None)
            if validation.y[0].size != y[0].size:
                raise InputError("y_val has another number of targets than y. Give both the same.")
        classes = len(getattr(self, "classes_", ()))
        batches = TrainingBatches(Examples.of(X, y, weights), classes, params, validation)
        member = Member(batches, params, frozenset({params.epochs}))
        train([member])
        self.history_, self.best_epoch_ = member.history, member.best_epoch
        if not member.networks:
            self.__dict__.pop("network_", None)
            raise InputError(
                f"Training diverged in epoch {len(member.history['loss'])}. "
                f"Lower learning_rate from {self.learning_rate:g}."
            )
        self.network_ = member.networks[params.epochs]
        return self

    @abstractmethod
    def _validate(self, X: Any, y: Any, reset: bool) -> tuple[Inputs, Array]:
        """`X` as floats, and `y` as floats or as class indices."""

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self, "network_")
        return self.network_.predict(validate_data(self, X, reset=False, **_AS_NUMBERS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class NetRegressor(RegressorMixin, Net):
    __doc__ = f"""
    A dense ReLU network that minimises the squared error of one or more targets.

    It standardises its inputs and targets, so the penalties do not depend on their units.

    {_SHARED_DOC}

    See Also
    --------
    NetClassifier : The same network for classes.

    Examples
    --------
    >>> import numpy as np
    >>> from goodfit.nets import NetRegressor
    >>> X = np.linspace(-3, 3, 200)[:, None]
    >>> net = NetRegressor(learning_rate=0.01, random_state=0).fit(X, np.sin(X[:, 0]))
    >>> net.score(X, np.sin(X[:, 0])) > 0.99
    True
    """

    def predict(self, X: Any) -> Array:
        return self._outputs(X)

    def _validate(self, X: Any, y: Any, reset: bool) -> tuple[Inputs, Array]:
        X, y = validate_data(self, X, y, reset, multi_output=True, y_numeric=True, **_AS_NUMBERS)
        return X, y.astype(float)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class NetClassifier(ClassifierMixin, Net):
    __doc__ = f"""
    A dense ReLU network that minimises the log loss over its classes.

    It standardises its inputs, so the penalties do not depend on their units.

    {_SHARED_DOC}
    classes_ : ndarray
        The labels, in the order of the columns of `predict_proba`.

    See Also
    --------
    NetRegressor : The same network for quantities.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from goodfit.nets import NetClassifier
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> NetClassifier(learning_rate=0.01, random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    def predict(self, X: Any) -> Array:
        likeliest = self._outputs(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Array:
        return self._outputs(X)

    def _validate(self, X: Any, y: Any, reset: bool) -> tuple[Inputs, Array]:
        X, y = validate_data(self, X, y, reset, **_AS_NUMBERS)
        check_classification_targets(y)
        if reset:
            self.classes_ = np.unique(y)
        elif not np.isin(y, self.classes_).all():
            raise InputError("y_val has a class that y lacks. Split the rows class by class.")
        return X, np.searchsorted(self.classes_, y)
