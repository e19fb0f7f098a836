"""Each kind of mark in matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import ScaledTranslation
from numpy.typing import NDArray

from goodfit.show.axes import LITERAL, characters_across
from goodfit.show.page import (
    Chart,
    Cursor,
    Field,
    Intervals,
    Line,
    Mark,
    Marker,
    Points,
    Region,
    Stack,
)
from goodfit.show.palette import ROLES, SERIES
from goodfit.show.series import Floats, downsample, drawable
from goodfit.show.shading import Shading
from goodfit.show.text import printable, wrapped

MOST_POINTS = 2000
MOST_CELLS = 128
FEW_POINTS = 16
LABEL_LINES, LINE_HEIGHT = 2, 13  # of an interval's label; in points

_DASHES = ("-", "--", ":", "-.")
# Markers differ in line style and symbol as well as in colour.
_MARKERS = {"best": ("--", "D"), "simplest": (":", "s")}
_FIELD, _REGION, _AREA, _POINTS, _MARKER, _CURVE, _LABEL = 0.1, 0.2, 1, 1.5, 2.6, 2.8, 3


@dataclass
class Painter:
    """Paints marks on `ax`, and collects their legend entries in `keys`."""

    ax: Axes
    chart: Chart
    palette: Mapping[str, str]
    shading: Shading
    series: int = 0  # how many colours are taken
    keys: dict[str, Artist] = field(default_factory=dict)

    def paint(self, marks: Sequence[Mark], points: int) -> None:
        """Paint `marks`, thinned to about `points` points in all."""
        long = sum(isinstance(mark, Line | Points | Stack) for mark in marks)
        most = int(np.clip(points // max(long, 1), 2 * FEW_POINTS, MOST_POINTS))
        for mark in marks:
            match mark:
                case Line():
                    self._line(mark, most // 2)
                case Points():
                    self._points(mark, most)
                case Stack():
                    self._stack(mark, most // 4)
                case Intervals():
                    self._intervals(mark)
                case Field():
                    self._field(mark)
                case Marker():
                    self._marker(mark)
                case Cursor():
                    self._cursor(mark)
                case Region():
                    # Painted after the limits are set, since a region may be unbounded.
                    ends = drawable([mark.start, mark.stop], self.chart.log_x)
                    self.ax.update_datalim(np.column_stack([ends, [1, 1]]), updatey=False)

    def region(self, region: Region, start: float, stop: float) -> None:
        """Shade between two fractions of the axes' width."""
        colour = self.palette[ROLES[region.role]]
        area = Rectangle((start, 0), stop - start, 1, color=colour, alpha=0.1, lw=0, zorder=_REGION)
        area.set_transform(self.ax.transAxes)
        self.ax.add_artist(area)

    def _line(self, line: Line, most: int) -> None:
        x, y = drawable(line.x, self.chart.log_x), drawable(line.y, self.chart.log_y)
        kept = downsample(x, y, most, self.chart.log_x)
        colour, dash = self.palette[ROLES[line.role]], "-"
        if line.role == "series":
            lap, turn = divmod(self.series, len(SERIES))
            colour, dash = self.palette[SERIES[turn]], _DASHES[lap % len(_DASHES)]
            self.series += not line.faint
        measured = line.role in ("train", "held_out") and not (line.dashed or line.faint)
        dotted = len(kept) == 1 or (measured and len(kept) <= FEW_POINTS)
        curve = self._plot(
            x[kept],
            y[kept],
            color=colour,
            linestyle="--" if line.dashed else dash,
            linewidth=0.9 if line.faint else 1.8 if len(kept) < 400 else 1.1,
            alpha=0.6 if line.faint else 1,
            marker="o" if dotted else "",
            zorder=_POINTS if line.faint else _CURVE,
        )
        self._key(line.label, curve)
        if line.low is not None and line.high is not None:
            low, high = (np.broadcast_to(drawable(end), x.shape) for end in (line.low, line.high))
            self._area(x[kept], low[kept], high[kept], colour, alpha=0.18)

    def _points(self, points: Points, most: int) -> None:
        x, y = drawable(points.x, self.chart.log_x), drawable(points.y, self.chart.log_y)
        kept = np.flatnonzero(~np.isnan(x + y))
        if len(kept) > most:
            # A seeded sample and the extremes. A stride could alias with periodic rows.
            extremes = kept[
                [pick(axis[kept]) for axis in (x, y) for pick in (np.argmin, np.argmax)]
            ]
            kept = np.union1d(np.random.default_rng(0).choice(kept, most, replace=False), extremes)
        size, alpha = (
            (5, 0.9) if len(kept) <= 100 else (3.6, 0.8) if len(kept) <= 600 else (2.6, 0.7)
        )
        style = {"linestyle": "", "marker": "o", "markersize": size, "alpha": alpha}
        zorder = _LABEL if len(kept) <= FEW_POINTS else _POINTS  # a curve must not hide these few
        levels = np.full(len(kept), -1)
        if points.shade is not None:
            levels = self.shading.levels(points.shade)[kept]
            self._shading_keys()
        colours = [*self.shading.colours, self.palette[ROLES[points.role]]]
        for level in np.unique(levels):
            rows = kept[levels == level]
            self._plot(x[rows], y[rows], color=colours[level], zorder=zorder, **style)
        self._key(points.label, Line2D([], [], color=colours[-1], linestyle="", marker="o"))

    def _stack(self, stack: Stack, most: int) -> None:
        x = drawable(stack.x, self.chart.log_x)
        heights = [np.broadcast_to(drawable(layer), x.shape) for _, _, layer in stack.layers]
        tops = np.nancumsum([np.zeros(len(x)), *heights], axis=0)
        kept = downsample(x, tops[-1], most, self.chart.log_x)
        for (label, role, _), low, high in zip(stack.layers, tops, tops[1:], strict=False):
            colour = self.palette[ROLES[role]]
            area = self._area(x[kept], low[kept], high[kept], colour, alpha=0.55)
            area.sticky_edges.y.append(0)
            self._plot(x[kept], high[kept], color=colour, linewidth=1.2, zorder=_POINTS)
            self._key(label, Rectangle((0, 0), 1, 1, color=colour, alpha=0.55, linewidth=0))

    def _intervals(self, rows: Intervals) -> None:
        values, low, high = (
            drawable(column, self.chart.log_x) for column in (rows.values, rows.low, rows.high)
        )
        for row, (label, role) in enumerate(zip(rows.labels, rows.roles, strict=True)):
            self.ax.axhline(row, color=self.palette["rule"], linewidth=1, zorder=_REGION)
            style = {"color": self.palette[ROLES[role]], "zorder": _CURVE}
            self._plot([low[row], high[row]], [row, row], linewidth=4, alpha=0.4, **style)
            self._plot([values[row]], [row], marker="o", markersize=7.5, **style)
            # The label goes above its row, so that it takes no width from a narrow chart.
            lines = wrapped(printable(label), characters_across(self.ax), LABEL_LINES)
            for above, line in enumerate(reversed(lines)):
                rise = ScaledTranslation(
                    0, (8 + above * LINE_HEIGHT) / 72, self.ax.figure.dpi_scale_trans
                )
                self.ax.text(
                    0,
                    row,
                    line,
                    transform=self.ax.get_yaxis_transform() + rise,
                    color=self.palette["ink"],
                    bbox={"facecolor": self.palette["paper"], "linewidth": 0, "pad": 0.5},
                    zorder=_LABEL,
                    **LITERAL,
                )

    def _field(self, mark: Field) -> None:
        x, y = drawable(mark.x, self.chart.log_x), drawable(mark.y, self.chart.log_y)
        if np.isnan(x).all() or np.isnan(y).all():
            return
        (columns, left, right), (rows, bottom, top) = _even_cells(x), _even_cells(y)
        levels = self.shading.levels(np.asarray(mark.z)[np.ix_(rows, columns)])
        alpha = 0.22 if len(mark.classes) else 0.4
        colours = np.vstack([to_rgba_array(list(self.shading.colours), alpha), np.zeros(4)])
        self.ax.imshow(
            (255 * colours).astype(np.uint8)[levels],
            extent=(left, right, bottom, top),
            origin="lower",
            aspect="auto",
            interpolation="none",
            zorder=_FIELD,
        )
        self._shading_keys()

    def _marker(self, marker: Marker) -> None:
        if np.isnan(drawable(marker.x, self.chart.log_x)):
            return
        dash, symbol = _MARKERS.get(marker.role, ("-", "^"))
        line = self.ax.axvline(
            marker.x,
            color=self.palette[ROLES[marker.role]],
            linestyle=dash,
            linewidth=1.2,
            marker=symbol,
            markersize=8 if symbol == "^" else 5.5,
            markeredgewidth=0,
            markevery=[0],
            clip_on=False,
            zorder=_MARKER + 0.1 * (symbol != "^"),
        )
        self._key(marker.label, line)

    def _cursor(self, cursor: Cursor) -> None:
        if np.isnan(drawable(cursor.x, self.chart.log_x)):
            return
        amber = self.palette["amber"]
        band = self.ax.axvline(cursor.x, color=amber, linewidth=7, alpha=0.55, zorder=_POINTS)
        self._key("this setting", band)
        y = drawable(cursor.y, self.chart.log_y)
        if self.chart.y_range:  # a ring on the edge shows whole, and one beyond it not at all
            y = y[(y >= min(self.chart.y_range)) & (y <= max(self.chart.y_range))]
        for colour, size in ((self.palette["ink"], 11), (amber, 7)):
            style = {"linestyle": "", "marker": "o", "markersize": size, "zorder": _LABEL}
            self._plot(np.full(len(y), cursor.x), y, color=colour, clip_on=False, **style)

    def _plot(self, x: Any, y: Any, **style: Any) -> Line2D:
        plain: dict[str, Any] = {
            "linestyle": "-",
            "marker": "",
            "markersize": 4.5,
            "markeredgewidth": 0,
        }
        return self.ax.plot(x, y, solid_capstyle="round", **plain | style)[0]

    def _area(self, x: Floats, low: Floats, high: Floats, colour: str, alpha: float) -> Artist:
        return self.ax.fill_between(x, low, high, color=colour, alpha=alpha, lw=0, zorder=_AREA)

    def _key(self, label: str, sample: Artist) -> None:
        if label:
            sample.set_label(printable(label))
            self.keys.setdefault(printable(label), sample)

    def _shading_keys(self) -> None:
        for level, name in self.shading.names.items():
            self._key(str(name), Rectangle((0, 0), 1, 1, color=self.shading.colours[level], lw=0))


def _even_cells(centres: Floats) -> tuple[NDArray[np.intp], float, float]:
    """For an image's evenly spaced cells, the nearest of `centres`; and the image's two ends."""
    order = np.argsort(centres)[: np.count_nonzero(~np.isnan(centres))]
    known = centres[order]
    if known[0] == known[-1]:
        reach = abs(known[0]) / 2 or 0.5
        return order[:1], known[0] - reach, known[0] + reach
    even = np.allclose(np.diff(known), np.ptp(known) / (len(known) - 1), rtol=0.01, atol=0)
    cells = min(len(known), MOST_CELLS) if even and len(known) > FEW_POINTS else MOST_CELLS
    places = np.linspace(known[0], known[-1], cells)
    return order[np.searchsorted((known[:-1] + known[1:]) / 2, places)], known[0], known[-1]
