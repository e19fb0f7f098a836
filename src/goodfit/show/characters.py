"""A chart's lines and markers, drawn in characters."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rich.cells import cell_len
from rich.text import Text

from goodfit.show.page import Chart, Line, Marker
from goodfit.show.series import Floats, downsample, drawable
from goodfit.show.text import printable, shorten
from goodfit.show.words import number

HEIGHT = 10
WIDEST = 64
NARROWEST = 12

# Shapes tell the marks apart; colour only helps.
_GLYPHS = {"train": "·", "held_out": "•"}
_OTHER_GLYPHS = "+xo#=~*"
_MARKER_GLYPHS = "▲◆■▼!"
_STYLES = {"train": "blue", "held_out": "yellow", "best": "green", "simplest": "cyan"}


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    log: bool
    cells: int

    def place(self, values: ArrayLike) -> Floats:
        """`values` in cells from the low end."""
        scale = np.log if self.log else np.asarray
        low, high = scale([self.low, self.high])
        offset = scale(drawable(values, self.log)) - low
        return (offset / (high - low) if high > low else offset + 0.5) * (self.cells - 1)


def sketch(chart: Chart, width: int) -> tuple[list[Text], list[Text]]:
    """The rows of the picture and the entries of its legend. Both are empty if nothing fits."""
    curves = _curves(chart)
    if not curves:
        return [], []
    markers = [
        mark
        for mark in chart.marks
        if isinstance(mark, Marker) and not np.isnan(drawable(mark.x, chart.log_x))
    ]
    xs = np.concatenate([*(x for _, x, _ in curves), [marker.x for marker in markers]])
    ys = np.concatenate([y for _, _, y in curves])
    bottom, top = ys.min(), ys.max()
    if chart.y_range and not np.isnan(drawable(chart.y_range, chart.log_y)).any():
        bottom, top = chart.y_range
    ends = {HEIGHT - 1: number(top), 0: number(bottom)}
    margin = max(map(len, ends.values())) + 1
    x_axis = _Axis(xs.min(), xs.max(), chart.log_x, min(width - margin - 1, WIDEST))
    y_axis = _Axis(bottom, top, chart.log_y, HEIGHT)
    if x_axis.cells < NARROWEST:
        return [], []

    grid = [[(" ", "")] * x_axis.cells for _ in range(HEIGHT)]
    legend = []
    spare = cycle(_OTHER_GLYPHS)
    unused = dict(_GLYPHS)
    for line, x, y in curves:
        glyph = unused.pop(line.role, None) or next(spare), _STYLES.get(line.role, "")
        for column, row in _trace(x_axis.place(x), y_axis.place(y)):
            grid[row][column] = glyph
        if line.label:
            legend.append(Text.assemble(glyph, " ", printable(line.label)))

    floor = [("─", "dim")] * x_axis.cells
    spare = cycle(_MARKER_GLYPHS)
    for marker in markers:
        column = round(float(x_axis.place(marker.x)))
        if floor[column][0] == "─":  # markers in one place share a glyph
            floor[column] = next(spare), _STYLES.get(marker.role, "bold")
        legend.append(Text.assemble(floor[column], " ", printable(marker.label)))

    rows = [
        Text.assemble((f"{ends.get(row, '')} ".rjust(margin) + "│", "dim"), *grid[row])
        for row in reversed(range(HEIGHT))
    ]
    rows.append(Text.assemble((" " * margin + "└", "dim"), *floor))
    rows.append(Text(" " * (margin + 1) + _x_ends(chart, x_axis), "dim"))
    return rows, legend


def _curves(chart: Chart) -> list[tuple[Line, Floats, Floats]]:
    curves = []
    for line in chart.marks:
        if isinstance(line, Line) and not line.faint:
            x, y = drawable(line.x, chart.log_x), drawable(line.y, chart.log_y)
            kept = downsample(x, y, 20 * WIDEST, chart.log_x)
            if len(kept):
                curves.append((line, x[kept], y[kept]))
    return curves


def _trace(x: Floats, y: Floats) -> NDArray[np.intp]:
    """The (column, row) of the cells that a curve passes through."""
    order = np.argsort(x, kind="stable")
    between = np.arange(np.ceil(x.min()), np.floor(x.max()) + 1)
    columns = np.r_[x, between].round()
    rows = np.r_[y, np.interp(between, x[order], y[order])].round()
    inside = (rows >= 0) & (rows < HEIGHT)
    return np.column_stack([columns[inside], rows[inside]]).astype(np.intp)


def _x_ends(chart: Chart, axis: _Axis) -> str:
    """The two ends of the x axis, with its name between them if there is room."""
    named = dict(chart.x_ticks)
    low, high = (
        shorten(printable(named.get(x, _tick_label(x))), axis.cells // 2 - 1)
        for x in (axis.low, axis.high)
    )
    room = axis.cells - cell_len(low + high)
    name = shorten(printable(chart.x_label), max(room - 4, 8))
    name = name if cell_len(name) + 2 <= room else ""
    gap = room - cell_len(name)
    return low + " " * (gap // 2) + name + " " * (gap - gap // 2) + high


def _tick_label(value: float) -> str:
    return f"{value:,.0f}" if float(value).is_integer() and abs(value) < 1e9 else number(value)
