"""Parsed JSON, and the dictionaries, frames and objects that frameworks return."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from goodfit.core.errors import InputError
from goodfit.training.history import EPOCHS, Event, History, LogColumn, LogRows, restore_nan_losses
from goodfit.training.names import counter_unit, metric
from goodfit.training.readers.cells import NAME_KEYS, SPLIT_KEYS, to_number, to_row

HOLDERS = ("history", "log_history", "evals_result_")  # Keras, Hugging Face, boosted trees
WRAPPERS = frozenset({"history", "metrics", "results", "logs", "log", "data", "epochs"})


def from_object(name: str, source: Any) -> History:
    if isinstance(getattr(source, "epoch", None), list) and hasattr(source, "history"):
        source = _keras_content(source.epoch, source.history)
    for holder in HOLDERS:
        if holder in dir(source) and not hasattr(source, "columns"):
            source = {holder.strip("_"): getattr(source, holder)}
    if hasattr(source, "columns"):
        source = _frame_content(source)
    if isinstance(source, list | tuple):
        source = {"history": source}
    if not isinstance(source, Mapping):
        raise InputError(
            f"Cannot read a log from a {type(source).__name__}. Pass a path, a DataFrame, "
            'or a dictionary such as {"loss": [...], "val_loss": [...]}.'
        )
    if isinstance(source.get("meta"), Mapping) and "iterations" in source:
        return History.from_rows(name, _catboost_rows(source["meta"], source["iterations"]))
    lists = dict(_lists(source.get("evals_result", source)))
    tables = {key: each for key, each in lists.items() if isinstance(each[0], Mapping)}
    if tables:
        return History.from_rows(name, _record_rows(tables))
    return _list_history(name, lists)


def _keras_content(epochs: list[int], history: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """With `validation_freq=k`, Keras leaves no gaps, and validates after every k-th epoch."""
    content: dict[str, Any] = {"epoch": epochs}
    for name, values in history.items():
        content[name] = values
        for every in range(2, len(epochs) + 1) if 0 < len(values) < len(epochs) else ():
            validated = (np.array(epochs) + 1) % every == 0
            if validated.sum() == len(values):
                content[name] = np.full(len(epochs), np.nan)
                content[name][validated] = values
                break
    return content


def _frame_content(frame: Any) -> Any:
    if counter_unit(str(getattr(getattr(frame, "index", None), "name", ""))):
        frame = frame.reset_index(allow_duplicates=True)
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError("Two columns of the frame have the same name. Rename one of them.")
    columns = {str(name): frame[name].to_list() for name in frame.columns}
    if (SPLIT_KEYS | NAME_KEYS).isdisjoint(name.casefold() for name in names):
        return columns
    cells = zip(*columns.values(), strict=True)
    return [dict(zip(names, row, strict=True)) for row in cells]


def _lists(node: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Sequence[Any]]]:
    """Each list in nested dictionaries, named by its path, as in "validation_0-rmse"."""
    if isinstance(node, Mapping) and node and all(str(key).isdecimal() for key in node):
        node = [
            {"epoch": int(key), **item} if isinstance(item, Mapping) else item
            for key, item in node.items()
        ]
    if isinstance(node, Mapping):
        for key, item in node.items() if len(path) < 8 else ():
            wraps = key in WRAPPERS and not (key == "epochs" and _holds_numbers(item))
            yield from _lists(item, path if wraps else (*path, str(key).strip()))
    elif (isinstance(node, list | tuple | range) or getattr(node, "ndim", 0) > 0) and len(node):
        yield "-".join(path), node if isinstance(node, list) else list(node)


def _holds_numbers(node: Any) -> bool:
    return (
        isinstance(node, Iterable)
        and not isinstance(node, Mapping)
        and all(to_number(item) is not None for item in node)
    )


def _record_rows(tables: Mapping[str, Sequence[Any]]) -> LogRows:
    if "log_history" in tables:  # Hugging Face counts steps; its epochs are fractions
        for record in tables["log_history"]:
            if isinstance(record, Mapping):
                yield {EPOCHS if n == "epoch" else n: v for n, v in to_row(record).items()}
        return
    for records in zip_longest(*tables.values()):
        for prefix, record in zip(tables, records, strict=True):
            if isinstance(record, Mapping):
                yield to_row(record, prefix)


def _catboost_rows(meta: Mapping[str, Any], iterations: Any) -> LogRows:
    try:
        for entry in iterations:
            record = {"iteration": entry["iteration"]}
            for kind in ("learn", "test"):
                names = [each["name"] for each in meta[f"{kind}_metrics"]]
                for part in meta[f"{kind}_sets"]:
                    record[part] = dict(zip(names, entry.get(part, ()), strict=False))
            yield to_row(record)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("This CatBoost log is damaged. Use its folder's .tsv files.") from error


def _list_history(source: str, lists: Mapping[str, Sequence[Any]]) -> History:
    arrays = {}
    for name, items in lists.items():
        numbers = [item if type(item) is float else to_number(item) for item in items]
        if any(number is not None for number in numbers):
            arrays[name] = np.array(numbers, dtype=float)
    longest = max((len(arrays[n]) for n in arrays if metric(n).kind != "bookkeeping"), default=0)
    columns, events = {}, {}
    for name, values in arrays.items():
        rows = np.arange(len(values))
        if len(values) < longest - 1:  # logged less often, over the same run
            rows = rows * longest // len(values)
            if metric(name).kind != "bookkeeping":
                events[Event.UNEVEN] = [0]
        logged = _logged(values)
        columns[name] = LogColumn(rows[logged], values[logged])
    positions = np.arange(longest)  # so that the index counts the gaps of a lone column too
    columns.setdefault("", LogColumn(positions, positions.astype(float)))
    return History(source, restore_nan_losses(columns), events)


def _logged(values: np.ndarray) -> np.ndarray:
    """Which values were measured: in a sparse column, NaN only fills the rows of other metrics."""
    present = ~np.isnan(values)
    rows = np.flatnonzero(present)
    if not len(rows) or len(rows) > 0.6 * (rows[-1] + 1):
        return np.ones(len(values), dtype=bool)
    overdue = rows[-1] + 2 * np.diff(rows, prepend=-1).max()
    return present | (np.arange(len(values)) > overdue)
