"""Removing comments and finding where statements end, without moving anything to another line or column."""

import re
from itertools import islice

from assembler.text.stray import expose_spaces

SEPARATOR = "\ud800"  # Stands for each ';' between statements. No source has one.

_TOKEN = re.compile(
    r"""
      "(?:[^"\\\n]++|\\.)*+"?   # Nothing starts inside a string
    | '(?:\\.|.)'?              # or a character.
    | //.*
    | /\*(?s:.*?)(?:\*/|\Z)
    | \n[ \t\f\r]*+\#.*
    | ;(?:[ \t]*+\#.*)?
    """,
    re.VERBOSE,
)


def strip_comments(text: str) -> list[str]:
    """The lines of `text`."""
    return without_comments(text).split("\n")


def without_comments(text: str) -> str:
    """A block comment that never ends leaves its '/*' behind."""
    return expose_spaces(_TOKEN.sub(_replacement, "\n" + text)[1:])


def has_more_separators(text: str, limit: int) -> bool:
    """Reads no further than it takes to tell."""
    separators = (token for token in _TOKEN.finditer("\n" + text) if token[0][0] == ";")
    return text.count(";") > limit and any(islice(separators, limit, None))


def _replacement(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] in "\"'":
        return token
    if not token.startswith("/*"):
        return {";": SEPARATOR, "\n": "\n", "/": ""}[token[0]]
    if not token.endswith("*/", 2):
        return SEPARATOR + "/*" + "\n" * token.count("\n")
    return "\n".join(" " * len(part) for part in token.split("\n"))
