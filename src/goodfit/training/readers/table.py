"""Tables with a header: CSV and its relatives, Markdown, and columns aligned with spaces."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

from goodfit.core.dialects import csv_rows, rank_separators
from goodfit.core.errors import InputError
from goodfit.core.numbers import PROOF_OF_MARK
from goodfit.training.history import Event, LogRows
from goodfit.training.names import counter_unit, metric
from goodfit.training.readers.cells import to_number, to_row

_ALIGNED = (r"\s{2,}", r"\s+")  # Two spaces come first, since a name may hold one.
_DIGIT = re.compile(r"\d")


def read_table(head: Sequence[str], lines: Iterable[str]) -> LogRows | None:
    separators = [mark for mark in rank_separators(head) if mark != " "]
    for place in range(len(head)):
        for separator in (*separators, *_ALIGNED):
            sample = _split(head[place : place + 4], separator)
            names = next(sample)
            if _is_header(names, first=place == 0 and len(separator) == 1) and any(
                _is_data(cells, names) for cells in sample
            ):
                comma = _has_decimal_comma(head[place:], separator)
                return _rows(_split(lines, separator), names, comma)
    return None


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    for line in lines:
        if len(separator) > 1:
            yield re.split(separator, line.strip())
        elif '"' in line and len(line) < csv.field_size_limit():
            # Line by line, so that one stray quote cannot swallow the rest of the log.
            yield next(csv_rows([line], separator))
        else:
            yield line.split(separator)


def _is_header(cells: Sequence[str], first: bool = False) -> bool:
    names = [cell.strip() for cell in cells if cell.strip()]
    if not names or any(to_number(name) is not None or len(name) > 200 for name in names):
        return False
    telling = (counter_unit(n) or metric(n).kind == "loss" or metric(n).split for n in names)
    return (first and len(names) > 1) or any(telling)


def _is_data(cells: Sequence[str], names: Sequence[str]) -> bool:
    numbers = sum({to_number(cell), to_number(cell, True)} != {None} for cell in cells)
    if len(names) == 1:
        return numbers == len(cells) == 1 and " " not in names[0].strip()
    # Printed lines, unlike rows, name their numbers: "epoch 3 loss: 0.41".
    labelled = any(counter_unit(cell) or cell.rstrip().endswith((":", "=")) for cell in cells)
    return numbers >= 2 and not labelled and not any(map(str.strip, cells[len(names) :]))


def _has_decimal_comma(lines: Sequence[str], separator: str) -> bool:
    """Whether 1,234 means a little over one, going by the numbers that leave no doubt."""
    cells = [cell for row in _split(lines, separator) for cell in row]
    points, commas = (sum(bool(re.match(PROOF_OF_MARK[mark], c)) for c in cells) for mark in ".,")
    return commas > points or (not points and separator != "," and "," in "".join(cells))


def _rows(table: Iterable[list[str]], header: list[str], decimal_comma: bool) -> LogRows:
    names: list[str] = []
    for cells in table:
        if len(cells) == len(names) and not decimal_comma:
            try:
                yield {n: float(cell) for n, cell in zip(names, cells, strict=True) if cell}
                continue
            except ValueError:
                pass
        if cells == header or (names and _is_new_header(cells, names)):
            names = _names(cells)
            yield Event.HEADER
        elif names and len(cells) > 1:
            yield from _untidy_row(names, cells, decimal_comma)


def _is_new_header(cells: Sequence[str], names: Sequence[str]) -> bool:
    return len({cell.strip() for cell in cells}.intersection(names) - {""}) > 1 and _is_header(
        cells
    )


def _names(cells: Sequence[str]) -> list[str]:
    names = [" ".join(cell.split()).lstrip("# ") for cell in cells]
    for name in set(names):
        if metric(name).known and names.count(name) > 1:
            raise InputError(f"Two columns are both called {name!r}. Rename one of them.")
    return names


def _untidy_row(names: Sequence[str], cells: Sequence[str], decimal_comma: bool) -> LogRows:
    record: dict[str, float | str] = {}
    if any(map(str.strip, cells[len(names) :])):  # no telling which cell belongs where
        yield Event.DAMAGED
        return
    for name, cell in zip(names, map(str.strip, cells), strict=False):
        if not cell:
            continue
        number = to_number(cell.partition("/")[0] if counter_unit(name) else cell, decimal_comma)
        if number is not None:
            record[name] = number
        elif counter_unit(name):
            return  # prose, a rule or a row of totals
        elif not _DIGIT.search(cell) or not (metric(name).known or metric(name).split):
            record[name] = cell
        elif metric(name).kind != "bookkeeping":
            yield Event.DAMAGED
    yield to_row(record)
