import io
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from goodfit.show.charts import draw
from goodfit.show.html import to_html
from goodfit.show.page import Chart, Field, Intervals, Line, Marker, Page, Points, Region, Stack
from goodfit.show.series import at_start
from goodfit.show.terminal import to_text

pytestmark = pytest.mark.filterwarnings("error")


def drawn(chart):
    canvas = FigureCanvasAgg(Figure())
    ax = draw(chart, canvas.figure.subplots())
    canvas.draw()
    return ax


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_new_figure_holds_the_data_and_leaves_the_settings(page):
    chart = page.sections[1].blocks[0]
    pyplot.get_backend()
    before = dict(matplotlib.rcParams)
    ax = draw(chart)
    ax.figure.savefig(io.BytesIO())
    pyplot.close(ax.figure)
    assert dict(matplotlib.rcParams) == before
    assert ax.get_title() == chart.title
    assert legend(ax) == ["training", "new rows", "yours", "best: 4", "simplest: 3"]
    np.testing.assert_array_equal(ax.get_lines()[0].get_ydata(), chart.marks[3].y)


def test_crowded_text_stays_in_the_figure_and_off_the_data():
    x = np.arange(200)
    marks = [
        *(Line(x, x * slope, f"column number {slope}") for slope in range(30)),
        Region(-np.inf, 2, "underfit", "underfit"),
        Region(2, 4, "good", "good"),
        Region(4, 9, "overfit", "overfit"),
    ]
    ax = drawn(
        Chart("A long conclusion. " * 8, "x", "y", marks, x_ticks=[(at, f"{at:e}") for at in x])
    )
    assert legend(ax)[-1] == "and 19 more"
    parts = [ax.title, ax.get_legend(), ax.xaxis.label, *ax.texts, *ax.get_xticklabels(), ax.patch]
    boxes = [part.get_window_extent() for part in parts]
    assert len(ax.texts) == 3
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(ax.figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_labels_are_never_mathematics(saying):
    text = r"_$\no{$ 5%"
    rows, slider = saying(text).sections[0].blocks
    assert drawn(rows).texts[0].get_text() == text
    assert legend(drawn(at_start(slider)[0]))[0] == text


@pytest.mark.parametrize("log_x", [False, True])
def test_a_long_curve_keeps_its_ends_and_spikes(log_x):
    x = np.arange(1, 1_000_001)
    y = np.zeros(len(x))
    y[[3, 654_321, 700_000]] = -4, 9, np.nan
    [line] = drawn(Chart("", "", "", [Line(x, y)], log_x=log_x)).get_lines()
    kept = set(map(tuple, line.get_xydata()))
    assert {(1, 0), (4, -4), (654_322, 9), (1_000_000, 0)} <= kept
    assert len(kept) < 1100


def test_a_large_scatter_keeps_its_outliers_and_both_classes():
    x = np.arange(100_000.0)
    y = np.where(x == 777, 50, 0)
    lines = drawn(Chart("", "", "", [Points(x, y, shade=x % 2)])).get_lines()
    assert [900 < len(line.get_xdata()) < 1100 for line in lines] == [True, True]
    assert lines[1].get_ydata().max() == 50


def test_an_uneven_field_changes_class_at_the_right_place():
    field = Field([10, 1, 0], [0, 1], [[1, 0, 0], [1, 0, 0]], ["a", "b"])
    [image] = drawn(Chart("", "", "", [field])).get_images()
    row = image.get_array()[0]
    assert image.get_extent() == [0, 10, 0, 1]
    assert np.mean((row == row[0]).all(axis=1)) == pytest.approx(0.55, abs=0.01)


def test_ticks_tell_close_values_apart():
    ax = drawn(Chart("", "", "", [Line([1, 2, 3], [1e6 + 0.1, 1e6 + 0.2, 1e6 + 0.3])]))
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert len(set(labels)) == len(labels) > 2
    assert all(label.get_text().isdigit() for label in ax.get_xticklabels())


awkward = st.sampled_from([np.nan, np.inf, -np.inf, 0, 1, 1, -1, 2.5, 1e-300, 1e-90, 1e90, 1e308])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(awkward, awkward), max_size=3), st.booleans(), st.booleans(), st.data())
def test_any_numbers_draw_without_a_warning(pairs, log_x, log_y, data):
    x, y = np.reshape(pairs, (-1, 2)).T
    a, b = data.draw(awkward), data.draw(awkward)
    every = [
        Line(x, y, "line", low=x, high=y),
        Points(x, y, shade=y),
        Stack(x, [("layer", "bias", y)]),
        Intervals(["row"] * len(x), x, y, x, ["good"] * len(x)),
        Field(x, y, np.tile(x, (len(y), 1))),
        Region(a, b, "region", "good"),
        Marker(a, "marker", "best"),
    ]
    marks = [mark for mark in every if data.draw(st.booleans())]
    y_range = data.draw(st.sampled_from([None, (a, b)]))
    ticks = data.draw(st.sampled_from([(), [(a, "a"), (b, "b")]]))
    chart = Chart("title", "x", "y", marks, log_x, log_y, ticks, y_range, in_terminal=True)
    ax = drawn(chart)
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()
    page = Page("", "", summary=[chart])
    assert "title" in to_text(page)
    assert " nan" not in to_html(page)
