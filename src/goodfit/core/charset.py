"""Bytes as text."""

from charset_normalizer import CharsetMatch, from_bytes


def decoded(data: bytes, encodings: list[str]) -> CharsetMatch | None:
    """`data` in the likeliest of `encodings`, if it is valid in any.

    The library looks for prose, and would hold symbols and colour codes against the right answer.
    So no disorder rules one out, and letters in valid UTF-8, which chance seldom gives, settle it.
    """
    found = from_bytes(
        data, threshold=float("inf"), cp_isolation=encodings, preemptive_behaviour=False
    )
    return max(
        found, key=lambda each: each.encoding == "utf_8" and not data.isascii(), default=None
    )
