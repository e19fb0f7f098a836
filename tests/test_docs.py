"""The examples in the docs and docstrings run, and the links between pages hold."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import goodfit

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    examples = EXAMPLE.findall(text_of(page))
    for name, library in {"goodfit.nets": "torch", "from xgboost": "xgboost"}.items():
        if name in "".join(examples):
            pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples:
        exec(compile(example, name_of(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "module", sorted({getattr(goodfit, n).__module__ for n in goodfit.__all__})
)
def test_docstring_examples(module):
    assert not doctest.testmod(import_module(module)).failed


def test_the_reference_names_the_whole_interface():
    reference = text_of(ROOT / "docs" / "reference.md")
    assert [name for name in goodfit.__all__ if f"`{name}" not in reference] == []
