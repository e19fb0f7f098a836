"""The `goodfit check` command."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from goodfit.cli import reading
from goodfit.cli.common import FailOnOption, JsonOption, ReportOption, alarms, check_paths, deliver
from goodfit.core.budget import Budget
from goodfit.core.errors import InputError
from goodfit.core.verdict import Verdict

INTERRUPTED = 130


def _option(panel: str, metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


def _model(metavar: str, help: str, *names: str) -> Any:
    return _option("The model", metavar, help, *names)


def _column(help: str, *names: str) -> Any:
    return _option("Columns", "COL", help, *names)


def _work(metavar: str, help: str) -> Any:
    return _option("The work", metavar, help)


def check(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="CSV, Parquet, Excel or JSON Lines; - for stdin.")
    ],
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")],
    model: Annotated[
        str | None,
        _model(
            "NAME",
            "ridge, lasso, logistic, polynomial, knn, tree, forest, boosting, lightgbm, xgboost, "
            "catboost, svm, mlp or net; or "
            "your own as FILE.py:NAME or FILE.skops. Without it, goodfit finds one.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None, _model("NAME=VALUE", "Change a parameter, such as depth=5.", "--set")
    ] = None,
    task: Annotated[str | None, _model("KIND", "regression or classification.")] = None,
    metric: Annotated[
        str | None, _model("NAME", "rmse, mae, auc, logloss, or any scikit-learn scorer.")
    ] = None,
    drop: Annotated[list[str] | None, _column("Leave this column out.")] = None,
    keep: Annotated[
        list[str] | None, _column("Trust it: it is no ID, leak, group or time.")
    ] = None,
    group: Annotated[str | None, _column("Keep rows that share its value on one side.")] = None,
    when: Annotated[str | None, _column("Train on earlier rows, score on later.", "--time")] = None,
    gap: Annotated[
        str | None, _option("Columns", "SPAN", "Time left out before the scored rows: 3, or 14D.")
    ] = None,
    weight: Annotated[str | None, _column("Weigh each row by it.")] = None,
    test: Annotated[str | None, _work("TABLE", "Rows to score once, at the end.")] = None,
    budget: Annotated[float | None, _work("SECONDS", "Finish in about this time.")] = None,
    jobs: Annotated[int, _work("N", "Workers; -1 is one for each core.")] = -1,
    seed: Annotated[int, _work("N", "Seeds the splits and the models.")] = 0,
    dask: Annotated[str | None, _work("ADDRESS", "Fit on this Dask cluster.")] = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.skops", help="Save the best model, fitted.")
    ] = None,
    fail_on: FailOnOption = "",
    decimal: reading.DecimalOption = None,
    dates: reading.DatesOption = None,
    encoding: reading.EncodingOption = None,
    sheet: reading.SheetOption = None,
    missing: reading.MissingOption = None,
    text: reading.TextOption = None,
    header: reading.HeaderOption = True,
) -> None:
    """Tell whether a model overfits or underfits a table, and what to do about it.

    \b
    Examples:
      goodfit check houses.csv --target price
      goodfit check houses.csv --target price --model tree --set depth=12
      goodfit check visits.xlsx --target relapse --group patient --report out.html
      goodfit check train.csv --target y --model my.py:model --fail-on overfit
    """
    started = time.time()
    if save and save.suffix.lower() != ".skops":
        raise InputError(f"Cannot save a model as {save.name}. End the name with .skops.")

    from goodfit.checks.run import KINDS as TRAPS
    from goodfit.cli.check_table import CheckArguments, check_table
    from goodfit.cli.own_model import file_of
    from goodfit.cli.task import scoring_for
    from goodfit.core.validate import as_seed
    from goodfit.diagnosis.findings import KINDS
    from goodfit.diagnosis.options import Options
    from goodfit.show.progress import progress_bar
    from goodfit.tables.options import ReadOptions

    wanted = alarms(fail_on, [*Verdict, *TRAPS, *KINDS])
    inputs = ["/dev/stdin" if table == "-" else table, test, file_of(model)]
    check_paths(
        report, [Path(each).expanduser() for each in inputs if each], [save] if save else []
    )
    arguments = CheckArguments(
        table=table,
        target=target,
        model=model,
        settings=settings or (),
        group=group,
        time=when,
        gap=gap,
        weight=weight,
        keep=keep or (),
        task=task,
        test=test,
        save=save,
        reading=ReadOptions(
            decimal, dates, encoding, sheet, missing or (), text or (), drop or (), header
        ),
    )
    with _chatter_to_stderr(), _cluster(dask), progress_bar() as progress:
        options = Options(
            as_seed(seed),
            scoring_for(metric),
            budget=Budget(budget, started),
            n_jobs=jobs,
            progress=progress,
        )
        result = check_table(arguments, options)
    if result.interrupted:
        deliver(result, as_json, report=None)
        raise typer.Exit(INTERRUPTED)
    deliver(result, as_json, report, failed=any(map(result.diagnosis.may_have, wanted)))


@contextmanager
def _chatter_to_stderr() -> Iterator[None]:
    """Keep standard output for the report, whatever a model or its workers print."""
    report_stream = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(report_stream, 1)
        os.close(report_stream)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask. Install it: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client, parallel_config(backend="dask"):
        yield
