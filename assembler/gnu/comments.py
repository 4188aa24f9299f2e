"""Removing comments and finding where statements end, without moving anything to another line or column."""

import re

SEPARATOR = "\0"  # Stands for each ';' between statements. No source has one.

_TOKEN = re.compile(
    r"""
      "(?:[^"\\\n]|\\.)*+"      # Nothing starts inside a string
    | '(?:\\.|.)'?              # or a character.
    | //.*
    | /\*(?s:.*?)(?:\*/|\Z)
    | \n[ \t]*+\#.*
    | ;(?:[ \t]*+\#.*)?
    """,
    re.VERBOSE,
)


def strip_comments(text: str) -> list[str]:
    """The lines of `text`."""
    return without_comments(text).split("\n")


def without_comments(text: str) -> str:
    """A block comment that never ends leaves its '/*' behind."""
    return _TOKEN.sub(_replacement, "\n" + text)[1:]


def _replacement(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] in "\"'":
        return token
    if not token.startswith("/*"):
        return {";": SEPARATOR, "\n": "\n", "/": ""}[token[0]]
    if not token.endswith("*/", 2):
        return SEPARATOR + "/*" + "\n" * token.count("\n")
    return "\n".join(" " * len(part) for part in token.split("\n"))
