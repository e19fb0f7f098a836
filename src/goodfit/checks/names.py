"""What a column's name says of it. A name only ever lowers the evidence that its values need."""

import re

_CODE = r"id|uuid|guid|key|nr|nbr|no|num|number|code|seqn?|index|idx|row|serial|ref"
_SUBJECT = (
    r"subject|subj|patient|participant|person|individual|respondent|student|user|customer|client"
    r"|household|animal|speaker|player|device|session|account|group"
)
_MOMENT = r"date|datetime|timestamp"
_PERIOD = r"time|year|yr|quarter|month|week|day|hour|period|wave|step|epoch|t|ts"
_UNITS = {unit: unit for unit in ("year", "quarter", "month", "week", "day", "hour")} | {
    "yr": "year",
    "qtr": "quarter",
    "mo": "month",
    "mnth": "month",
    "wk": "week",
    "hr": "hour",
}


def names_an_index(name: str) -> bool:
    """What pandas and R call the row labels when they save a table."""
    return name.lower().startswith(("unnamed", "rowname"))


def names_an_id(name: str) -> bool:
    """Such as "id", "OrderNo", "caseid" or "patient"."""
    run_together = rf"\b(\w|case|row|record|{_SUBJECT})id$"
    code = _has(name, rf"\b({_CODE})$|^id\b|^order$|{run_together}")
    return code or names_an_index(name) or names_a_subject(name)


def names_a_subject(name: str) -> bool:
    return _has(name, rf"^({_SUBJECT})$|\b({_SUBJECT}) ?(id|key|nr|nbr|no|number|code|name)$")


def names_a_moment(name: str) -> bool:
    return _has(name, rf"\b({_MOMENT})\b")


def names_a_time(name: str) -> bool:
    """A moment, or a period that may as well be a length of time or an age."""
    return _has(name, rf"\b({_MOMENT}|{_PERIOD})\b")


def names_a_birth(name: str) -> bool:
    return _has(name, r"birth|\b(dob|born)\b")


def date_part(name: str) -> tuple[str, str]:
    """The unit that a name holds, and its other words: ("month", "sold") for "MoSold"."""
    words = _words(name)
    unit = next((word for word in words if word in _UNITS), "")
    return _UNITS.get(unit, ""), " ".join(word for word in words if word != unit)


def _has(name: str, pattern: str) -> bool:
    return re.search(pattern, " ".join(_words(name))) is not None


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
