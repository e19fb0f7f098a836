"""Numbers and findings as people read them."""

import math
from collections.abc import Iterable
from typing import Any

from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.show.finding_titles import title_of
from goodfit.show.page import Notice, Tone

TONES: dict[Verdict, Tone] = {
    Verdict.OVERFIT: "bad",
    Verdict.UNDERFIT: "warning",
    Verdict.OUTCLASSED: "warning",
    Verdict.GOOD: "good",
    Verdict.INCONCLUSIVE: "neutral",
    Verdict.DIVERGED: "bad",
}


def number(value: float, digits: int = 3) -> str:
    """`value` to a few significant digits, written out unless it is extreme."""
    if not math.isfinite(value):
        return "n/a"
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    size = int(exponent)
    if not -10 < size < 15:
        return f"{mantissa}×10^{size}"
    return f"{round(value, digits - 1 - size):,.{max(digits - 1 - size, 0)}f}"


def change(share: float) -> str:
    """A relative change, such as "-41%", or a large rise as a factor, such as "×12"."""
    if not math.isfinite(share):
        return "n/a"
    if share >= 2:
        return f"×{number(1 + share, 2)}" if share < 1000 else "over ×1,000"
    return f"{round(100 * share):+d}%" if abs(share) >= 0.005 else "0%"


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 'es' if noun.endswith('s') else 's'}"


def listing(names: Iterable[object], most: int = 5) -> str:
    """Names as a phrase: "a, b and 3 more"."""
    shown = [str(name) for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def notice(finding: Finding) -> Notice:
    tone: Tone = "bad" if finding.serious else "neutral"
    return Notice(title_of(finding.kind), finding.message, finding.advice, tone, finding.kind)


def short(value: Any) -> str:
    """A parameter's value as a label."""
    return f"{value:g}" if isinstance(value, float) else str(value)
