"""Ultralytics' console, where two tables with different headers take turns."""

import re
from collections.abc import Iterable, Sequence

from goodfit.training.history import LogRows
from goodfit.training.readers.cells import to_row

_HEADER = re.compile(r"\s*Epoch\s+GPU_mem\s+(.+?)\s+(Instances|labels)\b", re.IGNORECASE)
_TRAINING = re.compile(r"\s*(\d+)/\d+\s+[\d.]+G\s+([^:]+):")
# The summary at the end repeats the "all" row for the best weights, after the last epoch's own.
_VALIDATION = re.compile(r"\s*all\s+(.+)")
_DETECTION = ("precision", "recall", "mAP50", "mAP50-95")
# By how many numbers the row has. Those of a detector open with its images and instances.
_SCORES = {
    2: ("accuracy_top1", "accuracy_top5"),
    6: _DETECTION,
    10: (*_DETECTION, *(f"{name}(M)" for name in _DETECTION)),
}


def read_ultralytics(head: Sequence[str], lines: Iterable[str]) -> LogRows | None:
    header = next(filter(None, map(_HEADER.match, head)), None)
    return _rows(lines, [f"train/{name}" for name in header[1].split()]) if header else None


def _rows(lines: Iterable[str], losses: Sequence[str]) -> LogRows:
    training: dict[str, str] = {}
    for line in lines:
        if found := _TRAINING.match(line):
            if training and training["epoch"] != found[1]:
                yield to_row(training)
            training = {"epoch": found[1], **dict(zip(losses, found[2].split(), strict=False))}
        elif training and (found := _VALIDATION.match(line)):
            cells = found[1].split()
            names = [f"metrics/{name}" for name in _SCORES.get(len(cells), ())]
            yield to_row(training | dict(zip(names, cells[-len(names) :], strict=False)))
            training = {}
    yield to_row(training)
