"""Open a table in any format, recognised by its content and not by its name."""

import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError

from goodfit.core.errors import InputError
from goodfit.core.files import UNREADABLE
from goodfit.tables.cells import Source
from goodfit.tables.columnar import open_feather, open_parquet, open_parquet_folder, open_stata
from goodfit.tables.delimited import open_delimited
from goodfit.tables.excel import open_workbook
from goodfit.tables.options import ReadOptions
from goodfit.tables.records import open_records
from goodfit.tables.text import read_lines

TablePath = str | os.PathLike[str]

_READ_ERRORS = (
    *UNREADABLE,
    CalamineError,
    RecursionError,
    UnicodeError,
    pa.ArrowException,
    zipfile.BadZipFile,
)


@contextmanager
def open_source(path: TablePath, options: ReadOptions) -> Iterator[Source]:
    with ExitStack() as stack:
        with read_errors(path):
            if (local := Path(path).expanduser()).is_dir():
                source = open_parquet_folder(local)
            else:
                source = _by_content(_seekable(local, stack), options)
        yield source


@contextmanager
def read_errors(path: TablePath) -> Iterator[None]:
    """Make whatever goes wrong an InputError that names the file."""
    name = "standard input" if os.fspath(path) == "-" else path
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from None
    except MemoryError:
        raise InputError(f"Cannot read {name}. Memory ran out. Keep fewer rows.") from None
    except _READ_ERRORS as error:
        cause = (
            f"{error.strerror}. Name a file on this machine that you may read."
            if isinstance(error, OSError) and error.filename
            else f"It is damaged, cut off or not a table ({error}). Export it again."
        )
        raise InputError(f"Cannot read {name}. {cause}") from None


def _seekable(path: Path, stack: ExitStack) -> Any:
    piped = str(path) == "-"
    file = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
    if file.seekable() and not piped:
        return file
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def _by_content(file: BufferedReader, options: ReadOptions) -> Source:
    start = file.read(11)
    file.seek(0)
    if start.startswith(b"PAR1\x15"):
        return open_parquet(file)
    if start.startswith(b"ARROW1\0\0"):
        return open_feather(file)
    if re.match(rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01", start):  # a version and a byte order
        return open_stata(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return open_workbook(file, options.sheet, options.header)
    notes: list[str] = []
    chunks = read_lines(file, options.encoding, notes)
    first = next(chunks, "")
    if re.match(r'\s*(```.*\s*|//.*\s*)?(\[\s*)?\{\s*["}]', first):
        source = open_records(chain([first], chunks))
    else:
        source = open_delimited(first, chunks, options.header)
    source.notes[:0] = notes
    return source
