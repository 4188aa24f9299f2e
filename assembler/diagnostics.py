"""Errors in a source, gathered so that all are reported at once."""

from typing import NamedTuple

from isa.errors import Error
from isa.image import SourceLine

EXCERPT_WIDTH = 160


class SourceError(Error):
    """A fault in the line being read. `column` is an index into its text, from 0; None blames the statement."""

    def __init__(self, cause: str, column: int | None = None, hint: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.column = column
        self.hint = hint


class LimitError(SourceError):
    """Input past a limit: there is no point in reading on."""


class ExpandedLine(SourceLine):
    """A line of a macro's body, with its arguments in place."""

    caller: SourceLine


def expanded_line(line: SourceLine, text: str, caller: SourceLine) -> ExpandedLine:
    expanded = ExpandedLine(line.file, line.line, text)
    expanded.caller = caller
    return expanded


def _callers(line: SourceLine) -> list[str]:
    notes = []
    while isinstance(line, ExpandedLine):
        line = line.caller
        notes.append(f"{line.file}:{line.line}: note: expanded from here")
    return list(dict.fromkeys(notes))


class Diagnostic(NamedTuple):
    line: SourceLine
    column: int
    cause: str
    hint: str | None = None

    def __str__(self) -> str:
        start = 0 if self.column < EXCERPT_WIDTH else self.column - EXCERPT_WIDTH // 2
        excerpt = self.line.text[start : start + EXCERPT_WIDTH]
        indent = "".join(c if c == "\t" else " " for c in excerpt[: self.column - start])
        rows = [f"{self.line.file}:{self.line.line}:{self.column + 1}: error: {self.cause}", excerpt, f"{indent}^"]
        if self.hint:
            rows.append(f"hint: {self.hint}")
        return "\n".join(map(printable, rows + _callers(self.line)))


class AssemblyError(Error):
    """Every error of a program."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__("\n".join(map(str, diagnostics)))
        self.diagnostics = diagnostics


class Diagnostics:
    def __init__(self) -> None:
        self.found: list[Diagnostic] = []

    def add(self, line: SourceLine, error: SourceError, column: int | None = None) -> None:
        """Record `error`. If it has no column it gets `column`, or else that of the line's first word."""
        if error.column is not None:
            column = error.column
        elif column is None:
            column = len(line.text) - len(line.text.lstrip())
        self.found.append(Diagnostic(line, column, error.cause, error.hint))

    def check(self) -> None:
        """Raise what has been recorded, if anything has, in the order of the source."""
        if self.found:
            raise AssemblyError(sorted(dict.fromkeys(self.found), key=lambda d: (d.line.file, d.line.line, d.column)))


def printable(text: str) -> str:
    """`text` without what a terminal would take for a command."""
    if text.replace("\t", " ").isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else "?" for c in text)
