"""Keeps users' text from acting on whatever displays it."""

import re
import textwrap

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
    """`text` in at most `most` characters, cut after a word if one ends near the limit."""
    if len(text) <= most:
        return text
    kept = text[: max(most - 3, 0)]
    words = text[: len(kept) + 1].rpartition(" ")[0].rstrip(" ,")
    return f"{words if 3 * len(words) > 2 * len(kept) else kept}..."


def wrapped(text: str, width: int, most_lines: int) -> list[str]:
    """`text` on a few lines, the last of which is shortened if need be."""
    lines = textwrap.wrap(text, width)
    return [
        *lines[: most_lines - 1],
        *filter(None, [shorten(" ".join(lines[most_lines - 1 :]), width)]),
    ]
