"""Apply a saved model to a table, a block of rows at a time."""

import re
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pandas as pd

from goodfit.core.errors import InputError, first_line
from goodfit.tables.cells import RowBlock, Source
from goodfit.tables.columns import Converter
from goodfit.tables.formats import Matcher
from goodfit.tables.options import ReadOptions, find_names, listed_names
from goodfit.tables.read import columns_to_read, filled_blocks
from goodfit.tables.sample import all_rows
from goodfit.tables.source import TablePath, open_source, read_errors
from goodfit.tables.store import SavedModel

_ROWS_AT_ONCE = 20_000
_FORMULA = re.compile(r"(?![-+][\d.]*$)\s*[-+=@]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write_predictions(
    model: SavedModel,
    path: TablePath,
    out: IO[str],
    options: ReadOptions,
    keep: Sequence[str] = (),
    separator: str = ",",
) -> list[str]:
    """Write a row for each row of the table at `path`, and return notes on what was read."""
    with open_source(path, options) as source:
        wanted = _wanted(model, source, options)
        names = dict(zip(wanted, model.columns, strict=False))
        formats = {name: model.formats[old] for name, old in names.items() if old in model.formats}
        inputs, matcher = Converter(source, options, wanted, formats), Matcher(formats)
        copies = Converter(
            source, options, dict.fromkeys(listed_names(keep, source.names), "verbatim")
        )
        for place, block in enumerate(_blocks(path, source, None not in wanted.values())):
            with read_errors(path):
                frame, kept = matcher.match(inputs.convert(block)), copies.convert(block)
            parts = [pd.DataFrame({"row": block.rows}), kept, _predictions(model, frame)]
            result = pd.concat(parts, axis=1)
            for column in np.flatnonzero(result.dtypes == "str"):
                texts = result.iloc[:, column].astype("category")
                result.isetitem(column, texts.map(_escaped, na_action="ignore"))
            header = place == 0 and [_escaped(name) for name in result.columns]
            result.to_csv(out, sep=separator, header=header, index=False, lineterminator="\n")
    return source.notes + inputs.notes() + matcher.notes()


def _wanted(model: SavedModel, source: Source, options: ReadOptions) -> dict[str, str | None]:
    if not model.columns:
        return columns_to_read(source, options)
    try:
        names = find_names(model.columns, source.names)
    except InputError as error:
        raise InputError(f"The table lacks a column that the model needs. {error}") from None
    return dict(zip(names, model.columns.values(), strict=True))


def _blocks(path: TablePath, source: Source, kinds_known: bool) -> Iterator[RowBlock]:
    with read_errors(path):
        blocks = filled_blocks(source)
        # Kinds that are inferred must be inferred once, from all rows.
        yield from blocks if kinds_known else [all_rows(blocks)]


def _predictions(model: SavedModel, frame: pd.DataFrame) -> pd.DataFrame:
    starts = range(0, len(frame), _ROWS_AT_ONCE)
    try:
        parts = [_predicted(model, frame[start : start + _ROWS_AT_ONCE]) for start in starts]
    except InputError:
        raise
    except Exception as error:  # The model is the user's, and may raise anything.
        raise InputError(
            f"The model cannot predict from this table: {first_line(str(error))} "
            "Give it a table like the one that it was fitted on."
        ) from error
    return pd.concat(parts, ignore_index=True)


def _predicted(model: SavedModel, frame: pd.DataFrame) -> pd.DataFrame:
    estimator, inputs = model.estimator, model.inputs(frame)
    values = np.asarray(estimator.predict(inputs))
    if values.ndim > 1:
        return pd.DataFrame(values).rename(columns=lambda place: f"prediction_{place + 1}")
    if not model.labels:
        return pd.DataFrame({"prediction": values})
    spellings = dict(zip(estimator.classes_, model.labels, strict=True))
    result = pd.DataFrame({"prediction": pd.Series(values).map(spellings)})
    if not hasattr(estimator, "predict_proba"):
        return result
    names = [f"probability_{label}" for label in model.labels]
    return result.join(pd.DataFrame(estimator.predict_proba(inputs), columns=names))


def _escaped(text: str) -> str:
    """Text that neither a spreadsheet nor a terminal will act on."""
    text = _CONTROL.sub("\ufffd", text)
    return f"'{text}" if _FORMULA.match(text) else text
