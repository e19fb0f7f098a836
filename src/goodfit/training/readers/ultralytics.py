"""Ultralytics' console, where two tables with different headers take turns."""

import re
from collections.abc import Iterable, Sequence

from goodfit.training.history import LogRows
from goodfit.training.readers.cells import to_row

_HEADER = re.compile(r"\s*Epoch\s+GPU_mem\s+(.+?)\s+(Instances|labels)\b", re.IGNORECASE)
_TRAINING = re.compile(r"\s*(\d+)/\d+\s+[\d.]+G\s+([^:]+):")
# The summary at the end repeats the "all" row for the best weights, after the last epoch's own.
_VALIDATION = re.compile(r"\s*all\s+\d+\s+\d+\s+(.+)")
_SCORES = ("metrics/precision", "metrics/recall", "metrics/mAP50", "metrics/mAP50-95")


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
            yield to_row(training | dict(zip(_SCORES, found[1].split(), strict=False)))
            training = {}
    yield to_row(training)
