"""A report's content, without its styling. Every string here is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

# What a mark stands for. Renderers give each role one colour, the same in every chart.
Role = Literal[
    "train", "held_out", "yours", "best", "simplest", "truth", "data",
    "bias", "variance", "noise", "underfit", "good", "overfit", "series",
]  # fmt: skip
Tone = Literal["good", "warning", "bad", "neutral"]


@dataclass(frozen=True)
class Line:
    """A curve, with a band from `low` to `high`. Lines of role "series" take colours in turn."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    role: Role = "series"
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    dashed: bool = False
    faint: bool = False


@dataclass(frozen=True)
class Points:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    role: Role = "data"
    shade: ArrayLike | None = None  # per point, on the same scale as the chart's Field


@dataclass(frozen=True)
class Stack:
    """Areas laid on top of each other, the first at the bottom."""

    x: ArrayLike
    layers: Sequence[tuple[str, Role, ArrayLike]]


@dataclass(frozen=True)
class Intervals:
    """One labelled row per value, the first on top, each with a horizontal interval."""

    labels: Sequence[str]
    values: ArrayLike
    low: ArrayLike
    high: ArrayLike
    roles: Sequence[Role]


@dataclass(frozen=True)
class Field:
    """`z[row, column]` over a grid: class numbers if `classes` names them, else quantities."""

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    classes: Sequence[str] = ()


@dataclass(frozen=True)
class Region:
    """A shaded stretch of the x axis."""

    start: float
    stop: float
    label: str
    role: Role


@dataclass(frozen=True)
class Marker:
    """A labelled place on the x axis."""

    x: float
    label: str
    role: Role


@dataclass(frozen=True)
class Cursor:
    """Where a slider stands on the x axis, with a ring at each of the heights `y`."""

    x: float
    y: Sequence[float] = ()


Mark = Line | Points | Stack | Intervals | Field | Region | Marker | Cursor


@dataclass(frozen=True)
class Chart:
    title: str  # the conclusion, not the contents
    x_label: str
    y_label: str
    marks: Sequence[Mark]
    log_x: bool = False
    log_y: bool = False
    x_ticks: Sequence[tuple[float, str]] = ()  # renderers may thin them
    y_range: tuple[float, float] | None = None
    in_terminal: bool = False  # also draw its lines and markers in characters


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix: `counts[actual][predicted]`."""

    title: str
    labels: Sequence[str]
    counts: Sequence[Sequence[int]]


@dataclass(frozen=True)
class Stop:
    """One position of a slider: `marks[i]` is drawn on top of the slider's chart `i`."""

    label: str
    caption: str
    marks: Sequence[Sequence[Mark]]
    matrix: Matrix | None = None  # shown beside the charts


@dataclass(frozen=True)
class Slider:
    """Charts that change along an axis. Static output shows them at `start`."""

    label: str  # of the setting
    charts: Sequence[Chart]
    stops: Sequence[Stop]
    start: int = 0


@dataclass(frozen=True)
class Text:
    text: str
    muted: bool = False


@dataclass(frozen=True)
class Code:
    source: str
    label: str = ""  # what it does
    folded: bool = False  # on a screen, until the reader opens it


@dataclass(frozen=True)
class Bar:
    """A value and its interval, on a scale from -1 to 1 that clips what lies beyond."""

    value: float
    low: float
    high: float
    role: Role


@dataclass(frozen=True)
class Table:
    """The first column holds labels and the others figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    bars: Sequence[Bar] = ()  # one for each row, where there are pictures


@dataclass(frozen=True)
class Contents:
    """Links to the sections of the page."""


@dataclass(frozen=True)
class Notice:
    label: str
    message: str
    advice: str = ""
    tone: Tone = "neutral"
    kind: str = ""  # the stable code behind the label


Block = Text | Code | Table | Contents | Notice | Chart | Matrix | Slider


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    in_terminal: bool = True


@dataclass(frozen=True)
class Page:
    """Read in this order: `preface`, `alerts`, `label`, `headline`, `lead`, `summary`, `sections`.

    A browser shows `next_step` before the summary. A terminal, which shows the end of its output,
    has it after.
    """

    label: str
    headline: str
    tone: Tone = "neutral"
    summary: Sequence[Block] = ()  # with the headline, the first screen
    sections: Sequence[Section] = ()
    alerts: Sequence[Notice] = ()
    preface: str = ""  # what was read
    lead: str = ""  # how good or bad it is, in one sentence
    next_step: Sequence[Text | Code] = ()
    command: str = ""  # that made the page
