"""Turn a file, compressed or not, into chunks of whole lines."""

import io
from collections.abc import Iterator
from io import BufferedReader
from typing import IO

from goodfit.core.charset import decoded
from goodfit.core.errors import InputError
from goodfit.core.files import unpacked
from goodfit.tables.limits import MB, MOST_LINE_BYTES, check_packing

CHUNK_LENGTH = 8 * MB

# Given a few accented words, a free choice among all code pages is wrong more often than right.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_GIBBERISH = 0.2
_NAME_THE_ENCODING = "If it is a table, save it as UTF-8 or pass --encoding, such as cp1251."


def read_lines(file: BufferedReader, encoding: str | None, notes: list[str]) -> Iterator[str]:
    """The file's text, a few megabytes at a time. Every line ends in a line feed."""
    stream = unpacked(file)
    if not encoding and (encoding := _encoding_of(stream)) == "cp1252":
        notes.append("Read the text as Windows-1252. If letters look wrong, pass --encoding.")
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            while chunk := text.read(CHUNK_LENGTH):
                rest = text.readline(MOST_LINE_BYTES)
                if len(rest) == MOST_LINE_BYTES:
                    raise InputError(
                        f"It has a line longer than the limit of {MOST_LINE_BYTES // MB} MB. "
                        "Save the table with one row to a line."
                    )
                check_packing(stream.tell(), file.tell())
                yield (chunk + rest).removeprefix("\ufeff").removesuffix("\n") + "\n"
    except UnicodeError:
        raise InputError(f"It is not all {encoding} text. {_NAME_THE_ENCODING}") from None


def _encoding_of(stream: IO[bytes]) -> str:
    head = stream.read(16 * MB)
    if len(head) == 16 * MB:
        # End between two letters, in UTF-8 and UTF-16 alike.
        ends = (end for end in range(len(head), len(head) - MB, -2) if head[end - 1] < 0x80)
        head = head[: next(ends, None)]
    stream.seek(0)
    match = decoded(head, _ENCODINGS)
    if match is None or not (match.encoding == "utf_8" or match.bom or match.chaos < _GIBBERISH):
        raise InputError(f"It is not text in a known encoding. {_NAME_THE_ENCODING}")
    return match.encoding
