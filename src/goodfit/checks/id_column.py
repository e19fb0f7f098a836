"""Columns that name or number the rows, and so say nothing about a new row."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from goodfit.checks.contract import options
from goodfit.checks.copies import row_hashes
from goodfit.checks.likeness import shared
from goodfit.checks.names import names_a_code, names_a_subject, names_a_time
from goodfit.checks.table import Table, as_frame, target_of
from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding
from goodfit.show.words import listing


def id_columns(data: Data, keep: Collection[str] = ()) -> list[str]:
    """The columns of IDs, names and row numbers, apart from those in `keep`."""
    return find_ids(data, Table.of(data), keep)


def id_finding(columns: Sequence[str], left_out: bool, command: bool = True) -> Finding:
    names, one = listing(map(repr, columns)), len(columns) == 1
    it = "it" if one else "them"
    fact = f"{names} {'names or numbers' if one else 'name or number'} the rows"
    if left_out:
        message = f"{fact}, so the model was built without {it}."
        advice = f"To use {it} anyway: {options('keep', columns)}"
    else:
        message = f"{fact}. A model can memorise {it}, but learns nothing about new rows."
        advice = f"Leave {it} out: {options('drop', columns)}" if command else f"Drop {it} from X."
    return Finding("id_column", message, tuple(columns), advice=advice)


def find_ids(data: Data, table: Table, keep: Collection[str]) -> list[str]:
    varied = (table.levels > 0.3 * len(table.rows)) & (table.kinds != "date")
    found = [
        name
        for place in np.flatnonzero(varied).tolist()
        if (name := table.names[place]) not in keep and _is_id(data, table, place)
    ]
    return found if len(found) < len(table.names) else []


def _is_id(data: Data, table: Table, place: int) -> bool:
    name, text = table.names[place], table.kinds[place] == "text"
    named = names_a_code(name) or names_a_subject(name)
    if not (named or table.integral[place]) or (names_a_time(name) and not text):
        return False
    known = ~np.isnan(table.cells[:, place])
    values = table.cells[known, place]
    distinct = pd.unique(values)
    if text and _is_prose(as_frame(data.X).iloc[table.rows[:200], place]):
        return False
    if len(distinct) < 0.95 * len(values) and not _repeats_with_its_row(table, len(distinct)):
        # A code that is reused, but not by rows that have anything in common.
        reused = named and table.integral[place] and len(distinct) > 0.5 * len(values)
        return bool(reused and not shared(target_of(data)[known], values, np.random.default_rng(0)))
    if text or (named and table.integral[place]):
        return True
    return name.lower().startswith(("row", "unnamed")) if named else _counts_rows(distinct)


def _repeats_with_its_row(table: Table, distinct: int) -> bool:
    """Whether the column repeats only because whole rows were copied."""
    if distinct < len(table.cells) / 3.5:
        return False
    return len(pd.unique(row_hashes(table))) <= 1.01 * distinct


def _counts_rows(values: Array) -> bool:
    """Whole numbers that fill their range, or that climb down the table in small steps."""
    if len(values) >= 15 and np.ptp(values) < 1.05 * len(values):
        return True
    steps = np.diff(values)
    return bool(len(values) >= 100 and steps.min() > 0 and np.median(steps) <= 20)


def _is_prose(texts: pd.Series) -> bool:
    """Names are short and capitalised. Sentences are input for a model."""
    words = [str(text).split() for text in texts.dropna()]
    length = np.median([len(each) for each in words])
    lower = np.mean([word[0].islower() for each in words for word in each] or [0])
    return bool(length >= 8 or (length >= 3 and lower > 0.4))
