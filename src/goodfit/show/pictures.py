"""A chart as SVG. Its title and legend are left to the page, where they can wrap."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import IdentityTransform

from goodfit.show.axes import text_width
from goodfit.show.charts import compose, interval_rows
from goodfit.show.marks import LINE_HEIGHT
from goodfit.show.page import Chart, Intervals, Mark
from goodfit.show.palette import LIGHT
from goodfit.show.svg import SvgRenderer

# In points, which are about pixels on a phone.
WIDTH, HEIGHT, ROW_HEIGHT = 350, 245, 40
LEFT, RIGHT, TOP, BOTTOM = 52, 14, 19, 40
SWATCH_WIDTH, SWATCH_HEIGHT = 24, 12


@dataclass(frozen=True)
class Picture:
    svg: Markup
    legends: Sequence[Sequence[tuple[str, Markup]]]  # for each stop, labels with their swatches


def picture(chart: Chart, stops: Sequence[Sequence[Mark]] = ((),), start: int = 0) -> Picture:
    rows = interval_rows([*chart.marks, *stops[start]])
    height = TOP + BOTTOM + _row_height(chart) * (rows + 0.2) if rows else HEIGHT
    figure = Figure(figsize=(WIDTH / 72, height / 72), dpi=72, frameon=False)
    ax = figure.add_axes((0, 0, 1, 1), facecolor="none")
    ax.patch.set_visible(False)
    _place(ax, RIGHT if rows else LEFT, height)
    legends = compose(ax, chart, stops, LIGHT)
    if not rows:
        numbers = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
        _place(ax, max(map(text_width, numbers), default=0) + 24, height)
    # Fixed places spare matplotlib from measuring every tick, which is most of its time.
    ax.xaxis.set_label_coords(ax.bbox.x0 + ax.bbox.width / 2, 15, IdentityTransform())
    ax.yaxis.set_label_coords(13, ax.bbox.y0 + ax.bbox.height / 2, IdentityTransform())
    ax.set_title("", y=1)

    renderer = SvgRenderer(WIDTH, height, start)
    ax.draw(renderer)
    swatches = {
        sample: _swatch(sample) for sample in {s for keys in legends for s in keys.values()}
    }
    return Picture(
        Markup(renderer.svg()),
        [[(label, swatches[sample]) for label, sample in keys.items()] for keys in legends],
    )


def _row_height(chart: Chart) -> float:
    labels = [each for mark in chart.marks if isinstance(mark, Intervals) for each in mark.labels]
    wraps = max(map(text_width, labels), default=0) > WIDTH - 3 * RIGHT
    return ROW_HEIGHT + LINE_HEIGHT * wraps


def _place(ax: Axes, left: float, height: float) -> None:
    ax.set_position(
        (left / WIDTH, BOTTOM / height, 1 - (left + RIGHT) / WIDTH, 1 - (TOP + BOTTOM) / height)
    )


def _swatch(sample: Artist) -> Markup:
    """A small piece of `sample` for the legend."""
    middle = SWATCH_HEIGHT / 2
    piece: Artist = (
        Line2D([2, SWATCH_WIDTH / 2, SWATCH_WIDTH - 2], [middle] * 3, markevery=[1])
        if isinstance(sample, Line2D)
        else Rectangle((SWATCH_WIDTH / 2 - middle, 0), SWATCH_HEIGHT, SWATCH_HEIGHT)
    )
    piece.update_from(sample)
    if isinstance(piece, Line2D):
        piece.set_linewidth(max(piece.get_linewidth(), 1.7))  # a thin line's colour is hard to see
    piece.set_transform(IdentityTransform())
    piece.set_clip_on(False)
    renderer = SvgRenderer(SWATCH_WIDTH, SWATCH_HEIGHT)
    piece.draw(renderer)
    return Markup(renderer.svg())
