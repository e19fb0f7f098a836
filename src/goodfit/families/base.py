"""The contracts of a family of models: its axes, and the paths that walk them in one fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

import numpy as np

from goodfit.core.data import Array, Data, Rows
from goodfit.core.predictions import PredictionBlock
from goodfit.core.settings import Setting

BLOCK_VALUES = 2_000_000  # how many predicted numbers a path holds at once
COSTLY_FROM = 300  # rows, for most ensembles and networks

Blocks = Iterator[
    tuple[Array, PredictionBlock]
]  # each with its positions among the path's settings
Predictor = Callable[[Rows], Blocks]
Shape = Sequence[
    Setting
]  # several parameters set together, along the values of one, simplest first


class Declined(Exception):
    """A path cannot reproduce its estimator on these rows. The engine refits instead."""


class Path(ABC):
    """Predicts for many settings from about one fit.

    It has three lifetimes: `prepare` once per table, `fit` once per split, and the predictor
    that `fit` returns, once per set of rows. The engine refits whatever setting a predictor
    leaves out.
    """

    types: ClassVar[tuple[type | str, ...]] = ()  # exact: a subclass may predict differently
    varies: ClassVar[tuple[str, ...]]
    shares_rows: ClassVar[bool] = False  # whether `prepare` saves work across splits
    iterative: ClassVar[bool] = False  # whether it solves for the converged fit itself
    # A path that never calls the estimator's `fit` would not learn that it refuses a setting. So
    # the engine first fits it on a few rows, with these changes.
    trial: ClassVar[Setting | None] = None

    def __init__(self, steps: Sequence[Any], settings: Sequence[Setting], exact: bool) -> None:
        self.steps = steps  # the last steps of the pipeline; never to be changed or fitted
        self.model = steps[-1]
        self.settings = settings  # each with a value for every name in `varies` that is set
        self.exact = exact

    @classmethod
    def covers(cls, steps: Sequence[Any]) -> int:
        """How many of a pipeline's last steps the path stands in for; 0 if it does not apply."""
        return int(type(steps[-1]) in cls.types or type_name(steps[-1]) in cls.types)

    @classmethod
    @abstractmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        """Why the path would not reproduce a fit with these parameters, if there is a reason."""

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:  # noqa: B027
        """Share work between the coming fits. Skipped where earlier steps change the inputs."""

    @abstractmethod
    def fit(self, train: Rows) -> Predictor: ...

    def values(self, param: str) -> Array:
        """Each setting's value of `param`, with infinity for None."""
        return np.array([np.inf if each[param] is None else each[param] for each in self.settings])


@dataclass(frozen=True)
class Axis:
    """A parameter that makes a model simpler or more flexible."""

    param: str
    flexible: Literal[1, -1]  # 1 if larger values are more flexible
    span: Callable[[Any, Rows], Sequence[Any]]  # values worth trying, for a step and its inputs
    # Training axes fit the same model for longer; ensemble axes only average out variance.
    role: Literal["capacity", "training", "ensemble"] = "capacity"
    limits: tuple[float, float] = (0, np.inf)  # how far the range may be extended
    default: float = np.inf  # what None stands for
    resolve: Callable[[Any, Rows], Any] | None = None  # the value in force, if the rows decide it
    # Where a library has several names for the parameter: the one that a step obeys.
    name_in: Callable[[Any], str] | None = None

    def flexibility(self, value: Any) -> float:
        """A number that grows with the flexibility at `value`; NaN if that is unknown."""
        if value is None:
            return self.flexible * self.default
        if isinstance(value, tuple | list) and all(isinstance(each, Real) for each in value):
            value = sum(value)
        return self.flexible * float(value) if isinstance(value, Real) else np.nan


@dataclass(frozen=True)
class Cure:
    """A change that is no step along an axis: new parameters, or another final step."""

    description: str
    simpler: bool
    setting: Setting | None = None
    replacement: Any = None  # tried along its own first axis


@dataclass(frozen=True)
class Size:
    """How much a fitted model can express. None where theory gives no figure."""

    parameters: int | None = None
    degrees_of_freedom: float | None = None
    vc_dimension: float | None = None


@dataclass(frozen=True)
class Family:
    name: str
    types: tuple[type | str, ...]  # a string is "package.Class", for an optional library
    axes: tuple[Axis, ...] = ()  # the most telling first
    paths: tuple[type[Path], ...] = ()
    cures: Callable[[Any, Rows], Sequence[Cure]] | None = None
    shapes: Callable[[Any, Rows], Sequence[Shape]] | None = None  # for the joint search
    # Given a step, the best shape and the place of its best setting: a shape to try next.
    refine: Callable[[Any, Shape, int], Shape] | None = None
    # Given a step with its best shape: a change that is also worth trying as that is refined.
    variation: Callable[[Any], Setting] | None = None
    size: Callable[[Any, Rows], Size] | None = None  # of a fitted step, on its training inputs
    needs_scaling: bool = False
    linear: bool = False  # in its inputs, so that derived features make it more flexible
    unstable: bool = False  # small changes in the rows change it much, so that bagging helps
    quadratic: bool = False  # its cost grows with the square of the rows
    costly_from: float = np.inf  # rows, from which a fit takes so long that few folds must do
    has_solver: bool = True  # that may stop short, which the search must know before it starts
    leads: bool = True  # as an early step, its axes say more than those of the last step


def type_name(estimator: Any) -> str:
    kind = type(estimator)
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def in_blocks(positions: Array, values_each: int) -> Iterator[Array]:
    """`positions`, cut so that no block holds more than BLOCK_VALUES numbers."""
    step = max(1, BLOCK_VALUES // max(values_each, 1))
    return (positions[start : start + step] for start in range(0, len(positions), step))


def is_count(value: Any, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf
