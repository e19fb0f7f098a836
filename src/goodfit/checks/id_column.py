"""Columns that name or number the rows, and so say nothing about a new row."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

import numpy as np
import pandas as pd

from goodfit.checks.clusters import SUBJECT_ROWS
from goodfit.checks.copies import row_hashes
from goodfit.checks.likeness import shared
from goodfit.checks.names import names_a_code, names_a_subject, names_a_time, names_an_index
from goodfit.checks.table import NumericTable, as_frame, target_of
from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding
from goodfit.show.words import listing


def id_columns(data: Data, keep: Collection[str] = ()) -> list[str]:
    """The columns of IDs, names and row numbers, apart from those in `keep`."""
    return find_ids(data, NumericTable.of(data), keep)


def id_finding(columns: Sequence[str], left_out: bool) -> Finding:
    names, one = listing(map(repr, columns)), len(columns) == 1
    it = "it" if one else "them"
    message = f"{names} {'names or numbers' if one else 'name or number'} the rows"
    if left_out:
        message += f", so the model was built without {it}."
    else:
        message += f". A model can memorise {it}, but learns nothing about new rows."
    return Finding("id_column", message, tuple(columns), advice=f"Drop {it} from X.")


def find_ids(data: Data, table: NumericTable, keep: Collection[str]) -> list[str]:
    varied = (table.levels > 0.3 * len(table.rows)) & (table.kinds != "date")
    distinct_rows = cache(lambda: len(pd.unique(row_hashes(table))))
    found = [
        name
        for place in np.flatnonzero(varied).tolist()
        if (name := table.names[place]) not in keep and _is_id(data, table, place, distinct_rows)
    ]
    return found if len(found) < len(table.names) else []


def _is_id(data: Data, table: NumericTable, place: int, distinct_rows: Callable[[], int]) -> bool:
    name, text = table.names[place], table.kinds[place] == "text"
    if not (table.integral[place] or names_an_index(name)):
        return False
    known = ~np.isnan(table.cells[:, place])
    values = table.cells[known, place]
    distinct = pd.unique(values)
    named = names_a_code(name) or names_a_subject(name)
    if text and _is_prose(as_frame(data.X).iloc[table.rows[:200], place]):
        return False
    if not text and (not (named or _counts_rows(distinct)) or names_a_time(name)):
        return False
    if len(distinct) >= (0.9 if named else 0.95) * len(values):
        return True
    label = named or text or not len(values) % len(distinct)
    few = len(values) < SUBJECT_ROWS * len(distinct)
    if label and few and distinct_rows() <= 1.01 * len(distinct):
        return True  # it repeats only where the whole row was copied
    # A code that is reused, but not by rows that have anything in common, marks no subjects.
    reused = named and len(distinct) > 0.5 * len(values)
    return reused and not shared(target_of(data)[known], values, np.random.default_rng(0))


def _counts_rows(values: Array) -> bool:
    """Whole numbers that fill their range, or that climb down the table in small steps."""
    if len(values) >= (15 if values.min() in (0, 1) else 100) and np.ptp(values) < 1.05 * len(
        values
    ):
        return True
    steps = np.diff(values)
    return bool(len(values) >= 100 and steps.min() > 0 and np.median(steps) <= 20)


def _is_prose(texts: pd.Series) -> bool:
    """Names are short and capitalised. Sentences are input for a model."""
    words = [str(text).split() for text in texts.dropna()]
    length = np.median([len(each) for each in words])
    lower = np.mean([word[0].islower() for each in words for word in each] or [False])
    return bool(length >= 8 or (length >= 3 and lower > 0.4))
