import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib.style
import numpy as np

from goodfit.show.html import to_html
from goodfit.show.page import Chart, Field, Line, Points, Section, Slider, Stop


def test_the_same_bytes_from_any_thread_and_under_any_style(saying):
    page = saying("label")
    expected = to_html(page)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(to_html, [page] * 3)) == {expected}
    settings = {"text.usetex": True, "font.size": 30, "figure.dpi": 300, "image.origin": "lower"}
    with matplotlib.style.context(["dark_background", settings]):
        assert to_html(page) == expected


def test_a_page_of_noise_stays_under_a_megabyte(page):
    rng = np.random.default_rng(0)
    grid, steps = np.arange(100), np.arange(20_000)
    stops = [
        Stop(
            "",
            "",
            [
                [Field(grid, grid, rng.random((100, 100))), Points(*rng.uniform(0, 99, (2, 2000)))],
                [Line(steps, rng.random(len(steps)))],
            ],
        )
        for _ in range(25)
    ]
    slider = Slider("", [Chart("", "", "", [])] * 2, stops)
    html = to_html(replace(page, sections=[Section("", [slider]), *page.sections[1:]]))
    assert len(html.encode()) < 700_000


def test_writing_html_needs_no_pyplot():
    code = """
import sys
from goodfit.show.html import to_html
from goodfit.show.page import Chart, Line, Page
to_html(Page("", "", summary=[Chart("", "", "", [Line([0, 1], [0, 1], "line")])]))
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib.pyplot", "pandas", "scipy"}.intersection(loaded)
