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
from goodfit.training.readers import mlflow, tensorboard
from goodfit.training.readers.files import CATBOOST_TABLE, read_file, text_rows
from goodfit.training.readers.text import decode, first_bytes, read_bytes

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
            is_log = path.suffix.lower() in LOG_ENDINGS or path.name == "mlflow.db"
            if is_log and "tfevents" not in path.name:
                for history in self._attempt(path, partial(read_file, path)):
                    validated |= any(metric(name).held_out for name in history.columns)
                    yield history
        events = _event_files(files)
        writers = self._split_writers(folders, has_events=bool(events)) | {folder: events}
        # Event files beside a log with a held-out metric are a second copy of the same run.
        if any(writers.values()) and not validated:
            yield from self._attempt(folder, partial(_tensorboard_run, folder, writers))
        for each in folders:
            if each not in writers and not mlflow.is_no_run(each):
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

    def _split_writers(self, folders: list[Path], has_events: bool) -> dict[Path, list[Path]]:
        """Subfolders that hold event files of this run: one for each split or plotted line."""
        by_split, by_scalars = {}, {}
        for folder in folders:
            if has_events or metric(folder.name).split:
                files = self._list(folder)[0]
                if not files or files != _event_files(files):
                    continue
                if has_events and tensorboard.is_from_add_scalars(files, folder.name):
                    by_scalars[folder] = files
                elif metric(folder.name).split:
                    by_split[folder] = files
        return by_scalars | (by_split if len({metric(f.name).split for f in by_split}) > 1 else {})

    def _attempt(self, path: Path, read: Callable[[], list[History]]) -> Iterator[History]:
        try:
            yield from (history for history in read() if history.curve_names)
        except InputError as error:
            self.skipped[str(path)] = str(error)


def _single_run(
    folder: Path, files: list[Path], folders: list[Path]
) -> Callable[[], list[History]] | None:
    """How to read a folder that MLflow, CatBoost, Hugging Face or MMEngine wrote for one run."""
    for root in (folder / "metrics", folder):
        if root.name == "metrics" and root.is_dir():
            found = (path for path in islice(root.rglob("*"), MAX_ENTRIES) if path.is_file())
            if metrics := sorted(
                path for path in found if mlflow.is_metric_file(first_bytes(path))
            ):
                return partial(_mlflow_run, folder, root, metrics)
    if metrics := [path for path in files if mlflow.is_metric_file(first_bytes(path))]:
        return partial(_mlflow_run, folder, folder, metrics)
    if tables := [path for path in files if CATBOOST_TABLE.fullmatch(path.name)]:
        return partial(_catboost_run, folder, tables)
    checkpoints = [each for each in folders if re.fullmatch(r"checkpoint-\d+", each.name)]
    states = (each / "trainer_state.json" for each in (folder, *reversed(checkpoints)))
    if log := next(filter(Path.is_file, (*states, folder / "vis_data" / "scalars.json")), None):
        return partial(read_file, log)
    return None


def _mlflow_run(folder: Path, root: Path, paths: list[Path]) -> list[History]:
    series = [mlflow.metric_rows(path, path.relative_to(root).as_posix()) for path in paths]
    return [History.from_series(str(folder), series)]


def _catboost_run(folder: Path, paths: list[Path]) -> list[History]:
    tables = (text_rows(decode(read_bytes(path), path), path.name) for path in paths)
    return [History.from_rows(str(folder), chain.from_iterable(tables))]


def _tensorboard_run(folder: Path, writers: dict[Path, list[Path]]) -> list[History]:
    series = [
        tensorboard.event_rows(paths, "" if writer == folder else writer.name)
        for writer, paths in writers.items()
    ]
    return [History.from_series(str(folder), series)]


def _event_files(files: list[Path]) -> list[Path]:
    return [path for path in files if tensorboard.is_event_file(first_bytes(path))]
