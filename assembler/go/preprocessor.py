"""Comments, includes and conditions. Go's assembler has a preprocessor of its own, which is not C's."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from assembler.go.macros import QUOTED, Macro, Macros, has_directive
from assembler.limits import NESTING_LIMIT, STATEMENT_LIMIT
from assembler.text.budget import Budget
from assembler.text.diagnostics import Diagnostics, LimitError, SourceError, with_text
from assembler.text.files import check_line_length, count_filled_lines, lines_of
from assembler.text.includes import include_text, search_path
from assembler.text.scanner import Scanner
from assembler.text.stray import expose_spaces
from common.image import SourceLine

NAME = re.compile(r"(?:[^\W\d]|[·∕])[\w·∕]*")  # noqa: RUF001 (Go's stand-ins for . and / in a symbol)

_COMMENT = re.compile(rf"{QUOTED}|/(/[^\n]*|\*.*?\*/)|/(\*.*)", re.DOTALL)
_IN_COMMENT = "\v"  # White space that marks a line break inside a comment, which does not end a #define.
_DEFINE = re.compile(r"\s*#\s*define\b")
_PLACE = re.compile(r'[0-9]+\s*"[^"]*"')
_STATEMENT_STEPS = 4
_BUILT_IN_HEADERS = str(Path(__file__).parent)
_PREDEFINED = {"GOOS_linux": "1", "GOARCH_arm64": "1"}  # As by `go build`.
_TOO_LONG = "the source has more than the limit of 2 million statements or labels"


class LogicalLine(NamedTuple):
    """`code` has no comments or macros left. Its columns are those of `source.text`."""

    source: SourceLine
    code: str


class _Conditional(NamedTuple):
    source: SourceLine
    holds: bool
    enclosing_holds: bool


def blank_comments(text: str) -> str:
    """`text` with spaces for its comments, so that lines and columns stay put."""
    return _COMMENT.sub(lambda found: _blank(found[0]) if found[1] else found[0], text)


def _blank(comment: str) -> str:
    return f"{_IN_COMMENT}\n".join(" " * len(line) for line in comment.split("\n"))


def _is_too_long(text: str) -> bool:
    """Judged before any line is read, so skipped lines count too."""
    if max(sum(map(text.count, "\n;")), text.count(":")) <= STATEMENT_LIMIT:
        return False
    code = _COMMENT.sub(lambda found: "" if found[1] else '""', text)
    return max(count_filled_lines(code) + code.count(";"), code.count(":")) > STATEMENT_LIMIT


def _logical_lines(text: str, filename: str) -> Iterator[LogicalLine]:
    """The lines that are not empty. A #define takes in its continuation lines, with their line breaks."""
    rows = enumerate(zip(lines_of(text), lines_of(expose_spaces(blank_comments(text))), strict=True), 1)
    for number, (original, code) in rows:
        if not code:
            continue
        pieces, is_define = [], _DEFINE.match(code)
        while is_define and (code.endswith(_IN_COMMENT) or code.rstrip().endswith("\\")):
            pieces.append(code.rstrip()[:-1].rstrip() + "\n" if code.rstrip().endswith("\\") else code)
            _, (_, code) = next(rows, (0, ("", "")))
        if whole := ("".join(pieces) + code).rstrip():
            yield LogicalLine(SourceLine(filename, number, original.rstrip()), whole)


class Preprocessor:
    def __init__(self, diagnostics: Diagnostics, include_dirs: Sequence[str | Path], defines: Mapping[str, str]):
        self.diagnostics = diagnostics
        self.include_dirs = list(map(str, include_dirs))
        self.budget = Budget()
        self.macros = Macros({**_PREDEFINED, **defines}, self.budget)
        self.conditions: list[_Conditional] = []
        self.depth = 0
        self.statements = 0
        self.conditionals: dict[str, Callable[[Scanner, SourceLine], None]] = {
            "ifdef": lambda scanner, source: self._open(source, _name(scanner) in self.macros.defined),
            "ifndef": lambda scanner, source: self._open(source, _name(scanner) not in self.macros.defined),
            "else": lambda *_: self._else(),
            "endif": lambda *_: self._endif(),
        }
        self.directives: dict[str, Callable[[Scanner, SourceLine], Iterator[LogicalLine] | None]] = {
            "include": self._include,
            "define": self._define,
            "undef": lambda scanner, _: self.macros.undefine(_name(scanner)),
            "line": self._place,
        }

    @property
    def active(self) -> bool:
        return not self.conditions or (self.conditions[-1].holds and self.conditions[-1].enclosing_holds)

    def lines(self, text: str, filename: str, is_new: bool = True) -> Iterator[LogicalLine]:
        if _is_too_long(text):
            self.diagnostics.add(SourceLine(filename, 1, ""), LimitError(_TOO_LONG))
        for source, code in _logical_lines(text, filename):
            try:
                check_line_length(code)
                if is_new:
                    self.budget.earn()
                yield from self._line(source, code)
            except SourceError as error:
                self.diagnostics.add(source, error)
        for condition in () if self.depth else self.conditions:
            self.diagnostics.add(condition.source, SourceError("this condition has no #endif"))

    def _line(self, source: SourceLine, code: str, depth: int = 0) -> Iterator[LogicalLine]:
        """`depth` counts the macros with directives that it comes from."""
        if depth > NESTING_LIMIT:
            raise LimitError(f"macros nest deeper than the limit of {NESTING_LIMIT}")
        if "/*" in code and (unclosed := next((found for found in _COMMENT.finditer(code) if found[2]), None)):
            raise SourceError("the comment has no closing */", unclosed.start())
        scanner = Scanner(code)
        if scanner.take("#"):
            self._count(1)
            yield from self._directive(scanner, source) or ()
        elif self.active or self.macros.hold_directives:  # Even on a skipped line, a macro may give an #else.
            expanded = self.macros.expand(code)
            if expanded != code and has_directive(expanded):
                for part in expanded.split("\n"):
                    self.budget.spend(_STATEMENT_STEPS + len(part))
                    yield from self._line(with_text(source, part), part, depth + 1)
                return
            if not self.active:
                return
            whole = "; ".join(filter(str.strip, expanded.split("\n")))
            self._count(1 + whole.count(";"))
            self.budget.spend(0 if expanded == code else _STATEMENT_STEPS * whole.count(";"))
            yield LogicalLine(source if expanded == code else with_text(source, whole), whole)

    def _directive(self, scanner: Scanner, source: SourceLine) -> Iterator[LogicalLine] | None:
        name = scanner.require(NAME, "a directive")[0]
        included = None
        if name in self.conditionals:
            self.conditionals[name](scanner, source)
        elif self.active and name in self.directives:
            included = self.directives[name](scanner, source)
        elif self.active:
            raise SourceError(f"Go's assembler has no #{name}")
        else:
            scanner.rest()
        if not scanner.at_end:
            raise scanner.expected("the end of the line")
        return included

    def _count(self, statements: int) -> None:
        self.statements += statements
        if self.statements > STATEMENT_LIMIT:
            raise LimitError(_TOO_LONG)

    def _open(self, source: SourceLine, holds: bool) -> None:
        self.conditions.append(_Conditional(source, holds, self.active))

    def _else(self) -> None:
        if not self.conditions:
            raise SourceError("#else has no #ifdef or #ifndef")
        self.conditions[-1] = self.conditions[-1]._replace(holds=not self.conditions[-1].holds)

    def _endif(self) -> None:
        if not self.conditions:
            raise SourceError("#endif has no #ifdef or #ifndef")
        self.conditions.pop()

    def _define(self, scanner: Scanner, _source: SourceLine) -> None:
        name = scanner.require(NAME, "the macro's name")
        parameters = _parameters(scanner) if scanner.text.startswith("(", name.end()) else None
        self.macros.define(name[0], Macro(scanner.rest(), parameters))

    def _include(self, scanner: Scanner, source: SourceLine) -> Iterator[LogicalLine]:
        column = scanner.position
        name = scanner.string().decode(errors="surrogateescape")
        if self.depth >= NESTING_LIMIT:
            raise LimitError(f"includes nest deeper than the limit of {NESTING_LIMIT}", column)
        try:
            path, text = include_text(name, [*search_path(source.file, self.include_dirs), _BUILT_IN_HEADERS])
            return self._included_lines(text, path, self.budget.include(text))
        except SourceError as error:
            error.column = column
            raise

    def _included_lines(self, text: str, path: str, is_new: bool) -> Iterator[LogicalLine]:
        self.depth += 1
        yield from self.lines(text, path, is_new)
        self.depth -= 1

    def _place(self, scanner: Scanner, _source: SourceLine) -> None:
        scanner.require(_PLACE, 'a number and a "file"')  # Errors still name the line that is really there.


def _name(scanner: Scanner) -> str:
    return scanner.require(NAME, "a name")[0]


def _parameters(scanner: Scanner) -> tuple[str, ...]:
    scanner.expect("(")
    names: list[str] = []
    while not scanner.take(")"):
        if names:
            scanner.expect(",")
        names.append(_name(scanner))
    return tuple(names)
