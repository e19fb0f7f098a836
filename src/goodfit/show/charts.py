"""A chart in matplotlib."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgba
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, ScaledTranslation

from goodfit.show.axes import (
    FONT_SIZE,
    LITERAL,
    characters_across,
    label_above,
    size,
    style_axes,
    text_width,
    x_fractions,
)
from goodfit.show.marks import Painter
from goodfit.show.page import Chart, Intervals, Mark, Region
from goodfit.show.palette import DARK, LIGHT, ROLES
from goodfit.show.series import drawable
from goodfit.show.shading import shading
from goodfit.show.text import printable, shorten

# These bound a chart's size on disk and its time to draw.
CHART_POINTS = 5_000
SLIDER_POINTS = 9_000
MOST_LABELS = 12
LONGEST_LABEL = 40

Legend = dict[str, Artist]


def draw(chart: Chart, ax: Axes | None = None) -> Axes:
    """Draw `chart` on `ax`, or on a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        height = max(4.8, 1.6 + 0.65 * interval_rows(chart.marks))
        layout = ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.12)
        _, ax = pyplot.subplots(figsize=(7, height), layout=layout)
    *paper, opacity = to_rgba(ax.get_facecolor())
    palette = DARK if opacity and sum(paper) < 1 else LIGHT
    palette = palette | {"paper": to_hex(ax.get_facecolor(), keep_alpha=True)}
    [keys] = compose(ax, chart, [[]], palette)

    lines = textwrap.wrap(printable(chart.title), int(characters_across(ax) / 1.1), max_lines=4)
    pad = 24 if any(isinstance(mark, Region) for mark in chart.marks) else 10
    style: dict[str, Any] = LITERAL | {"fontsize": FONT_SIZE + 1, "color": palette["ink"]}
    ax.set_title("\n".join(lines), loc="center", x=0, ha="left", pad=pad, **style)
    below = _legend(ax, keys, palette)
    if ax.figure.figure.get_layout_engine() is None:
        _make_room(ax, above=pad + 15 * len(lines) - 25, below=below)
    return ax


def compose(
    ax: Axes, chart: Chart, stops: Sequence[Sequence[Mark]], palette: Mapping[str, str]
) -> list[Legend]:
    """Draw all but the title and legend, on one scale, and return each stop's legend.

    What is drawn for a stop has the stop's number as its gid.
    """
    marks = [*chart.marks, *(mark for stop in stops for mark in stop)]
    base = Painter(ax, chart, palette, shading(marks, palette))
    base.paint(chart.marks, CHART_POINTS)
    painters = [replace(base, keys=dict(base.keys)) for _ in stops]
    for number, (painter, stop) in enumerate(zip(painters, stops, strict=True)):
        with _tagged_with_stop(ax, number):
            painter.paint(stop, SLIDER_POINTS // len(stops))

    rows = interval_rows(marks)
    _set_limits(ax, chart, rows)
    style_axes(ax, chart, palette, rows > 0)
    _regions(base, chart.marks)
    for number, stop in enumerate(stops):
        with _tagged_with_stop(ax, number):
            _regions(base, stop)
    return [_truncated(painter.keys) for painter in painters]


def interval_rows(marks: Sequence[Mark]) -> int:
    return max((len(mark.labels) for mark in marks if isinstance(mark, Intervals)), default=0)


@contextmanager
def _tagged_with_stop(ax: Axes, number: int) -> Iterator[None]:
    before = set(ax.get_children())
    yield
    for artist in set(ax.get_children()) - before:
        artist.set_gid(str(number))


def _set_limits(ax: Axes, chart: Chart, rows: int) -> None:
    if chart.log_x and ax.dataLim.x1 > 0:
        ax.set_xscale("log")
    if chart.log_y and ax.dataLim.y1 > 0 and not rows:
        ax.set_yscale("log")
    ax.margins(x=0.03, y=0.05)
    ax.autoscale()
    if rows:
        ax.set_ylim(rows - 0.55, -0.7)
    elif chart.y_range:
        bottom, top = drawable(chart.y_range, chart.log_y)
        if bottom != top:
            ax.set_ylim(*(None if np.isnan(end) else end for end in (bottom, top)))


def _regions(painter: Painter, marks: Sequence[Mark]) -> None:
    ax, labels = painter.ax, []
    for region in marks:
        if isinstance(region, Region):
            ends = np.clip([region.start, region.stop], min(ax.get_xlim()), max(ax.get_xlim()))
            start, stop = sorted(x_fractions(ax, ends))
            if start < stop:
                painter.region(region, start, stop)
                colour = painter.palette[ROLES[region.role]]
                labels.append(((start + stop) / 2, printable(region.label), colour))
    label_above(ax, labels)


def _truncated(keys: Legend) -> Legend:
    if len(keys) <= MOST_LABELS:
        return keys
    shown = list(keys.items())[: MOST_LABELS - 1]
    return {**dict(shown), f"and {len(keys) - len(shown):,} more": Line2D([], [], linestyle="")}


def _legend(ax: Axes, keys: Legend, palette: Mapping[str, str]) -> float:
    """Put the legend under the x axis, where it hides nothing, and return its height in points."""
    if not keys:
        return 0
    labels = [shorten(label, min(LONGEST_LABEL, characters_across(ax))) for label in keys]
    widths = [text_width(label) + 2.6 * FONT_SIZE for label in labels]
    room = size(ax)[0] + 3 * FONT_SIZE
    rows = 1 if sum(widths) <= room else -(-len(keys) // max(int(room / max(widths)), 1))
    legend = ax.legend(
        list(keys.values()),
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -32 / 72, ax.figure.dpi_scale_trans),
        ncols=-(-len(keys) // rows),
        frameon=False,
        fontsize=FONT_SIZE - 1,
        labelspacing=0.3,
        handlelength=1.6,
        handletextpad=0.5,
        columnspacing=1.2,
    )
    for text in legend.get_texts():
        text.set(color=palette["ink"], parse_math=False, usetex=False)
    return 14 * rows + 16


def _make_room(ax: Axes, above: float, below: float) -> None:
    """Shrink the axes for the title and legend, in a figure with no layout engine."""
    room = size(ax)[1]
    left, bottom, width, height = ax.get_position().bounds
    above, below = height * np.clip([above / room, below / room], 0, [0.25, 0.4])
    ax.set_position(Bbox.from_bounds(left, bottom + below, width, height - above - below))
    ax.set_in_layout(True)  # set_position opts out of a later tight_layout
