"""JSON Lines, one array of objects, or one object as pandas writes a frame."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from goodfit.core.errors import InputError
from goodfit.tables.cells import Source, block_of, column_of, excerpt
from goodfit.tables.limits import CELL_BYTES, check_columns, check_size


def open_records(chunks: Iterable[str]) -> Source:
    columns: dict[str, list[Any]] = {}
    rows: list[int] = []
    for number, record in _records(chunks):
        if not isinstance(record, dict):
            raise InputError(f"Row {number:,} is not a JSON object. Give each row its own {{...}}.")
        for name, value in _flat(record).items():
            if name not in columns:
                check_columns(len(columns) + 1)
                check_size(CELL_BYTES * len(columns) * len(rows))
            column = columns.setdefault(name, [])
            column += [None] * (len(rows) - len(column)) + [value]
        rows.append(number)
        if not len(rows) % 1000:
            check_size(CELL_BYTES * len(columns) * len(rows))
    cells = [column_of(column + [None] * (len(rows) - len(column))) for column in columns.values()]
    return Source(list(columns), iter([block_of(cells, rows)] if cells else []))


def _records(chunks: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each record with its line, or with its place in an array."""
    held, size = [], 0
    for chunk in chunks:
        held.append(chunk)
        check_size(size := size + 2 * len(chunk))
    first, _, rest = held[0].strip().partition("\n")
    if first.startswith("[") or not (first.rstrip().endswith("}") and (rest or held[1:])):
        document = _decoded("".join(held), 1)
        yield from enumerate(document if isinstance(document, list) else _unfolded(document), 1)
        return
    lines = (line for chunk in held for line in chunk.split("\n")[:-1])
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, _decoded(line, number)


def _unfolded(document: dict[str, Any]) -> Iterable[Any]:
    """The records in an object that holds a whole table, or else the object as one record."""
    match document:
        case {"columns": list(names), "data": list(rows)}:
            return (_record(names, row) for row in rows)
        case {"schema": dict(), "data": list(records)}:
            return records
    parts = list(document.values())
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return (_record(list(document), list(row)) for row in zip(*parts, strict=True))
    if not parts or not all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        return [document]
    numbered = all(map(str.isdigit, parts[0]))
    if not numbered and all(map(str.isdigit, document)):  # keyed by row, then by column
        return parts
    return (
        ({} if numbered else {"": row}) | {name: part[row] for name, part in document.items()}
        for row in parts[0]
    )


def _record(names: list[Any], row: Any) -> Any:
    fits = isinstance(row, list) and len(row) == len(names)
    return dict(zip(map(str, names), row, strict=True)) if fits else row


def _decoded(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        near = excerpt(text[max(error.pos - 20, 0) :])
        raise InputError(
            f"Line {line + error.lineno - 1:,} is not valid JSON near {near}: {error.msg}. "
            "If the file is cut off, export it again; otherwise give each line one object."
        ) from None


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects become columns such as "address.city", and lists become text."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = json.dumps(value) if isinstance(value, list | bool) else value
    return flat
