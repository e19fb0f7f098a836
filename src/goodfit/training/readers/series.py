"""TensorBoard and MLflow, which store each metric as its own series of timed values."""

import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import merge
from operator import itemgetter
from pathlib import Path

from goodfit.core.errors import InputError
from goodfit.training.history import Event, LogRows
from goodfit.training.names import counter_unit
from goodfit.training.readers.text import decode, lines, read_bytes

Point = tuple[float, Mapping[str, float] | Event]  # when it was logged, and what

_MLFLOW_LINE = r"(\d{10,14}) (-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)) (\d+)(?:\s|$)"
_FRAME = struct.Struct("<QI")  # a record's length and a checksum; another follows the record


def is_event_file(start: bytes) -> bool:
    return b"brain.Event:" in start[:64]


def is_mlflow_file(start: bytes) -> bool:
    return re.match(_MLFLOW_LINE.encode(), start) is not None


def in_order(series: Iterable[Iterable[Point]]) -> LogRows:
    """Several series as one log, so that restarts fall in the same place in each."""
    return map(itemgetter(1), merge(*series, key=itemgetter(0)))


def mlflow_points(path: Path, name: str) -> Iterator[Point]:
    time = 0.0
    pattern = re.compile(_MLFLOW_LINE)
    for line in () if counter_unit(name) else filter(None, lines(decode(read_bytes(path), path))):
        if found := pattern.match(line):
            time = float(found[1])
        yield time, {"step": float(found[3]), name: float(found[2])} if found else Event.DAMAGED


def event_points(paths: Sequence[Path], prefix: str = "") -> Iterator[Point]:
    """The scalars in the event files of one writer, oldest file first."""
    try:
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
        from tensorboard.compat.proto import event_pb2
        from tensorboard.util.tensor_util import make_ndarray
    except ImportError as error:
        raise InputError(
            "Reading TensorBoard files needs an extra: pip install 'goodfit[tensorboard]'"
        ) from error

    time = 0.0
    for record in (record for path in paths for record in _records(read_bytes(path))):
        if record is None:
            yield time, Event.CUT_OFF
            continue
        try:
            event = event_pb2.Event.FromString(record)
            time = event.wall_time
            for value in event.summary.value:
                if value.HasField("simple_value"):
                    number = value.simple_value
                elif value.metadata.plugin_data.plugin_name in ("scalars", "") and (
                    value.HasField("tensor") and not value.tensor.tensor_shape.dim
                ):
                    number = float(make_ndarray(value.tensor))
                else:
                    continue
                if not counter_unit(value.tag):
                    unit = "epoch" if value.tag.startswith("epoch_") else "step"  # as Keras does
                    yield time, {unit: event.step, prefix + value.tag: number}
        except (DecodeError, TypeError, ValueError, KeyError):
            yield time, Event.DAMAGED


def _records(data: bytes) -> Iterator[bytes | None]:
    """Each record, then None if the last is incomplete.

    TensorBoard's own loader computes checksums in Python, which takes minutes on a log with images.
    """
    start = 0
    while start < len(data):
        start += _FRAME.size
        size = _FRAME.unpack_from(data, start - _FRAME.size)[0] if start <= len(data) else 0
        if start + size + 4 > len(data):
            yield None
            return
        yield data[start : start + size]
        start += size + 4
