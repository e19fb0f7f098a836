import re
from pathlib import Path

import pytest

from goodfit.demo.sine import NOISE
from goodfit.demo.topics import TOPICS
from goodfit.demo.tour import run_tour
from goodfit.show.html import to_html
from goodfit.show.page import Line, Slider
from goodfit.show.series import at_start
from goodfit.show.words import number


@pytest.mark.parametrize("topic", TOPICS)
def test_each_topic_has_two_sentences_and_a_picture(goodfit_command, topic):
    if topic == "network":
        pytest.importorskip("torch")
    ended = goodfit_command("demo", topic, "--report", "tour.html")
    assert ended.status == 0
    explanation = ended.out.split(f"({topic})\n")[1].split("\n\n")[0]
    assert len(re.findall(r"\.(\s|$)", explanation)) == 2
    assert "└" in ended.out
    assert "<svg" in Path("tour.html").read_text()


def test_an_unknown_topic_suggests_the_nearest(goodfit_command):
    ended = goodfit_command("demo", "rigde")
    assert ended.status == 2
    assert "Did you mean 'ridge'" in ended.said


@pytest.fixture(scope="module")
def tour():
    return run_tour([name for name in TOPICS if name != "network"], lambda *progress: None)


def test_the_tour_opens_with_definitions_and_contents_and_ends_with_a_summary(tour):
    html = to_html(tour.page())
    assert html.index("It overfits when") < html.index("<nav") < html.index("<h2>")
    assert re.findall(r'href="#(.*?)"', html) == re.findall(r'<section id="(.*?)"', html)
    assert re.findall("<h2>(.*?)</h2>", html)[-1] == "In short"


def test_each_figure_in_a_lesson_is_on_its_slider(tour):
    sliders = {
        example.explanation: example.blocks[0]
        for example in tour.examples.values()
        if isinstance(example.blocks[0], Slider)
    }
    assert len(sliders) == 8
    for explanation, slider in sliders.items():
        shown = " ".join(f"{stop.label} {stop.caption}" for stop in slider.stops)
        figures = set(re.findall(r"\d+[.,]\d+", explanation)) - {str(NOISE)}
        assert figures
        assert figures <= set(re.findall(r"\d+[.,]\d+", shown))


def test_every_line_has_a_legend(tour):
    for example in tour.examples.values():
        for block in example.blocks:
            for chart in at_start(block) if isinstance(block, Slider) else [block]:
                assert all(mark.label for mark in chart.marks if isinstance(mark, Line))


def test_the_unpenalised_curve_does_swing_and_its_weights_are_drawn(tour):
    _, fit, weights = at_start(tour.examples["ridge"].blocks[0])
    truth, *_, unpenalised = (mark.y for mark in fit.marks if isinstance(mark, Line))
    assert abs(unpenalised - truth).max() > 1
    assert number(max(weights.marks[0].y)) in tour.examples["ridge"].explanation
