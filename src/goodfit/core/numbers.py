"""Numbers as people write them in tables and logs: 1234.5, 1.234,5, (12), $9 or 15 kg."""

import re
from math import nan
from typing import NamedTuple
from unicodedata import normalize

MARKS = {".": "point", ",": "comma"}

LOOKS_NUMERIC = re.compile(r"[-+−$€£(]*[.,]?\d[\d.,]*([eE][-+]?\d+)?[%)]?")
"""A loose match that tells data from a header. It takes 31.01.2024 too."""

CURRENCY = "[$€£¥₹]"
_LETTER = r"[^\0-@\[-`{-\x7f]"  # A to Z, or anything past ASCII, such as µ or °
_PARTS = re.compile(
    rf"([-+(]?) ?({CURRENCY}?) ?([-+(]?)"
    r"([.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?|(?i:inf|infinity))"
    rf"([-)]?) ?([$%]|{_LETTER}(?:{_LETTER}|/){{0,9}}[23]?|)(\)?)",
    re.ASCII,
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_TYPOGRAPHY = str.maketrans("’−–", "'--")
# Groups are of three digits, or of two before the last as in India.
_VALID = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other}' ]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})"
        rf"([{mark}]\d*)?([eE].*)?|[iI].*"
    )
    for mark, other in (".,", ",.")
}
PROOF_OF_MARK = {
    mark: rf"^\s*[-+−(]?{CURRENCY}?(\d+[{mark}](\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)"
    rf"|(0|\d{{4,}})[{mark}]\d+|\d{{1,3}}([{other} ]\d{{3}})+[{mark}]\d+"
    rf"|\d{{1,3}}([{other}]\d{{3}}){{2,}})\)?\s*({CURRENCY}|%)?\s*$"
    for mark, other in (".,", ",.")
}
"""Patterns, for `re` and Arrow alike, of cells that need a decimal mark: 1,5 but not 1,500."""


class Number(NamedTuple):
    """A text's value under each decimal mark, which is NaN where that mark does not fit."""

    point: float = nan
    comma: float = nan
    unit: str | None = None


def parse_number(text: str) -> Number:
    if not text.isascii():
        text = normalize("NFKC", text).translate(_TYPOGRAPHY)
    if not (match := _PARTS.fullmatch(text)):
        return Number()
    before, currency, sign, digits, after, unit, last = match.groups()
    factor = _SIGNS.get(before + sign + after + last, nan)
    bare = digits.replace("'", "").replace(" ", "")
    point, comma = bare.replace(",", ""), bare.replace(".", "").replace(",", ".")
    return Number(
        factor * float(point) if _VALID["."].fullmatch(digits) else nan,
        factor * float(comma) if _VALID[","].fullmatch(digits) else nan,
        currency + unit,
    )
