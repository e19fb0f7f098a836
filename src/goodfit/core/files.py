"""What readers and writers of files share. A file is written whole or not at all."""

import bz2
import gzip
import lzma
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

from goodfit.core.errors import InputError

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
LEAST_ROOM = 2**16  # bytes, about what a report takes
UNREADABLE = (OSError, EOFError, lzma.LZMAError, zlib.error)


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` only if the block succeeds."""
    with _draft_of(Path(path)) as (draft, final):
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before the long work, an output that cannot be written or would destroy a file."""
    sources = list(filter(os.path.exists, inputs))
    claimed = set()
    for path in outputs:
        with _draft_of(path) as (draft, final):
            if final.exists() and any(final.samefile(source) for source in sources):
                raise InputError(f"{path} is also an input. Choose another name for the output.")
            if final in claimed:
                raise InputError(f"{path} is named for two outputs. Give each its own name.")
            claimed.add(final)
            draft.write_bytes(bytes(LEAST_ROOM))


def unpacked(file: BufferedReader) -> IO[bytes]:
    """A stream of the content of a file, which may be compressed."""
    start = file.peek(10)
    return next(
        (unpack(file) for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), file
    )


def in_sequence(path: Path) -> str:
    """A key that sorts part-900 before part-1000."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


@contextmanager
def _draft_of(path: Path) -> Iterator[tuple[Path, Path]]:
    """A draft that is gone afterwards, and the file that `path` names once links are followed."""
    final = Path(os.path.realpath(path))
    # The ending stays, because writers choose their format by it.
    draft = final.parent / f".{secrets.token_hex(4)}{path.suffix}"
    try:
        if path.exists() and not path.is_file():
            what = "a folder" if path.is_dir() else "a device or a pipe"
            raise InputError(f"{path} is {what}. Name a file to write.")
        yield draft, final
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose a folder that exists, is writable and has room."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
