"""A log file as lines of text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from goodfit.core.charset import decoded
from goodfit.core.errors import InputError
from goodfit.core.files import UNREADABLE, unpacked

MAX_BYTES = 256 * 2**20
HEAD_LINES = 500
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "latin_1"]  # names and numbers are ASCII in any other
_CHUNK = 2**20
_BREAK = re.compile(r"\r\n?|\n")
_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x08\x00\ufeff]+")
_NUMBER = re.compile(r"(\d[\d.]*(?:[eE][-+]?\d*)?)")


def read_bytes(path: Path) -> bytes:
    """The content of a file, or for "-" of standard input, unpacked if it is compressed."""
    try:
        piped = str(path) == "-"
        if (size := 0 if piped else path.stat().st_size) <= MAX_BYTES:
            with open(0 if piped else path, "rb", closefd=not piped) as file:
                data = unpacked(file).read(MAX_BYTES + 1)
            size = len(data)
    except UNREADABLE as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}. Name a log file or a folder.") from error
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds more than {MAX_BYTES // 2**20} MB, the limit for one log. "
            "Keep only its validation lines, or every tenth line."
        )
    return data


def first_bytes(path: Path) -> bytes:
    """Enough to recognise a format. Nothing is taken from a pipe, which can be read only once."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(64)
    return b""


def decode(data: bytes, path: Path) -> str:
    if (text := decoded(data, _ENCODINGS)) is None:
        raise InputError(f"{path} is not text. Name a log in CSV, JSON or plain text.")
    return str(text)


def lines(text: str, stop: int | None = None) -> Iterator[str]:
    """The lines of `text[:stop]` without colour codes, split a megabyte at a time."""
    start, stop = 0, len(text) if stop is None else stop
    while start < stop:
        found = _BREAK.search(text, start + _CHUNK, stop)
        end = found.end() if found else stop
        yield from _CONTROLS.sub("", text[start:end]).splitlines()
        start = end


def head(text: str) -> list[str]:
    """The first lines that are not blank, by which a format is recognised."""
    return list(islice(filter(str.strip, lines(text)), HEAD_LINES))


def whole_length(text: str) -> int:
    """The length of `text` without a last number that is still being written.

    A file can simply lack its last line break, so the number is dropped only if it is shorter
    than those in the same place on earlier lines, by enough to matter.
    """
    *earlier, last = _BREAK.split(text[-20_000:])
    *before, number, after = _NUMBER.split(last) if _NUMBER.search(last) else ("", "?")
    if after:
        return len(text)
    place, words = len(before), "".join(before[::2]).split()
    peers = [
        parts[place]
        for parts in map(_NUMBER.split, earlier[1:][-60:])
        if len(parts) > place and "".join(parts[:place:2]).split() == words
    ]
    decimals = len(number.partition(".")[2])
    shorter = bool(peers) and all(len(peer.partition(".")[2]) > decimals for peer in peers)
    matters = len(number.replace(".", "").lstrip("0")) < 4 or "e" in "".join(peers[-1:]).lower()
    return len(text) - len(number) if shorter and matters else len(text)
