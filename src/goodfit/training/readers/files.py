"""Recognise a log file by its content."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from goodfit.core.errors import InputError
from goodfit.training.history import Event, History, LogRows
from goodfit.training.readers import series
from goodfit.training.readers.cells import prefixed
from goodfit.training.readers.console import read_console
from goodfit.training.readers.json_text import parse_json, read_json_lines
from goodfit.training.readers.objects import from_object
from goodfit.training.readers.table import read_table
from goodfit.training.readers.text import decode, head, lines, read_bytes, whole_length
from goodfit.training.readers.ultralytics import read_ultralytics

# A reader sees a file's first lines, and returns the rows of all its lines or None to pass.
Reader = Callable[[Sequence[str], Iterable[str]], LogRows | None]
READERS: tuple[Reader, ...] = (read_json_lines, read_ultralytics, read_table, read_console)

CATBOOST_TABLE = re.compile(r"(learn|test\d*)_error\.tsv")
_NOT_LOGS = {b"PK\x03\x04": "a zip archive or a workbook", b"\x80\x04\x95": "a pickle"}


def read_file(path: Path) -> History:
    data = read_bytes(path)
    if series.is_event_file(data):
        return History.from_rows(str(path), series.in_order([series.event_points([path])]))
    if series.is_mlflow_file(data):
        points = series.mlflow_points(path, path.name)
        return History.from_rows(str(path), series.in_order([points]))
    for start, what in _NOT_LOGS.items():
        if data.startswith(start):
            raise InputError(f"{path} is {what}. Save the log as CSV or JSON.")
    text = decode(data, path)
    del data  # a large log should not be in memory twice
    try:
        if (document := parse_json(text)) is not None:
            return from_object(str(path), document)
        return History.from_rows(str(path), text_rows(text, path.name))
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error


def text_rows(text: str, file_name: str) -> LogRows:
    start, length = head(text), whole_length(text)
    candidates = (reader(start, lines(text, length)) for reader in READERS)
    rows = next(rows for rows in candidates if rows is not None)
    if table := CATBOOST_TABLE.fullmatch(file_name):  # only the file's name tells the split
        rows = (row if isinstance(row, Event) else prefixed(dict(row), table[1]) for row in rows)
    return chain(rows, [Event.CUT_OFF] * (length < len(text)))
