"""`goodfit predict`, and the options of every command that reads a table."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from goodfit.core.errors import InputError
from goodfit.core.files import atomic, check_outputs


def _reading(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Reading the table")


DecimalOption = Annotated[str | None, _reading(".|,", "The decimal mark, if 1.234 is ambiguous.")]
DatesOption = Annotated[str | None, _reading("dmy|mdy|ymd", "The order in dates like 01/02/2024.")]
EncodingOption = Annotated[str | None, _reading("NAME", "The text's encoding, such as cp1251.")]
SheetOption = Annotated[str | None, _reading("NAME", "A workbook's sheet, if not the largest.")]
MissingOption = Annotated[list[str] | None, _reading("TEXT", "Another text for a missing value.")]
TextOption = Annotated[list[str] | None, _reading("COL", "Read this column as categories.")]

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
) -> None:
    """Apply a saved model to a new table.

    Writes each row's number in TABLE, its prediction and, for classes, their probabilities.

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

    options = ReadOptions(
        decimal=decimal,
        dates=dates,
        encoding=encoding,
        sheet=sheet,
        missing=missing or (),
        text=text or (),
    )
    saved = load_model(model)
    # Standard output too gets all the rows or none.
    with tempfile.TemporaryDirectory() as scratch:
        final = out or Path(scratch, "predictions")
        with atomic(final) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            notes = write_predictions(saved, table, file, options, keep or (), separator)
        for note in notes:
            typer.echo(note, err=True)
        if not out:
            _print_file(final)


def _print_file(path: Path) -> None:
    try:
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # Typer ends quietly when the reader has had enough.
    except OSError as error:
        raise InputError(f"Cannot print the predictions: {error.strerror}. Try --out.") from None
