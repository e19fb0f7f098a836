"""Keeps users' text from acting on whatever displays it."""

import re

_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # controls, which start escape sequences
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # these reorder their neighbours
    r"\u2028\u2029"  # line and paragraph separators
    r"\ud800-\udfff\ufffe\uffff]"  # not characters: UTF-8 or XML cannot hold them
)


def printable(text: str) -> str:
    r"""`text` on one line, with its control characters written as escapes, such as `\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def printable_lines(text: str) -> list[str]:
    return [printable(line) for line in text.rstrip("\n").split("\n")]


def shorten(text: str, most: int) -> str:
    """`text` in at most `most` characters. Similar names differ at an end, so the middle goes."""
    if len(text) <= most:
        return text
    tail = (most - 3) // 3
    return f"{text[: most - 3 - tail]}...{text[len(text) - tail :]}"
