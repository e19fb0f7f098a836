"""A Parquet file, or a folder of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from goodfit.core.errors import InputError
from goodfit.core.files import in_sequence
from goodfit.show.words import listing
from goodfit.tables.cells import RowBlock, Source, block_of
from goodfit.tables.limits import check_columns

BLOCK_CELLS = 1_000_000

Part = tuple[Any, dict[str, Any]]
"""A file, and the values that the names of its folders give (year=2024)."""


def open_parquet(file: IO[bytes]) -> Source:
    return _source([(file, {})], pq.read_schema(file))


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
    return _source(parts, pa.unify_schemas(schemas, promote_options="permissive"))


def _source(parts: list[Part], schema: pa.Schema) -> Source:
    check_columns(len(schema))
    nested = [f.name for f in schema if pa.types.is_nested(f.type) or "binary" in str(f.type)]
    notes = (
        [f"Left out {listing(map(repr, nested))}, of lists, records or bytes."] if nested else []
    )
    skipped = {"__index_level_0__", "__null_dask_index__", *nested}
    fields = [field for field in schema if field.name not in skipped]
    return Source([field.name for field in fields], _blocks(parts, fields), notes)


def _blocks(parts: list[Part], fields: list[pa.Field]) -> Iterator[RowBlock]:
    start, size = 1, int(np.clip(BLOCK_CELLS // max(len(fields), 1), 500, 100_000))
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
                yield block_of(columns, start + np.arange(len(batch)))
                start += len(batch)
