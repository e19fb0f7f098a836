"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Input that goodfit cannot use. The message names the cause and the cure.

    See Also
    --------
    ValueError : Its base class.

    Examples
    --------
    >>> isinstance(InputError("y is empty. Pass a target."), ValueError)
    True
    """


def unknown_name(what: str, name: str, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest ones suggested."""
    spellings = {str(each).casefold(): repr(str(each)) for each in known}
    if near := get_close_matches(name.casefold(), spellings):
        hint = f"Did you mean {' or '.join(spellings[each] for each in near)}?"
    else:
        shown = list(spellings.values())
        hint = f"Choose from {', '.join(shown[:20])}{', ...' if len(shown) > 20 else '.'}"
    return InputError(f"There is no {what} {name!r}. {hint}")


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Around work with a user's model, whose own methods may raise anything at any point."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The diagnosis could not go on: {first_line(described(error)).rstrip('.')}. Check "
            "that scikit-learn's cross_val_score can score this model on these rows."
        ) from error


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def first_line(message: str) -> str:
    return message.strip().partition("\n")[0]
