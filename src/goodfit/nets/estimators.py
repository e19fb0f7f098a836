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
from goodfit.nets.lesson import Examples, Lesson
from goodfit.nets.member import Member
from goodfit.nets.recipe import Recipe
from goodfit.nets.training import train

_AS_NUMBERS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


class Net(BaseEstimator, ABC):
    """A dense ReLU network that standardises its own inputs, and its target if that is a quantity.

    Args:
        hidden: The widths of the hidden layers. `()` gives a linear model.
        dropout: The share of hidden units that each training row goes without.
        l1: Adds `l1 * sum(abs(weights))` to the mean loss. Biases are not penalised.
        l2: Adds `l2 / 2 * sum(weights ** 2)`, as `weight_decay` does in torch.
        learning_rate: The size of a step.
        optimizer: "adam", or "sgd" for plain gradient descent.
        epochs: How often to go through the rows; with early stopping, at most.
        batch_size: The most rows in a step. None takes them all.
        early_stopping: Whether to keep the epoch with the lowest loss on validation rows.
        validation_fraction: The share of the rows that early stopping holds out.
        patience: How many epochs early stopping waits for a better one.
        device: Where to train: "cpu", "cuda" or "cuda:1". Prediction always runs on the CPU.
        random_state: Seeds the first weights, the batches, dropout and the validation share.

    Attributes:
        history_: Lists under "epoch", "loss" and, with validation rows, "val_loss".
        best_epoch_: The epoch whose weights were kept, counted from 1.
        network_: The weights, biases and scaling, as NumPy arrays.
    """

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
        recipe = Recipe.of(self.get_params()).seeded(self.random_state)
        if (X_val is None) != (y_val is None):
            raise InputError("X_val and y_val go together. Pass both, or neither.")
        X, y = self._checked(X, y, reset=True)
        weights = None if sample_weight is None else as_weights(sample_weight, len(y))
        validation = None
        if X_val is not None:
            validation = Examples.of(*self._checked(X_val, y_val, reset=False), None)
            if validation.y[0].size != y[0].size:
                raise InputError("y_val has another number of targets than y. Give both the same.")
        classes = len(getattr(self, "classes_", ()))
        lesson = Lesson(Examples.of(X, y, weights), classes, recipe, validation)
        member = Member(lesson, recipe, frozenset({recipe.epochs}))
        train([member])
        self.history_, self.best_epoch_ = member.history, member.best_epoch
        if not member.networks:
            self.__dict__.pop("network_", None)
            raise InputError(
                f"Training diverged in epoch {len(member.history['loss'])}. "
                f"Lower learning_rate from {self.learning_rate:g}."
            )
        self.network_ = member.networks[recipe.epochs]
        return self

    @abstractmethod
    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[Inputs, Array]:
        """`X` as floats, and `y` as floats or as the numbers of classes."""

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self, "network_")
        return self.network_.predict(validate_data(self, X, reset=False, **_AS_NUMBERS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class NetRegressor(RegressorMixin, Net):
    """A network that minimises the squared error of one or more targets. `Net` lists its settings.

    >>> X = np.linspace(-3, 3, 200)[:, None]
    >>> net = NetRegressor(learning_rate=0.01, random_state=0).fit(X, np.sin(X[:, 0]))
    >>> net.score(X, np.sin(X[:, 0])) > 0.99
    True
    """

    def predict(self, X: Any) -> Array:
        return self._outputs(X)

    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[Inputs, Array]:
        X, y = validate_data(self, X, y, reset, multi_output=True, y_numeric=True, **_AS_NUMBERS)
        return X, y.astype(float)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class NetClassifier(ClassifierMixin, Net):
    """A network that minimises the log loss over its classes. `Net` lists its settings."""

    def predict(self, X: Any) -> Array:
        likeliest = self._outputs(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Array:
        return self._outputs(X)

    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[Inputs, Array]:
        X, y = validate_data(self, X, y, reset, **_AS_NUMBERS)
        check_classification_targets(y)
        if reset:
            self.classes_ = np.unique(y)
        elif not np.isin(y, self.classes_).all():
            raise InputError("y_val has a class that y lacks. Split the rows class by class.")
        return X, np.searchsorted(self.classes_, y)
