"""A file as logical lines: continued lines are joined, and comments are white space."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from assembler.gnu.cpp.tokens import QUOTED, Token, tokenize
from assembler.text.diagnostics import SourceError
from common.image import SourceLine

_CONTINUED = re.compile(r"\\[ \t\f\v]*+$")
_NEEDS_CLEANING = re.compile(r"/[/*]|[\\\f\v\r]")
_QUOTED_OR_BLANK = re.compile(rf"({QUOTED})|//.*|/\*.*?\*/|(/\*).*|[\f\v\r]++")


class _Line(NamedTuple):
    number: int
    code: str
    breaks: Sequence[int] = ()  # The offsets in `code` where later rows start.


class File:
    def __init__(self, path: str, text: str, next_folder: int | None = None, is_new: bool = True) -> None:
        self.path = path
        self.next_folder = next_folder  # Where #include_next starts among the -I folders.
        self.is_new = is_new  # Whether this is the first time that it is read.
        self.name = path  # #line changes this and `shift`, which only __FILE__ and __LINE__ show.
        self.shift = 0
        self.rows = text.split("\n")
        self.rows_read = 0
        self._latest = _Line(1, "")
        self._ahead: _Line | None = None
        self._lines = self._logical_lines()

    @property
    def line(self) -> SourceLine:
        """Where the latest logical line starts."""
        return SourceLine(self.path, self._latest.number, self.rows[self._latest.number - 1])

    def read(self) -> str:
        """The next line that is not blank, or nothing at the end."""
        line, self._ahead = self._ahead or next(self._lines, None), None
        self._latest = line or self._latest
        return line.code if line else ""

    def tokens(self) -> list[Token]:
        """Those of the latest line."""
        return tokenize(self._latest.code, self._latest.number, self._latest.breaks)

    def opens_parenthesis_next(self) -> bool:
        self._ahead = self._ahead or next(self._lines, None)
        return self._ahead is not None and self._ahead.code.lstrip(" \t").startswith("(")

    def _logical_lines(self) -> Iterator[_Line]:
        for index, code in compress(enumerate(self.rows), self.rows):
            if index < self.rows_read:
                continue
            line = _Line(index + 1, code)
            if _NEEDS_CLEANING.search(code):
                self._latest, self.rows_read = line, index
                line = _Line(index + 1, *self._without_comments())
            else:
                self.rows_read = index + 1
            if line.code.strip(" \t"):
                yield line

    def _without_comments(self) -> tuple[str, list[int]]:
        pieces: list[str] = []
        breaks: list[int] = []
        size, in_comment = 0, False
        while not pieces or in_comment:
            if in_comment:
                breaks += [size] * self._skip_rows_without_star()
            if self.rows_read == len(self.rows):
                raise SourceError("the comment has no closing '*/'")
            text, joints = self._joined_rows()
            if not in_comment:
                code, in_comment = _blank_comments(text)
            elif (end := text.find("*/")) >= 0:
                code, in_comment = _blank_comments(" " * (end + 2) + text[end + 2 :])
            else:
                code = ""
            code = code.rstrip(" ") + " " if code and in_comment else code
            breaks += [size + min(joint, len(code)) for joint in joints] + [size + len(code)]
            pieces.append(code)
            size += len(code)
        return "".join(pieces).rstrip(" "), breaks

    def _skip_rows_without_star(self) -> int:
        """They cannot end a comment. Returns their number."""
        rows, start = self.rows, self.rows_read
        self.rows_read = next((index for index in range(start, len(rows)) if "*" in rows[index]), len(rows))
        return self.rows_read - start

    def _joined_rows(self) -> tuple[str, list[int]]:
        """The next row with those that continue it, and the offsets where they meet."""
        parts: list[str] = []
        breaks: list[int] = []
        size = 0
        while True:
            row = self.rows[self.rows_read]
            self.rows_read += 1
            continued = "\\" in row and _CONTINUED.search(row)
            parts.append(row[: continued.start()] if continued else row)
            if not continued or self.rows_read == len(self.rows):
                return "".join(parts), breaks
            size += continued.start()
            breaks.append(size)


def _blank_comments(text: str) -> tuple[str, bool]:
    """Spaces for the comments, and whether the last is still open."""
    is_open = False

    def blank(found: re.Match[str]) -> str:
        nonlocal is_open
        is_open = bool(found[2])
        return found[1] or " " * len(found[0])

    return _QUOTED_OR_BLANK.sub(blank, text), is_open
