"""`goodfit predict`."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from goodfit.cli.common import until_the_pipe_closes
from goodfit.cli.reading import (
    DatesOption,
    DecimalOption,
    EncodingOption,
    HeaderOption,
    MissingOption,
    SheetOption,
    TextOption,
)
from goodfit.core.errors import InputError
from goodfit.core.files import atomic, check_outputs

_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL.skops", help="A saved model.")],
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A file, or - for standard input.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .csv or .tsv file, not the screen.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Copy this column to the output.")
    ] = None,
    decimal: DecimalOption = None,
    dates: DatesOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    missing: MissingOption = None,
    text: TextOption = None,
    header: HeaderOption = True,
) -> None:
    """Apply a saved model to a new table.

    Writes each row's number in TABLE, its prediction and, for classes, their probabilities.

    \b
    Examples:
      goodfit check houses.csv --target price --save model.skops
      goodfit predict model.skops new_houses.csv
      goodfit predict model.skops new_houses.xlsx --keep id --out prices.csv
    """
    separator = _SEPARATORS.get(out.suffix.lower() if out else "")
    if separator is None:
        raise InputError(f"Cannot write {out} in that format. End its name in .csv or .tsv.")
    if out:
        check_outputs([out], [model, Path("/dev/stdin" if table == "-" else table).expanduser()])

    from goodfit.tables.options import ReadOptions
    from goodfit.tables.predictions import write_predictions
    from goodfit.tables.store import load_model

    options = ReadOptions(decimal, dates, encoding, sheet, missing or (), text or (), (), header)
    saved = load_model(model)
    # Standard output too gets all the rows or none.
    with tempfile.TemporaryDirectory() as scratch:
        final = out or Path(scratch, "predictions")
        with atomic(final) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            notes = write_predictions(saved, table, file, options, keep or (), separator)
        for note in notes:
            typer.echo(note, err=True)
        if not out:
            with final.open("rb") as rows, until_the_pipe_closes():
                shutil.copyfileobj(rows, sys.stdout.buffer)
