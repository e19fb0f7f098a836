"""What the cells of a Jupyter notebook printed or showed as a table. No cell is run."""

from collections.abc import Iterator, Mapping
from html.parser import HTMLParser
from itertools import groupby
from typing import Any

from goodfit.core.errors import InputError
from goodfit.training.names import counter_unit


def is_notebook(document: Any) -> bool:
    return isinstance(document, Mapping) and "nbformat" in document and "cells" in document


def notebook_outputs(document: Mapping[str, Any]) -> Iterator[str]:
    """Each cell's printed text, and then each of its tables with tabs between the columns."""
    try:
        for cell in document["cells"]:
            outputs = cell.get("outputs", ())
            streams = (each for each in outputs if each["output_type"] == "stream")
            # A stream is stored in pieces, which may end in the middle of a line.
            yield "".join(
                "".join("".join(piece["text"]) for piece in pieces) + "\n"
                for _, pieces in groupby(streams, key=lambda piece: piece.get("name"))
            )
            for output in outputs:
                if output["output_type"] == "display_data":
                    yield from _progress_tables("".join(output["data"].get("text/html", "")))
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("The notebook is damaged. Save it again from Jupyter.") from error


def _progress_tables(html: str) -> Iterator[str]:
    """Tables that open with a counter, as fastai's and Hugging Face's do and a frame's do not."""
    parser = _TableParser()
    parser.feed(html)
    for rows in parser.tables:
        if rows and rows[0] and counter_unit(rows[0][0]):
            yield "".join("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)


class _TableParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[list[list[str]]] = []
        self._in_cell = False

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        if tag == "table":
            self.tables.append([])
            self._in_cell = False
        elif tag == "tr" and self.tables:
            self.tables[-1].append([])
            self._in_cell = False
        elif tag in ("td", "th") and self.tables and self.tables[-1]:
            self.tables[-1][-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag: str) -> None:
        self._in_cell &= tag not in ("td", "th", "tr", "table")

    def handle_data(self, data: str) -> None:
        if self._in_cell:
            self.tables[-1][-1][-1] += data
