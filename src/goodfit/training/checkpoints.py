"""What a framework calls the checkpoint of a step, and the file if it lies beside the log."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from goodfit.show.words import count
from goodfit.training.curve import MetricCurve
from goodfit.training.history import EPOCHS, INDEX, Event, History
from goodfit.training.runs import RunCurves

MAX_FILES = 5000  # in one folder
_SUBFOLDERS = ("checkpoints", "checkpoint", "ckpt", "weights", "models", "saved_models")
_BOOSTER = re.compile(
    r"(valid(ation)?(_\d+)?|val|eval|test\d*)-(rmse|mae|m?logloss|m?error|auc|l[12])"
    r"|test\d*$|(test\d*|validation)-[A-Z]"  # CatBoost
)
_FRACTION = re.compile(r"(?<![a-z\d])\d+\.\d+", re.IGNORECASE)  # a metric's value in a file name
# The number after "epoch", or else the last one that is no part of a word.
_KERAS_FILE = r"(?:.*epoch[-_=]?|(?:.*[^a-z\d])?)(\d+).*\.(?:h5|hdf5|keras)"


@dataclass(frozen=True)
class Checkpoint:
    """The weights to keep from a training run.

    Files are matched by their names, and never opened.

    Parameters
    ----------
    step : float
        The step, as the log numbers it.
    place : str
        The same in words, such as "epoch 4 of fit 2".
    name : str or None
        What the framework calls that checkpoint.
    path : str or None
        The file or folder, if it lies beside the log.
    best_saved : str or None
        If it does not, the path of the best checkpoint that does.

    See Also
    --------
    LogReport : Holds one of these as `checkpoint`.

    Examples
    --------
    >>> from goodfit import diagnose_log
    >>> diagnose_log({"eval": {"rmse": [0.5, 0.4, 0.42, 0.48, 0.55]}}).checkpoint.name
    '2 rounds in all'
    """

    step: float
    place: str
    name: str | None = None
    path: str | None = None
    best_saved: str | None = None


@dataclass(frozen=True)
class _Naming:
    """How a framework names checkpoints. The number in a name is the logged step plus `offset`."""

    template: str | None
    pattern: str
    offset: int = 0
    inner: str = ""  # the folders that lie between the checkpoints' and the log


def find_checkpoint(
    history: History, run: RunCurves, curve: MetricCurve, on_disk: bool
) -> Checkpoint:
    """The checkpoint at which `curve` is best. Files are looked for only if `on_disk`."""
    numbering, monitor = run.numbering, run.primary.name
    step, unit = numbering.logged(curve.best_step), numbering.unit
    place = numbering.place(curve.best_step)
    if not isinstance(step, int):
        return Checkpoint(step, place)
    if unit in ("iteration", INDEX) and _BOOSTER.match(monitor) and not curve.logged_steps[0]:
        return Checkpoint(step, place, f"{count(step + 1, 'round')} in all")
    if not (naming := _naming(history, monitor, unit)):
        return Checkpoint(step, place)
    name = naming.template and naming.template.format(step + naming.offset)
    last_fit = curve.steps >= max(numbering.starts, default=-np.inf)
    if not on_disk or not last_fit[curve.best]:  # a later fit overwrites an earlier one's files
        return Checkpoint(step, place, name)

    saved = _saved(Path(history.name), naming)
    if path := saved.get(step) or _ultralytics_best(history, step):
        return Checkpoint(step, place, path.name, str(path))
    by_value = curve.steps[last_fit][np.argsort(curve.losses[last_fit], kind="stable")]
    paths = (saved.get(numbering.logged(each)) for each in by_value) if saved else ()
    return Checkpoint(step, place, name, best_saved=next(map(str, filter(None, paths)), None))


def _naming(history: History, monitor: str, unit: str) -> _Naming | None:
    """The convention of the framework that the log's columns or its path give away."""
    columns, epochs = history.columns, history.counter("epoch")
    from_zero = epochs is not None and 0 in epochs.values
    if unit == "epoch" and any(name.startswith("metrics/") for name in columns):
        # Ultralytics logs epochs from 1 and saves them from 0. YOLOv5 does both from 0.
        return _Naming("epoch{}.pt", r"epoch(\d+)\.pt", offset=0 if from_zero else -1)
    if unit == "epoch" and "eval_top1" in columns:  # timm
        return _Naming("checkpoint-{}.pth.tar", r"checkpoint-(\d+)\.pth\.tar")
    if unit == "step" and monitor.startswith("eval_") and (EPOCHS in columns or epochs):
        # Hugging Face
        return _Naming("checkpoint-{}", r"checkpoint-(\d+)", inner=r"checkpoint-\d+")
    if re.search(r"(\d{8}_\d{6})[/\\](\1\.log|vis_data)", history.name):  # MMEngine
        word = "epoch" if unit == "epoch" else "iter"
        return _Naming(word + "_{}.pth", word + r"_(\d+)\.pth", inner=r"[\d_]{15}|vis_data")
    sparse = from_zero and "step" in columns and len(columns[monitor]) < len(columns["step"])
    versioned = "step" in columns and re.search(r"\bversion_\d+\b", history.name)
    if unit in ("epoch", "step") and (sparse or versioned or "hp_metric" in columns):
        template, pattern = "{}={{}} in Lightning's checkpoint names", r".*\b{}=(\d+).*\.ckpt"
        offset = int(unit == "step")  # it logs a step before it counts it
        return _Naming(template.format(unit), pattern.format(unit), offset)
    is_keras = monitor.startswith("validation/epoch_") or (
        monitor.startswith("val_") and monitor.removeprefix("val_") in columns
    )
    printed = Event.UNEVEN in history.events
    if is_keras and (unit == "epoch" or (unit == INDEX and not printed)):
        # Its console and its checkpoints count from 1, and its logs from 0.
        if printed or (epochs is not None and epochs.values.min() == 1):
            return _Naming(None, _KERAS_FILE)
        return _Naming("epoch {} in Keras's checkpoint names", _KERAS_FILE, offset=1)
    return None


def _saved(log: Path, naming: _Naming) -> dict[float, Path]:
    """The checkpoints near a log, by logged step. A step that several files claim is left out."""
    home = log if log.is_dir() else log.parent
    while naming.inner and re.fullmatch(naming.inner, home.name):
        home = home.parent
    found = defaultdict(list)
    for folder in (home, *(home / name for name in _SUBFOLDERS)):
        with suppress(OSError):
            for path in islice(folder.iterdir(), MAX_FILES):
                if match := re.fullmatch(
                    naming.pattern, _FRACTION.sub("", path.name), re.IGNORECASE
                ):
                    found[int(match[1]) - naming.offset].append(path)
    return {step: paths[0] for step, paths in found.items() if len(paths) == 1}


def _ultralytics_best(history: History, epoch: int) -> Path | None:
    """best.pt, if this epoch has the highest fitness, as old and new versions compute it."""
    scores = {name: c for name, c in history.columns.items() if name.startswith("metrics/")}
    main = [c for name, c in scores.items() if re.search(r"mAP.*95|accuracy_top", name)]
    loose = [c for name, c in scores.items() if re.search(r"mAP(50|_0\.5)(\(.\))?$", name)]
    if not main or len({len(column) for column in main + loose}) > 1:
        return None
    epochs = history.steps_of(main[0], "epoch")
    for weight in (0, 1 / 9):
        fitness = sum(c.values for c in main) + weight * sum(c.values for c in loose)
        if epochs[np.nan_to_num(fitness) >= np.nan_to_num(fitness).max()][-1] != epoch:
            return None
    path = Path(history.name).parent / "weights" / "best.pt"
    return path if path.is_file() else None
