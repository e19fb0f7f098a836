"""Find the runs in a folder. Some frameworks spread one run over several files."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path

from goodfit.core.errors import InputError
from goodfit.core.files import in_sequence
from goodfit.training.history import History
from goodfit.training.names import metric
from goodfit.training.readers import series
from goodfit.training.readers.files import CATBOOST_TABLE, read_file, text_rows
from goodfit.training.readers.text import decode, read_bytes

MAX_ENTRIES = 20_000
LOG_ENDINGS = frozenset(
    {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".log", ".txt", ".out", ".gz", ".bz2", ".xz"}
)


@dataclass
class LogFinder:
    """Walks a folder. A file that fails to read is noted in `skipped`; the others count."""

    skipped: dict[str, str] = field(default_factory=dict)
    entries: int = 0

    def runs(self, folder: Path) -> Iterator[History]:
        files, folders = self._list(folder)
        if whole := _single_run(folder, files, folders):
            yield from self._attempt(folder, whole)
            return
        validated = False
        for path in files:
            if path.suffix.lower() in LOG_ENDINGS and "tfevents" not in path.name:
                for history in self._attempt(path, partial(read_file, path)):
                    validated |= any(metric(name).held_out for name in history.columns)
                    yield history
        writers = self._split_writers(folders)
        folders = [each for each in folders if each not in writers]
        writers[folder] = _event_files(files)
        # Event files beside a log with a held-out metric are a second copy of the same run.
        if any(writers.values()) and not validated:
            yield from self._attempt(folder, partial(_tensorboard_run, folder, writers))
        for each in folders:
            yield from self.runs(each)

    def _list(self, folder: Path) -> tuple[list[Path], list[Path]]:
        try:
            paths = list(islice(folder.iterdir(), MAX_ENTRIES + 1))
        except OSError as error:
            self.skipped[str(folder)] = f"Cannot read {folder}: {error.strerror}."
            return [], []
        self.entries += len(paths)
        if self.entries > MAX_ENTRIES:
            raise InputError(
                f"More than {MAX_ENTRIES:,} files lie in and around {folder}. "
                "Name the logs, or a folder closer to them."
            )
        paths = sorted((path for path in paths if not path.name.startswith(".")), key=in_sequence)
        folders = [path for path in paths if path.is_dir() and not path.is_symlink()]
        return [path for path in paths if path.is_file()], folders

    def _split_writers(self, folders: list[Path]) -> dict[Path, list[Path]]:
        """Subfolders such as train/ and validation/ that hold the event files of one run."""
        writers = {}
        for folder in folders:
            if metric(folder.name).split:
                files = self._list(folder)[0]
                if files and files == _event_files(files):
                    writers[folder] = files
        return writers if len({metric(each.name).split for each in writers}) > 1 else {}

    def _attempt(self, path: Path, read: Callable[[], History]) -> Iterator[History]:
        try:
            history = read()
        except InputError as error:
            self.skipped[str(path)] = str(error)
            return
        columns = history.columns.items()
        if any(len(c.values) > 1 and (metric(n).known or metric(n).split) for n, c in columns):
            yield history


def _single_run(
    folder: Path, files: list[Path], folders: list[Path]
) -> Callable[[], History] | None:
    """How to read a folder that MLflow, CatBoost or Hugging Face wrote for one run."""
    for root in (folder / "metrics", folder):
        if root.name == "metrics" and root.is_dir():
            found = (path for path in islice(root.rglob("*"), MAX_ENTRIES) if path.is_file())
            if metrics := sorted(path for path in found if series.is_mlflow_file(_start(path))):
                return partial(_mlflow_run, folder, root, metrics)
    if metrics := [path for path in files if series.is_mlflow_file(_start(path))]:
        return partial(_mlflow_run, folder, folder, metrics)
    if tables := [path for path in files if CATBOOST_TABLE.fullmatch(path.name)]:
        return partial(_catboost_run, folder, tables)
    checkpoints = [each for each in folders if re.fullmatch(r"checkpoint-\d+", each.name)]
    states = (each / "trainer_state.json" for each in (folder, *reversed(checkpoints)))
    if state := next(filter(Path.is_file, states), None):
        return partial(read_file, state)
    return None


def _mlflow_run(folder: Path, root: Path, paths: list[Path]) -> History:
    points = [series.mlflow_points(path, path.relative_to(root).as_posix()) for path in paths]
    return History.from_rows(str(folder), series.in_order(points))


def _catboost_run(folder: Path, paths: list[Path]) -> History:
    tables = (text_rows(decode(read_bytes(path), path), path.name) for path in paths)
    return History.from_rows(str(folder), chain.from_iterable(tables))


def _tensorboard_run(folder: Path, writers: dict[Path, list[Path]]) -> History:
    points = [
        series.event_points(paths, "" if writer == folder else f"{writer.name}/")
        for writer, paths in writers.items()
    ]
    return History.from_rows(str(folder), series.in_order(points))


def _event_files(files: list[Path]) -> list[Path]:
    return [path for path in files if series.is_event_file(_start(path))]


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(64)
    except OSError:
        return b""
