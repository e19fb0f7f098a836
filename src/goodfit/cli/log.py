"""The `goodfit log` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from goodfit.cli.common import FailOnOption, JsonOption, ReportOption, alarms, check_paths, deliver
from goodfit.core.verdict import Verdict


def log(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Log files or folders of runs; - for stdin."),
    ],
    monitor: Annotated[
        str | None, typer.Option(metavar="NAME", help="The held-out column to judge.")
    ] = None,
    train: Annotated[
        str | None, typer.Option(metavar="NAME", help="The training column to set it against.")
    ] = None,
    mode: Annotated[
        Literal["min", "max"] | None, typer.Option(help="Where the held-out column is best.")
    ] = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    fail_on: FailOnOption = "",
) -> None:
    """Diagnose a training run from its log, or rank several runs.

    Reads CSV, JSON, JSON Lines, console output, notebooks, TensorBoard, MLflow and CatBoost.

    \b
    Examples:
      goodfit log training.csv
      goodfit log trainer_state.json --monitor eval_f1 --report run.html
      goodfit log lightning_logs/
      goodfit log train.log --json --fail-on overfit,diverged
    """
    from goodfit.training.comparison import Comparison
    from goodfit.training.diagnose import diagnose_log
    from goodfit.training.findings import KINDS

    wanted = alarms(fail_on, [*Verdict, *KINDS])
    check_paths(report, paths)
    result = diagnose_log(paths, monitor=monitor, train=train, mode=mode)
    runs = result.runs if isinstance(result, Comparison) else (result,)
    found = [Path(run.source) for run in runs]  # in a folder, or as runs inside a file
    check_paths(report, [*found, *(each.parent for each in found)])
    seen = {str(run.verdict) for run in runs}
    seen |= {finding.kind for each in (result, *runs) for finding in each.findings}
    deliver(result, as_json, report, failed=bool(wanted & seen))
