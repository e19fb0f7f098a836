"""The `goodfit` command. Each command imports its library on use, to keep start-up short."""

import os
from typing import Annotated

import typer

from goodfit.cli.audit import audit
from goodfit.cli.check import check
from goodfit.cli.demo import demo
from goodfit.cli.log import log
from goodfit.cli.predict import predict
from goodfit.core.errors import InputError

app = typer.Typer(
    help="Is my model overfitting or underfitting, and what should I do about it?",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(check)
app.command()(audit)
app.command()(predict)
app.command()(log)
app.command()(demo)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"goodfit {version('goodfit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Arrow's own allocator reserves a gigabyte of addresses, which counts against a memory cap.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        app()
    except InputError as error:
        from goodfit.show.terminal import print_error

        print_error(str(error))
        raise SystemExit(2) from None
