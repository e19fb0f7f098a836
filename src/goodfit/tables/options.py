"""Options for reading a file, and the matching of column names that users type."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from goodfit.core.errors import InputError, unknown_name


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_table`, which are also the commands' options."""

    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    missing: Sequence[str] = ()
    text: Sequence[str] = ()
    drop: Sequence[str] = ()
    header: bool = True

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise InputError(f"--dates must be dmy, mdy or ymd, not {self.dates!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Try a name such as utf-8 or cp1251."
            ) from None
        for name in ("missing", "text", "drop"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, [value])


def tidy(name: str) -> str:
    return normalize("NFC", name).replace("\xa0", " ").strip()


def find_names(typed: Iterable[str], names: Sequence[str], what: str = "column") -> list[str]:
    """The names that a user meant, whatever their case, spaces and underscores."""
    exact, meant = set(names), [tidy(name) for name in typed]
    if exact.issuperset(meant):
        return meant
    loose: dict[str, list[str]] = {}
    for name in names:
        loose.setdefault(_normalised(name), []).append(name)
    found = []
    for name in meant:
        matches = [name] if name in exact else loose.get(_normalised(name))
        if not matches:
            raise unknown_name(what, name, names)
        if len(matches) > 1:
            raise InputError(
                f"{name!r} could be the {what} {' or '.join(map(repr, matches))}. "
                "Spell one exactly."
            )
        found += matches
    return found


def listed_names(typed: Sequence[str], names: Sequence[str]) -> list[str]:
    """As `find_names`, where "a,b" stands for two columns unless one is called that."""
    known = set(map(_normalised, names)) if any("," in each for each in typed) else ()
    parts = ([each] if _normalised(each) in known else each.split(",") for each in typed)
    return find_names([name for each in parts for name in each], names)


def _normalised(name: str) -> str:
    return re.sub(r"[\s_]", "", tidy(name).casefold())
