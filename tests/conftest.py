import os
import shutil
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")
if "PYTEST_XDIST_WORKER" in os.environ:  # the cores are taken already
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside tables, logs and reference values beside the checkout, if any."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no shared folder beside the checkout")
    return folder


@pytest.fixture(scope="session")
def chromium():
    """Headless Chromium and its driver from PATH. Naming both stops Selenium from downloading."""
    webdriver = pytest.importorskip("selenium.webdriver")
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.fixture(scope="session")
def firefox():
    webdriver = pytest.importorskip("selenium.webdriver")
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (binary and driver):
        pytest.skip("firefox and geckodriver are not on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = binary
    options.enable_bidi = True  # its window cannot be as narrow as a phone, but a viewport can
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as session:
        yield session


@pytest.fixture(params=["chromium", "firefox"])
def any_browser(request):
    """As `browser`, in each browser that is installed, and with only a size to choose."""
    if request.param == "chromium":
        return request.getfixturevalue("browser")
    session = request.getfixturevalue("firefox")

    def visit(path, width=1280, height=800):
        viewport = {"width": width, "height": height}
        session.browsing_context.set_viewport(session.current_window_handle, viewport)
        session.get(Path(path).resolve().as_uri())
        return session

    return visit


@pytest.fixture
def browser(chromium):
    """`browser(path)` opens an HTML file and returns the Selenium driver, with fresh logs."""

    def visit(path, width=1280, height=800, dark=False, media=""):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        chromium.get("about:blank")
        chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        chromium.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"media": media, "features": [scheme]}
        )
        for log in ("browser", "performance"):
            chromium.get_log(log)
        chromium.get(Path(path).resolve().as_uri())
        return chromium

    return visit
