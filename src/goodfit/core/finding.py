"""Something that a report noticed beside its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    """Something that a report noticed beside its verdict.

    Parameters
    ----------
    kind : str
        A stable code, such as "target_leak".
    message : str
        What was noticed, and the evidence.
    columns : tuple of str
        The columns that it concerns.
    rows : tuple of int
        The rows that it concerns: positions in `X`, or a file's row numbers.
    advice : str
        What to type or do next.
    serious : bool
        Whether it leads the report.
    figures : mapping of str to float
        The numbers in the message.
    code : str
        What to type to follow the advice, if anything.

    See Also
    --------
    Diagnosis : Lists its findings, the serious ones first.

    Examples
    --------
    >>> Finding("id_column", "'id' numbers the rows.", ("id",)).serious
    False
    """

    kind: str
    message: str
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    advice: str = ""
    serious: bool = False
    figures: Mapping[str, float] = field(default_factory=dict)
    code: str = ""
