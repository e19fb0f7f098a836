"""Numbers as people write them: 1234.5, 1.234,5, (12), $9 or 15 kg."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

OTHER_MARK = {".": ",", ",": "."}

_CURRENCY = "[$€£¥₹]"
_LETTER = r"[A-Za-z\x{80}-\x{FFFF}]"
_PARTS = (
    rf"^(?P<before>[-+(]?) ?(?P<currency>{_CURRENCY}?) ?(?P<sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?|(?i:inf|infinity))"
    rf"(?P<after>[-)]?) ?(?P<unit>[$%]|{_LETTER}(?:{_LETTER}|/){{0,9}}[23]?|)(?P<last>\)?)$"
)


@dataclass(frozen=True)
class Numbers:
    """Texts read as numbers, under either decimal mark. NaN stands for one that is none."""

    by_mark: dict[str, NDArray[np.float64]]
    unit: str


def plain_numbers(texts: pa.Array, mark: str | None) -> pa.Array | None:
    """The quick way, for a column of bare numbers with this decimal mark or with none."""
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None
    if mark == ",":
        texts = pc.replace_substring(texts, ",", ".")
    try:
        # A cast goes on to the end after it fails, so a few cells are tried first.
        if len(texts) > 1000:
            texts[:100].cast(pa.float64())
        return texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def read_numbers(texts: pa.Array) -> Numbers:
    """Read tidy texts. Only the commonest unit counts, since 5 kg is not 5 lb."""
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "’", "'")
    texts = pc.replace_substring_regex(texts, "[−–]", "-")
    match = pc.extract_regex(texts, _PARTS)

    def part(*names: str) -> pa.Array:
        pieces = (pc.struct_field(match, name) for name in names)
        return pc.binary_join_element_wise(*pieces, "")

    marks = part("before", "sign", "after", "last")
    sign = np.select([_among(marks, ["", "+"]), _among(marks, ["-", "()"])], [1, -1], np.nan)
    units = part("currency", "unit")
    counts = units.drop_null().value_counts()
    unit = counts[int(np.argmax(counts.field("counts")))]["values"].as_py() if len(counts) else ""
    sign[~_among(units, ["", unit])] = np.nan
    digits = part("digits")
    return Numbers({mark: sign * _value(digits, mark) for mark in OTHER_MARK}, unit)


def proven_marks(texts: pa.Array) -> set[str]:
    """The decimal marks that some of the texts cannot do without: 1,5 proves one, 1,500 none."""
    proven = set()
    for mark, other in OTHER_MARK.items():
        point, group = f"[{mark}]", f"[{other}]"
        proof = (
            rf"\d+{point}(\d\d?|\d{{4,}})|(0|\d{{4,}}){point}\d+"
            rf"|\d{{1,3}}({group}\d{{3}})+({point}\d+|{group}\d{{3}})"
        )
        pattern = rf"^\s*[-−(]?{_CURRENCY}?({proof})\)?\s*({_CURRENCY}|%)?\s*$"
        if pc.any(pc.match_substring_regex(texts, pattern)).as_py():
            proven.add(mark)
    return proven


def _value(digits: pa.Array, mark: str) -> NDArray[np.float64]:
    other = OTHER_MARK[mark]
    group = f"[{other}' ]"
    # Groups are of three digits, or of two before the last as in India.
    whole = rf"\d*|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?([{other}]\d\d)+{group}\d{{3}}"
    valid = pc.match_substring_regex(digits, rf"(?i)^(({whole})([{mark}]\d*)?(e.*)?|inf.*)$")
    bare = pc.replace_substring_regex(pc.if_else(valid, digits, None), group, "")
    bare = pc.replace_substring(bare, mark, ".")
    return bare.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _among(texts: pa.Array, choices: Sequence[str]) -> NDArray[np.bool_]:
    return pc.is_in(texts, pa.array(choices)).to_numpy(zero_copy_only=False)
