"""TensorBoard's event files."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from goodfit.core.errors import InputError
from goodfit.training.history import EPOCHS, Event, TimedRow
from goodfit.training.names import counter_unit, metric
from goodfit.training.readers.text import read_bytes

_FRAME = struct.Struct("<QI")  # a record's length and a checksum; another follows the record


def is_event_file(start: bytes) -> bool:
    return b"brain.Event:" in start[:64]


def event_rows(paths: Sequence[Path], folder: str = "") -> Iterator[TimedRow]:
    """The scalars in the event files of one writer, oldest file first.

    `folder` is that writer's, if it is one of several in the run.
    """
    for time, scalar in _scalars(paths):
        if isinstance(scalar, Event):
            yield time, scalar
            continue
        tag, step, value = scalar
        if counter_unit(tag) == "epoch":
            yield time, {"step": step, EPOCHS: value}
        elif not counter_unit(tag):
            unit = "epoch" if tag.startswith("epoch_") else "step"  # as Keras does
            yield time, {unit: step, _column_name(tag, folder): value}


def is_from_add_scalars(paths: Sequence[Path], folder: str) -> bool:
    """Whether the folder holds one line of a chart that `add_scalars` drew."""
    with suppress(InputError):  # reading the folder as a run will report it
        for _, scalar in _scalars(paths):
            if not isinstance(scalar, Event):
                return _scalars_key(scalar[0], folder) is not None
    return False


def _scalars_key(tag: str, folder: str) -> str | None:
    """`add_scalars(tag, {key: value})` writes `tag` into a folder called tag_key."""
    stem = tag.replace("/", "_") + "_"
    return folder.removeprefix(stem) if folder.startswith(stem) else None


def _column_name(tag: str, folder: str) -> str:
    """The folder decides the split, so it comes last if the tag names one too."""
    key = _scalars_key(tag, folder)
    parts = (tag, key or folder) if key or metric(tag).split else (folder, tag)
    return "/".join(filter(None, parts))


def _scalars(paths: Sequence[Path]) -> Iterator[tuple[float, tuple[str, int, float] | Event]]:
    """The time of each scalar, with its tag, step and value."""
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
                yield time, (value.tag, event.step, number)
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
