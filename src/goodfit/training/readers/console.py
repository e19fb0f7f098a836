"""The lines that a training loop prints: Keras, boosted trees, and loops written by hand."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee

from goodfit.core.numbers import PROOF_OF_MARK
from goodfit.training.history import Event, LogRows
from goodfit.training.names import metric
from goodfit.training.readers.cells import to_number
from goodfit.training.readers.line_format import LineFormat, line_format

_NUMBER = re.compile(
    r"(?=[-+.\dni])(?<![\w.@])(?<!\w-)"
    r"([-+]?(?:\d+(?:,\d+)*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf)\b)",
    re.IGNORECASE,
)
_BAR = re.compile(r"\d/(\d+) +[\[━]|(?:test|val)\w*:? *\[ *\d+/(\d+)\]", re.IGNORECASE)


def read_console(head: Sequence[str], lines: Iterable[str]) -> LogRows:
    yield Event.UNEVEN
    lines, ahead = tee(lines)  # settings and warnings may fill all of `head`
    samples = list(islice(_samples(islice(ahead, 20_000)), 500))
    del ahead  # or it would keep every line
    decimal_comma, sure = _decimal_mark([parts[place] for parts, place in samples])
    if not sure:
        yield Event.ASSUMED_COMMA
    means = _brackets_hold_means(samples, decimal_comma)

    heading, repeated, epoch = "", False, -math.inf
    pending: dict[str, float] = {}
    pending_bar = None
    for line in filter(str.strip, lines):
        parts = _NUMBER.split(line)
        meaning = line_format(tuple(parts[::2]), heading)
        skip, repeated = repeated, meaning.announces_repeat
        if meaning.heading or meaning.counters:
            heading = meaning.heading
        if skip or not (meaning.counters or meaning.metrics):
            continue
        row = _row(parts, meaning, means, decimal_comma)
        if meaning.is_remark and not (meaning.metrics and row.get("epoch", epoch) > epoch):
            continue
        epoch = row.get("epoch", epoch)
        # A progress bar is redrawn many times in an epoch, and only its last state counts.
        bar = _BAR.search(line) if "/" in line else None
        this_bar = (epoch, bar.groups()) if bar and epoch > -math.inf else None
        if not (this_bar and this_bar == pending_bar and row.keys() >= pending.keys()):
            yield pending
        pending, pending_bar = row, this_bar
    yield pending


def _row(parts: list[str], meaning: LineFormat, means: bool, comma: bool) -> dict[str, float]:
    row = {}
    for place, name in meaning.counters + meaning.metrics:
        following = parts[place + 1]
        if means and _has_bracket(parts, place) and (place, name) in meaning.metrics:
            place += 2
        text = parts[place]
        if (value := _number(text, comma)) is None:
            continue
        if following == "/" and metric(name).kind == "score" and text.isdecimal():  # "871/1000"
            value /= (to_number(parts[place + 2]) if place + 2 < len(parts) else 0) or float("nan")
        row[name] = value
    return row


def _number(text: str, decimal_comma: bool) -> float | None:
    return to_number(text, decimal_comma and "." not in text) if "," in text else float(text)


def _samples(lines: Iterable[str]) -> Iterator[tuple[list[str], int]]:
    """The parts of a line, and the place among them of each loss or score."""
    for parts in map(_NUMBER.split, lines):
        for place, name in line_format(tuple(parts[::2]), "").metrics:
            if metric(name).known or metric(name).split:
                yield parts, place


def _decimal_mark(values: Sequence[str]) -> tuple[bool, bool]:
    """Whether the mark is a comma, and whether any of the values proves that."""
    points = sum("." in value for value in values)
    if sum(bool(re.match(PROOF_OF_MARK[","], value)) for value in values) > points:
        return True, True
    unproven = bool(values) and not points and all("," in value for value in values)
    return unproven, not unproven


def _has_bracket(parts: list[str], place: int) -> bool:
    """Whether the number is followed by a lone number in brackets: "0.27 (0.30)"."""
    opens = place + 3 < len(parts) and parts[place + 1].strip() == "("
    return opens and parts[place + 3].startswith(")")


def _brackets_hold_means(samples: Sequence[tuple[list[str], int]], decimal_comma: bool) -> bool:
    """The mean after a last batch is of that batch's size. A deviation or a count is not."""
    alike = []
    for parts, place in samples:
        if _has_bracket(parts, place):
            last, other = (abs(_number(parts[at], decimal_comma) or 0) for at in (place, place + 2))
            alike.append(last / 3 <= other <= 10 * last)
    return sum(alike) >= len(alike) / 3
