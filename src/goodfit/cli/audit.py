"""The `goodfit audit` command."""

from pathlib import Path
from typing import Annotated

import typer

from goodfit.cli import reading
from goodfit.cli.common import FailOnOption, JsonOption, ReportOption, alarms, check_paths, deliver
from goodfit.core.verdict import Verdict


def audit(
    predictions: Annotated[
        str,
        typer.Argument(
            metavar="PREDICTIONS", help="A table of them, as `check` reads; - for stdin."
        ),
    ],
    target: Annotated[str, typer.Option(metavar="COL", help="The true values.")],
    prediction: Annotated[
        list[str],
        typer.Option(metavar="COL[,COL...]", help="The predictions, or each class's probability."),
    ],
    split: Annotated[
        str,
        typer.Option(metavar="COL", help="Says of each row: train, or valid, test or the like."),
    ],
    task: Annotated[
        str | None, typer.Option(metavar="KIND", help="regression or classification.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="rmse, mae, auc, logloss, or any scikit-learn scorer."),
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Leave this column out.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Trust it: it is no ID or leak.")
    ] = None,
    jobs: Annotated[int, typer.Option(metavar="N", help="Workers; -1 is one for each core.")] = -1,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the rivals and the folds.")] = 0,
    as_json: JsonOption = False,
    report: ReportOption = None,
    fail_on: FailOnOption = "",
    decimal: reading.DecimalOption = None,
    dates: reading.DatesOption = None,
    encoding: reading.EncodingOption = None,
    sheet: reading.SheetOption = None,
    missing: reading.MissingOption = None,
    text: reading.TextOption = None,
    header: reading.HeaderOption = True,
) -> None:
    """Tell whether a model overfits or underfits, from a table of its predictions.

    The table's other columns serve as the model's inputs.

    \b
    Examples:
      goodfit audit scores.csv --target price --prediction predicted --split part
      goodfit audit scores.csv --target pet --prediction p_cat,p_dog,p_fish --split part
    """
    from goodfit.checks.run import KINDS as TRAPS
    from goodfit.cli.audit_table import audit_table
    from goodfit.cli.task import scoring_for
    from goodfit.core.validate import as_seed
    from goodfit.diagnosis.findings import KINDS
    from goodfit.diagnosis.options import Options
    from goodfit.tables.options import ReadOptions

    wanted = alarms(fail_on, [*Verdict, *TRAPS, *KINDS])
    check_paths(report, [Path("/dev/stdin" if predictions == "-" else predictions).expanduser()])
    how = ReadOptions(
        decimal, dates, encoding, sheet, missing or (), text or (), drop or (), header
    )
    options = Options(as_seed(seed), scoring_for(metric), n_jobs=jobs, keep=keep or ())
    result = audit_table(predictions, how, target, prediction, split, task, options)
    deliver(result, as_json, report, failed=any(map(result.diagnosis.may_have, wanted)))
