"""Formats with typed columns: Parquet, as a file or a folder, Feather and Stata."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from goodfit.core.errors import InputError, first_line
from goodfit.core.files import in_sequence
from goodfit.show.words import listing
from goodfit.tables.cells import RowBlock, Source, block_of
from goodfit.tables.limits import check_columns, check_size

BLOCK_CELLS = 1_000_000

Part = tuple[Any, dict[str, Any]]
"""A file, and the values that the names of its folders give (year=2024)."""


def open_parquet(file: IO[bytes]) -> Source:
    return _source(pq.read_schema(file), partial(_parquet_batches, [(file, {})]))


def open_parquet_folder(folder: Path) -> Source:
    files = [
        str(path)
        for path in sorted(folder.resolve().rglob("*"), key=in_sequence)
        if path.is_file()
        and path.suffix.lower() in ("", ".parquet", ".parq", ".pq")
        and not any(part[0] in "._" for part in path.relative_to(folder.resolve()).parts)
    ]
    if not files:
        raise InputError("It is a folder without Parquet files. Name the table's own file.")
    dataset = ds.dataset(files, partitioning="hive", partition_base_dir=str(folder.resolve()))
    parts = [
        (part.path, ds.get_partition_keys(part.partition_expression))
        for part in dataset.get_fragments()
    ]
    schemas = [dataset.schema, *map(pq.read_schema, files)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return _source(schema, partial(_parquet_batches, parts))


def open_feather(file: IO[bytes]) -> Source:
    reader = pa.ipc.open_file(file)
    return _source(reader.schema, lambda _: map(reader.get_batch, range(reader.num_record_batches)))


def open_stata(file: IO[bytes]) -> Source:
    check_size(file.seek(0, os.SEEK_END))
    file.seek(0)
    try:
        frame = pd.read_stata(file)
    except MemoryError:
        raise
    except Exception as error:  # pandas raises whatever a damaged file leads it to.
        raise InputError(
            f"It is damaged, or not a Stata file ({first_line(str(error))})."
        ) from None
    # Where only some values have labels, numbers and text are mixed.
    labelled = dict.fromkeys(frame.select_dtypes("category"), "str")
    table = pa.Table.from_pandas(frame.astype(labelled), preserve_index=False)
    return _source(table.schema, lambda _: table.to_batches())


def _source(schema: pa.Schema, batches: Callable[[list[pa.Field]], Iterable[Any]]) -> Source:
    check_columns(len(schema))
    nested = [f.name for f in schema if pa.types.is_nested(f.type) or "binary" in str(f.type)]
    notes = (
        [f"Left out {listing(map(repr, nested))}, of lists, records or bytes."] if nested else []
    )
    skipped = {"__index_level_0__", "__null_dask_index__", *nested}
    fields = [field for field in schema if field.name not in skipped]
    names = [field.name for field in fields]
    return Source(names, _blocks(batches(fields), names), notes)


def _blocks(batches: Iterable[pa.RecordBatch], names: list[str]) -> Iterator[RowBlock]:
    start = 1
    for batch in batches:
        yield block_of(batch.select(names).columns, start + np.arange(len(batch)))
        start += len(batch)


def _parquet_batches(parts: list[Part], fields: list[pa.Field]) -> Iterator[pa.RecordBatch]:
    size = int(np.clip(BLOCK_CELLS // max(len(fields), 1), 500, 100_000))
    for file, constants in parts:
        with pq.ParquetFile(file, pre_buffer=False, buffer_size=2**16) as reader:
            present = set(reader.schema_arrow.names)
            names = [field.name for field in fields if field.name in present]
            for batch in reader.iter_batches(size, columns=names, use_threads=False):
                columns = [
                    batch[field.name].cast(field.type, safe=False)
                    if field.name in present
                    else pa.repeat(pa.scalar(constants.get(field.name), field.type), len(batch))
                    for field in fields
                ]
                yield pa.record_batch(columns, [field.name for field in fields])
