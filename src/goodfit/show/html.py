"""A page as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import date
from functools import cache
from html import escape
from importlib.metadata import version
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from goodfit.show.page import Block, Matrix, Page
from goodfit.show.palette import DARK, LIGHT, ROLES
from goodfit.show.pictures import picture
from goodfit.show.text import printable, printable_lines


def to_html(page: Page) -> str:
    return _template().render(page=page, today=date.today())


def to_notebook(page: Page) -> str:
    """The page in a frame, which keeps its styles and the notebook's apart and sizes itself."""
    return (
        '<iframe title="goodfit report" style="width:100%;height:40rem;border:0" '
        f'srcdoc="{escape(to_html(page))}"></iframe>'
    )


@cache
def _template() -> Template:
    html, style, script = (
        files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
        for name in ("report.html", "report.css", "report.js")
    )
    environment = Environment(
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(runs=_runs, kind=_kind, along=_along, lines=printable_lines)
    return environment.from_string(
        html,
        globals={
            "style": Markup(style),
            "script": Markup(script),
            "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            "light": LIGHT,
            "dark": DARK,
            "picture": picture,
            "version": version("goodfit"),
            "roles": ROLES,
        },
    )


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Consecutive blocks of one kind, so that they can be laid side by side."""
    runs = groupby(blocks, lambda block: "chart" if isinstance(block, Matrix) else _kind(block))
    return [(kind, list(run)) for kind, run in runs]


def _kind(block: Block) -> str:
    return type(block).__name__.lower()


def _along(value: float) -> float:
    """A bar's value as a percentage of its cell's width."""
    return round(50 + 50 * min(1, max(-1, value)), 1)
