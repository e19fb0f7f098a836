"""JSON and JSON Lines, also as Python prints them."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from goodfit.core.errors import InputError
from goodfit.training.history import Event, LogRows
from goodfit.training.names import metric
from goodfit.training.readers.cells import to_row

_JSON_START = re.compile(r"\s*(\{\s*[\"'}]|\[\s*[{\]])")
_PYTHON = re.compile(r"np\.float\d+\(([^()]*)\)|\b(nan|inf|None)\b")
_SPELLINGS = {"nan": "NaN", "inf": "Infinity", "None": "null"}


def parse_json(text: str) -> Any:
    """The one value in `text`, as JSON or as Python prints it; None if there is not just one."""
    if not _JSON_START.match(text):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") == "Extra data":
            return None
    spelt = _PYTHON.sub(lambda m: _SPELLINGS.get(m[1] or m[2], m[1]), text.replace("'", '"'))
    with suppress(ValueError, RecursionError):
        return json.loads(spelt)
    return None


def read_json_lines(head: Sequence[str], lines: Iterable[str]) -> LogRows | None:
    records = [record for record in map(_record, head) if record]
    logged = sum(any(metric(n).known or metric(n).split for n in to_row(r)) for r in records)
    if logged > 1 or len(records) > len(head) / 2:
        return _json_rows(lines)
    if head and re.match(r"\s*([\[{]\s*$|\{\s*\"|\[\s*\{)", head[0]) and not _record(head[0]):
        raise InputError("Its JSON is damaged or cut off. If it is being written, try again.")
    return None


def _record(line: str) -> dict[str, Any] | None:
    try:
        record = json.loads(line.rstrip(", "))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _json_rows(lines: Iterable[str]) -> LogRows:
    broken = False
    for line in filter(str.strip, lines):
        if broken:
            yield Event.DAMAGED
        if record := _record(line):
            yield to_row(record)
        broken = record is None and "{" in line
    if broken:
        yield Event.CUT_OFF
