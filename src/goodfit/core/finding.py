"""Something that a report noticed beside its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    """`kind` is a stable code, such as "target_leak"; a `serious` finding leads the report."""

    kind: str
    message: str
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    advice: str = ""  # what to type or do next
    serious: bool = False
    figures: Mapping[str, float] = field(default_factory=dict)  # the numbers in the message
