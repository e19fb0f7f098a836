import io
import json

import numpy as np
import pytest
from matplotlib.image import imread

from goodfit.show.html import to_html, to_notebook
from goodfit.show.page import Chart, Field, Page

HOSTILE = "</text></svg></title>\"'><img src=x onerror=document.title=1><script>{{7*7}}$\\x$\u202e"
PHONE = {"width": 375, "height": 667}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(html):
        path = tmp_path_factory.mktemp("report") / "report.html"
        path.write_text(html, encoding="utf-8")
        return path

    return save


@pytest.fixture(scope="module")
def report(page, saved):
    return saved(to_html(page))


def each(driver, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return driver.execute_script(script, selector)


def find(driver, selector):
    return driver.find_element("css selector", selector)


def test_the_slider_swaps_marks_legend_and_caption(browser, report, page):
    driver = browser(report)
    stops = page.sections[0].blocks[0].stops
    for at in (3, 4, 5):
        shown = each(
            driver,
            ".slider :is(image, g)",
            "e.getBoundingClientRect().height > 0 && e.closest('g').dataset.stop",
        )
        assert [stop for stop in shown if stop] == [str(at)] * 3  # field, its group, marker
        assert find(driver, ".control output").text == stops[at].label
        assert find(driver, ".captions").text == stops[at].caption
        assert f"depth {at + 1}" in find(driver, ".slider figure:last-child").text
        find(driver, "input").send_keys("\ue014")  # right arrow


def test_nothing_is_requested_and_nothing_fails(browser, report):
    driver = browser(report)
    events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
    urls = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in urls if not url.startswith("data:")} == {report.as_uri()}
    assert driver.get_log("browser") == []


def test_the_policy_stops_a_script_that_is_not_the_reports(browser, saved):
    html = to_html(Page("good", "Fine."))
    driver = browser(saved(html.replace("</main>", "<script>document.title = 1</script></main>")))
    assert driver.title == "GOOD: Fine."


def test_hostile_labels_stay_text(browser, saved, saying):
    driver = browser(saved(to_html(saying(HOSTILE))))
    plain = HOSTILE.replace("\u202e", r"\u202e")
    find(driver, "input").send_keys("\ue014")
    for selector in ("code", "td", "h2", "output", "figcaption", ".advice", ".legend li"):
        assert each(driver, selector, "e.textContent")[0] == plain
    assert any(text.startswith("</text></svg>") for text in each(driver, "text", "e.textContent"))
    assert each(driver, "img, script", "e.tagName") == ["SCRIPT"]
    assert driver.get_log("browser") == []


def test_a_phone_shows_the_fix_first_and_legible_charts(browser, report):
    driver = browser(report, **PHONE)
    assert each(driver, "html", "e.scrollWidth") == [375]
    assert each(driver, ".code", "e.getBoundingClientRect().bottom")[0] < 667
    sizes = each(
        driver,
        "text",
        "parseFloat(getComputedStyle(e).fontSize) * e.closest('svg').getScreenCTM().a",
    )
    assert min(sizes) >= 10.5


@pytest.mark.parametrize("text", ["a_column_name_" * 20, "WIDE" * 30, "年齢" * 40])
def test_long_names_do_not_widen_a_phone(browser, saved, saying, text):
    driver = browser(saved(to_html(saying(text))), **PHONE)
    assert each(driver, "html", "e.scrollWidth") == [375]


@pytest.mark.parametrize(("media", "dark"), [("screen", True), ("print", False)])
def test_charts_follow_dark_mode_except_on_paper(browser, report, media, dark):
    driver = browser(report, dark=True, media=media)
    picture = imread(io.BytesIO(find(driver, ".slider figure:last-child").screenshot_as_png))
    assert (np.median(picture[..., :3]) < 0.5) == dark
    [ink] = set(each(driver, ".slider g path[style*=ink][style*=fill]", "getComputedStyle(e).fill"))
    assert (int(ink[4:].split(",")[0]) > 128) == dark
    assert find(driver, "input").is_displayed() == (media == "screen")


@pytest.mark.parametrize("log_x", [False, True])
def test_a_field_is_the_right_way_up(browser, saved, log_x):
    field = Field([1, 2], [0, 1], [[0, 0], [0, 1]], ["blue", "red"])
    driver = browser(saved(to_html(Page("", "", summary=[Chart("", "", "", [field], log_x)]))))
    picture = imread(io.BytesIO(find(driver, "image").screenshot_as_png))
    corners = picture[np.ix_([20, -20], [20, -20])]
    assert (corners[..., 0] > corners[..., 2]).tolist() == [[False, True], [False, False]]


def test_without_a_clipboard_the_button_copies_a_selection(browser, report):
    driver = browser(report)
    driver.execute_script(
        "navigator.clipboard.writeText = undefined;"
        "addEventListener('copy', () => window.copied = getSelection().toString())"
    )
    find(driver, "button").click()
    assert driver.execute_script("return copied") == "model.set_params(max_depth=3)"


def test_a_notebook_and_its_report_keep_their_own_styles(browser, saved, saying):
    style = "<!DOCTYPE html><meta charset=utf-8><style>h1 { display: none }</style><h2>Notes</h2>"
    driver = browser(saved(style + to_notebook(saying('a "label"'))))
    assert find(driver, "h2").value_of_css_property("font-weight") == "700"
    frame = find(driver, "iframe")
    driver.switch_to.frame(frame)
    assert find(driver, "h1").text.endswith('a "label"')
    fitted = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](innerHeight)))"
    assert driver.execute_async_script(fitted) >= each(driver, "html", "e.offsetHeight")[0] > 640
