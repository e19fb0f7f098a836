"""The advice of the data checks, as options of the command."""

import shlex
from collections.abc import Iterable
from dataclasses import replace

from goodfit.checks.contract import HARMLESS_IF
from goodfit.core.finding import Finding

_DECLARES = {"grouped_rows": "group", "time_order": "time"}


def options(name: str, values: Iterable[str]) -> list[str]:
    """The arguments that give an option once for each value."""
    pairs = (
        [f"--{name}={each}"] if each.startswith("-") else [f"--{name}", each] for each in values
    )
    return [argument for pair in pairs for argument in pair]


def flags(name: str, columns: Iterable[str]) -> str:
    """An option for each column, ready to paste into a shell: --drop a --drop 'b c'."""
    return shlex.join(options(name, columns))


def for_command(finding: Finding) -> Finding:
    columns, advice, code = finding.columns, finding.advice, ""
    it, keep = "it" if len(columns) == 1 else "them", flags("keep", columns)
    if finding.kind == "id_column":
        advice = f"To use {it} anyway: {keep}"
    elif finding.kind == "target_leak":
        code = flags("drop", columns)
        advice = (
            f"If you would not know {it} at the time of predicting, pass {code}; "
            f"if you would, pass {keep}"
        )
    elif finding.kind == "oversampled":
        advice = (
            "Check the table as it was before oversampling. To oversample inside each fold, give "
            "--model FILE.py:NAME an imblearn.pipeline.make_pipeline(SMOTE(), model)."
        )
    elif (what := _DECLARES.get(finding.kind)) and columns:
        option = flags(what, columns) if len(columns) == 1 else f"--{what} and a column of dates"
        advice = f"Declare it with {option}, or if {HARMLESS_IF[what]}, pass {keep}"
    elif what:
        advice = f"If you know the {what} of each row, declare it with --{what} COLUMN"
    return replace(finding, advice=advice, code=code)
