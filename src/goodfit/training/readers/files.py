"""Recognise a log file by its content."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from goodfit.core.errors import InputError
from goodfit.training.history import Event, History, LogRows
from goodfit.training.names import metric
from goodfit.training.readers import mlflow, tensorboard
from goodfit.training.readers.cells import prefixed
from goodfit.training.readers.console import read_console
from goodfit.training.readers.json_text import parse_json, read_json_lines
from goodfit.training.readers.notebook import is_notebook, notebook_outputs
from goodfit.training.readers.objects import from_object
from goodfit.training.readers.table import read_table
from goodfit.training.readers.text import decode, first_bytes, head, lines, read_bytes, whole_length
from goodfit.training.readers.ultralytics import read_ultralytics
from goodfit.training.readers.wandb import separate_runs

# A reader sees a file's first lines, and returns the rows of all its lines or None to pass.
Reader = Callable[[Sequence[str], Iterable[str]], LogRows | None]
READERS: tuple[Reader, ...] = (read_json_lines, read_ultralytics, read_table, read_console)

CATBOOST_TABLE = re.compile(r"(learn|test\d*)_error\.tsv")
_NOT_LOGS = {b"PK\x03\x04": "a zip archive or a workbook", b"\x80\x04\x95": "a pickle"}


def read_file(path: Path) -> list[History]:
    """The runs in a file. Most files hold one."""
    if mlflow.is_database(first_bytes(path)):
        return mlflow.read_database(path)
    data = read_bytes(path)
    if tensorboard.is_event_file(data):
        return [History.from_series(str(path), [tensorboard.event_rows([path])])]
    if mlflow.is_metric_file(data):
        return [History.from_series(str(path), [mlflow.metric_rows(path, path.name)])]
    for start, what in _NOT_LOGS.items():
        if data.startswith(start):
            raise InputError(f"{path} is {what}. Save the log as CSV or JSON.")
    text = decode(data, path)
    del data  # a large log should not be in memory twice
    try:
        if (document := parse_json(text)) is None:
            return separate_runs(History.from_rows(str(path), text_rows(text, path.name)))
        if is_notebook(document):
            return _notebook_runs(str(path), notebook_outputs(document))
        return separate_runs(from_object(str(path), document))
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error


def text_rows(text: str, file_name: str) -> LogRows:
    start, length = head(text), whole_length(text)
    candidates = (reader(start, lines(text, length)) for reader in READERS)
    rows = next(rows for rows in candidates if rows is not None)
    if table := CATBOOST_TABLE.fullmatch(file_name):  # only the file's name tells the split
        rows = (row if isinstance(row, Event) else prefixed(dict(row), table[1]) for row in rows)
    return chain(rows, [Event.CUT_OFF] * (length < len(text)))


def _notebook_runs(name: str, outputs: Iterable[str]) -> list[History]:
    """Outputs with the same metrics are one log, in which a later fit restarts or goes on."""
    logs: dict[frozenset[str], list[Mapping[str, float] | Event]] = defaultdict(list)
    for text in outputs:
        with suppress(InputError):  # most cells print something else
            rows = list(text_rows(text, ""))
            if names := History.from_rows(name, rows).curve_names:
                logs[names] += [Event.HEADER, *rows]
    if not logs:
        raise InputError("No cell shows a training log. Run the notebook, and save its outputs.")
    validated = [rows for names, rows in logs.items() if any(metric(n).held_out for n in names)]
    if len(kept := validated or list(logs.values())) == 1:
        return [History.from_rows(name, kept[0])]
    return [History.from_rows(f"{name}/run {i}", rows) for i, rows in enumerate(kept, start=1)]
