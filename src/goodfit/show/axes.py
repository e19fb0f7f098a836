"""The frame around a chart: ticks, axis names, and labels that keep clear of each other."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike
from rich.cells import cell_len

from goodfit.show.page import Chart, Marker
from goodfit.show.series import Floats, drawable
from goodfit.show.text import printable, shorten

FONT_SIZE = 11
CHARACTER_WIDTH = 0.58 * FONT_SIZE  # on average, in points
LONGEST_TICK = 14
# Text that matplotlib must not read as mathematics.
LITERAL: dict[str, Any] = {"fontsize": FONT_SIZE, "parse_math": False, "usetex": False}


def text_width(text: str) -> float:
    return cell_len(text) * CHARACTER_WIDTH


def size(ax: Axes) -> Floats:
    """The width and height of `ax` in points."""
    return np.asarray(ax.bbox.size) * 72 / ax.figure.dpi


def characters_across(ax: Axes) -> int:
    return max(int(size(ax)[0] / CHARACTER_WIDTH), 8)


def x_fractions(ax: Axes, x: ArrayLike) -> Floats:
    """Places on the x axis as fractions of its length."""
    scale = ax.xaxis.get_transform()
    left, right = scale.transform(ax.get_xlim())
    return (scale.transform(np.asarray(x, dtype=float)) - left) / (right - left)


def style_axes(ax: Axes, chart: Chart, palette: Mapping[str, str], rows: bool) -> None:
    """Style `ax` once its limits are final. With `rows`, its y axis has no scale."""
    for side, spine in ax.spines.items():
        spine.set(visible=side == "bottom", color=palette["grey"], linewidth=0.8)
    ax.tick_params(colors=palette["muted"], labelsize=FONT_SIZE, direction="out", pad=4)
    ax.tick_params("x", length=3, width=0.8, color=palette["grey"], top=False)
    ax.tick_params("y", length=0)
    ax.grid(False)
    if not ax.get_images():
        ax.grid(True, axis="x" if rows else "y", color=palette["rule"], lw=0.7, ls="-", alpha=1)
    ax.set_axisbelow(True)

    width, height = size(ax)
    whole = all(np.all(np.mod(line.get_xdata(), 1) == 0) for line in ax.get_lines())
    _set_ticks(ax.xaxis, room=width / 55, whole=whole and not ax.get_images())
    _set_ticks(ax.yaxis, room=height / 32, whole=False)
    if len(chart.x_ticks):
        ax.set_xticks(*_ticks_that_fit(ax, chart), **LITERAL)
    if rows:
        ax.set_yticks([])
    for name, label, length in (
        (ax.set_xlabel, chart.x_label, width),
        (ax.set_ylabel, "" if rows else chart.y_label, height),
    ):
        most = max(int((length + 40) / CHARACTER_WIDTH), 12)
        name(shorten(printable(label), most), color=palette["muted"], labelpad=5, **LITERAL)


def label_above(ax: Axes, labels: Sequence[tuple[float, str, str]]) -> None:
    """Write each (fraction of the width, text, colour) over the axes, moved aside if crowded."""
    if not labels:
        return
    places, texts, colours = zip(*sorted(labels), strict=True)
    most = max(characters_across(ax) - 2 * len(texts), 4 * len(texts))
    if sum(map(len, texts)) > most:
        texts = tuple(shorten(text, most // len(texts)) for text in texts)
    widths = np.array([text_width(text + " ") for text in texts]) / size(ax)[0]
    before = widths.cumsum() - widths / 2
    # The free space to the left of each label can only grow from one to the next.
    free = np.maximum.accumulate(places - before).clip(0, max(1 - widths.sum(), 0))
    for x, text, colour in zip(before + free, texts, colours, strict=True):
        ax.text(x, 1.025, text, transform=ax.transAxes, ha="center", color=colour, **LITERAL)


def _set_ticks(axis: Axis, room: float, whole: bool) -> None:
    """Give `axis` about `room` numbered ticks."""
    most = int(np.clip(room, 2, 7))
    low, high = sorted(axis.get_view_interval())
    decades = np.log10(high) - np.log10(low) if axis.get_scale() == "log" else 0
    if decades > 1:
        subs = (1, 2, 5) if 3 * decades <= most + 1 else (1, 3) if 2 * decades <= most + 1 else (1,)
        axis.set_major_locator(LogLocator(subs=subs, numticks=most + 2))
    else:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(_PlainFormatter(zero=0 if decades else (high - low) * 1e-9))


class _PlainFormatter(Formatter):
    """Tick labels that need no offset or power of ten elsewhere on the axis."""

    def __init__(self, zero: float) -> None:
        self.zero = zero

    def __call__(self, x: float, pos: int | None = None) -> str:
        if abs(x) <= self.zero:
            return "0"
        if not 1e-7 <= abs(x) < 1e12:
            return (
                np.format_float_scientific(x, 11, trim="-", exp_digits=1)
                .replace("+", "")
                .replace(".e", "e")
            )
        return f"{x / 1e6:.12g}M" if abs(x) >= 1e6 else f"{x:,.12g}"


def _ticks_that_fit(ax: Axes, chart: Chart) -> tuple[list[float], list[str]]:
    """As many of the chart's own ticks as fit, by preference those under a marker and the ends."""
    x = drawable([place for place, _ in chart.x_ticks], chart.log_x)
    labels = [shorten(printable(label), LONGEST_TICK) for _, label in chart.x_ticks]
    along = x_fractions(ax, x)
    reach = np.array([text_width(each) + FONT_SIZE for each in labels]) / size(ax)[0] / 2
    order = [tick for tick in np.argsort(along) if -1e-9 <= along[tick] <= 1 + 1e-9]
    markers = [mark.x for mark in chart.marks if isinstance(mark, Marker)]
    marked = [tick for place in markers for tick in order if x[tick] == place]
    kept: list[int] = []
    for tick in (*marked, *order[:1], *order[-1:], *order):
        if all(abs(along[tick] - along[each]) >= reach[tick] + reach[each] for each in kept):
            kept.append(tick)
    kept.sort(key=along.__getitem__)
    return list(x[kept]), [labels[tick] for tick in kept]
