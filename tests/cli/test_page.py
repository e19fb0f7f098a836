"""A command's page, as a reader meets it in each browser."""

import base64
import io
import shlex
import shutil
import subprocess
import sys
from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from goodfit.cli.app import main
from goodfit.cli.command_line import CommandLine

HOME, END, CONTROL = "\ue011", "\ue010", "\ue009"
TYPED = ["check", "the <b>visits.csv", "--target", "outcome", "--model", "knn", "--jobs", "1"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Of a classifier with a rare class, whose table has the most columns."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 3)), columns=["age", "dose", "weight"])
    ill = table["age"] + 0.7 * rng.normal(size=200) > 1.1
    table["outcome"] = np.where(ill, "readmitted within a month", "discharged")
    folder = tmp_path_factory.mktemp("page")
    table.to_csv(folder / TYPED[1], index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "argv", ["goodfit", *TYPED, "--set", "k=2", "--report", "page.html"])
        with pytest.raises(SystemExit, match="0"):
            main()
    return folder / "page.html"


def find(driver, selector):
    return driver.find_element("css selector", selector)


def each(driver, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return driver.execute_script(script, selector)


def boxes(driver, selector):
    return each(driver, selector, "e.getBoundingClientRect().toJSON()")


def test_the_first_screen_has_the_answer_the_baseline_and_the_next_step(any_browser, report):
    driver = any_browser(report)
    assert find(driver, "header tbody tr:last-child").text.startswith("baseline")
    for part in ("h1", ".lead", ".next button", "header table"):
        assert 0 < boxes(driver, part)[0]["bottom"] < 800
    footer = find(driver, "footer")
    assert f"goodfit {version('goodfit')}" in footer.text
    assert (date.today() - date.fromisoformat(find(driver, "time").text)).days in (0, 1)
    assert shlex.split(find(driver, "footer code").text)[1 : len(TYPED) + 1] == TYPED


def test_copy_from_a_file_gives_the_whole_command(any_browser, report):
    driver = any_browser(report)
    find(driver, ".next button").click()
    driver.execute_script("document.body.prepend(document.createElement('textarea'))")
    find(driver, "textarea").send_keys(CONTROL, "v")
    program, *arguments = shlex.split(find(driver, "textarea").get_property("value"))
    assert (program, arguments[: len(TYPED)]) == ("goodfit", TYPED)
    assert "k=2" not in arguments
    assert arguments[-1].startswith("n_neighbors=")


@pytest.mark.parametrize("slider", [0, 1], ids=["setting", "threshold"])
def test_the_marker_shows_and_moves_with_the_slider(any_browser, report, slider):
    driver = any_browser(report)
    block = driver.find_elements("css selector", ".slider")[slider]
    places = []
    for key in (HOME, END):
        find(block, "input").send_keys(key)
        picture = imread(io.BytesIO(find(block, ".plot").screenshot_as_png))
        red, green, blue = picture[..., :3].transpose(2, 0, 1)
        amber = (red > 0.8) & (green > 0.6) & (red - blue > 0.4)
        tall = np.flatnonzero(amber.mean(axis=0) > 0.4)
        assert len(tall) >= 4
        places.append(tall.mean() / amber.shape[1])
    assert places[0] < 0.3 < 0.8 < places[1]


def test_nothing_is_cut_off_at_360_pixels(any_browser, report):
    driver = any_browser(report, width=360, height=740)
    assert driver.execute_script("return document.documentElement.scrollWidth") <= 360
    assert max(box["right"] for box in boxes(driver, "td, th, pre, figure")) <= 360
    assert max(each(driver, "td:not(.bar), th", "e.scrollWidth - e.clientWidth")) <= 1
    assert find(driver, "header thead th:last-child").is_displayed()
    assert boxes(driver, ".next button")[0]["bottom"] < 740


def test_paper_has_no_controls_and_no_stranded_heading(any_browser, report):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    driver = any_browser(report)
    headings = [each.text for each in driver.find_elements("css selector", "h2, .caption")]
    folded = find(driver, "details code").get_property("textContent").splitlines()[0]
    pdf = base64.b64decode(driver.print_page())
    text = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=pdf).decode()
    assert "Drag" not in text
    assert "Copy" not in text
    assert folded in " ".join(text.split())
    last_lines = [
        page.strip().splitlines()[-1].split() for page in text.split("\f") if page.strip()
    ]
    assert len(last_lines) > 2
    assert not [each for each in headings if each.split() in last_lines]


def test_print_styles_hide_the_controls(browser, report):
    driver = browser(report, media="print")
    assert not any(box["height"] for box in boxes(driver, "button, input, .hint"))
    assert find(driver, ".code").value_of_css_property("break-inside") == "avoid"


def test_a_leak_makes_dropping_it_the_thing_to_copy(goodfit_command, houses):
    houses.assign(**{"-tax; it's": houses["price"] * 0.02}).to_csv("houses.csv", index=False)
    ended = goodfit_command("check", "houses.csv", "--target=price", "--model=ridge", "--jobs=1")
    assert "new rows (inflated)" in ended.out
    [command] = [line for line in ended.out.splitlines() if "goodfit check" in line]
    again = goodfit_command(*shlex.split(command)[1:])
    assert again.status == 0
    assert "inflated" not in again.out


def test_options_are_added_before_a_double_dash_and_removed_in_both_spellings():
    command = CommandLine(("check", "--set=a=1", "--set", "b=2", "--set", "a=3", "--", "-x.csv"))
    changed = command.without("--set", lambda value: value.startswith("a=")).plus("--set", "a=4")
    assert str(changed) == "goodfit check --set b=2 --set a=4 -- -x.csv"
