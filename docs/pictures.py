"""Remake the pictures in docs/images, from real reports: python docs/pictures.py"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.show.html import to_html
from goodfit.show.page import Slider

IMAGES = Path(__file__).resolve().parent / "images"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def screenshot(page, picture, width, height):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        sys.exit("The pictures need chromium on PATH.")
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--hide-scrollbars", *OFFLINE]
    flags += [f"--user-data-dir={page.parent / 'profile'}", f"--window-size={width},{height}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [browser, *flags, f"--screenshot={picture}", page.as_uri()]
    subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    report = goodfit.diagnose(DecisionTreeRegressor(), *load_diabetes(return_X_y=True))
    # An excerpt: the first screen, and the section with the slider.
    whole = report.page()
    slider = [each for each in whole.sections if any(isinstance(b, Slider) for b in each.blocks)]
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "report.html")
        page.write_text(to_html(replace(whole, sections=slider)), encoding="utf-8")
        screenshot(page, IMAGES / "report.png", 1000, 1450)
