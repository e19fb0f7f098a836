"""The options of every command that reads a table."""

from typing import Annotated, Any

import typer


def _reading(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=help, show_default=False, rich_help_panel="Reading the table"
    )


DecimalOption = Annotated[str | None, _reading(".|,", "The decimal mark, if 1.234 is ambiguous.")]
DatesOption = Annotated[str | None, _reading("dmy|mdy|ymd", "The order in dates like 01/02/2024.")]
EncodingOption = Annotated[str | None, _reading("NAME", "The text's encoding, such as cp1251.")]
SheetOption = Annotated[str | None, _reading("NAME", "A workbook's sheet, if not the largest.")]
MissingOption = Annotated[list[str] | None, _reading("TEXT", "Another text for a missing value.")]
TextOption = Annotated[list[str] | None, _reading("COL", "Read this column as categories.")]
HeaderOption = Annotated[
    bool, _reading("", "Without a header, the columns are 'column 1' and so on.", " /--no-header")
]
