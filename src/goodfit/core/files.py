"""What readers and writers of files share. A file is written whole or not at all."""

import bz2
import gzip
import lzma
import os
import re
import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

from goodfit.core.errors import InputError

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
UNREADABLE = (OSError, EOFError, lzma.LZMAError, zlib.error)


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` only if the block succeeds."""
    final = Path(path)
    draft = _draft_of(final)
    try:
        yield draft
        draft.replace(final)
    except OSError as error:
        raise _unwritable(final, error) from error
    finally:
        draft.unlink(missing_ok=True)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before the long work, an output that cannot be written or would destroy a file."""
    sources = [path for path in inputs if path.exists()]
    claimed = set()
    for path in outputs:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"{path} is also an input. Choose another name for the output.")
        if path.resolve() in claimed:
            raise InputError(f"{path} is named for two outputs. Give each its own name.")
        claimed.add(path.resolve())
        draft = _draft_of(path)
        try:
            draft.write_bytes(b"\0")
        except OSError as error:
            raise _unwritable(path, error) from error
        finally:
            if draft.exists():
                draft.unlink()


def _draft_of(path: Path) -> Path:
    # The ending stays, because writers choose their format by it.
    return path.with_name(f".{secrets.token_hex(4)}.{path.name}")


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Choose a folder that exists, is writable and has room."
    )


def unpacked(file: BufferedReader) -> IO[bytes]:
    """A stream of the content of a file, which may be compressed."""
    start = file.peek(10)
    return next(
        (unpack(file) for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), file
    )


def in_sequence(path: Path) -> str:
    """A key that sorts part-900 before part-1000."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))
