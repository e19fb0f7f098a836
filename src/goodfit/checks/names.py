"""What a column's name says of it. A name only ever lowers the evidence that its values need."""

import re

_CODE = r"id|uuid|guid|key|nr|nbr|no|num|number|code|seqn?|index|idx|row|serial|ref"
_SUBJECT = (
    r"subject|subj|patient|participant|person|individual|respondent|student|user|customer|client"
    r"|household|animal|speaker|player|device|session|account|group"
)
_MOMENT = r"date|datetime|timestamp"
_PERIOD = r"time|year|yr|quarter|month|week|day|hour|period|wave|step|epoch|t|ts"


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


def _has(name: str, pattern: str) -> bool:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return re.search(pattern, " ".join(words).lower()) is not None
