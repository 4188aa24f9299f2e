"""Comments, `#include` and `#define`. Go's assembler has a preprocessor of its own, which is not C's."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from assembler.diagnostics import Diagnostics, LimitError, SourceError
from assembler.expressions import NESTING_LIMIT
from assembler.scanner import Scanner
from isa.image import SourceLine

NAME = re.compile(r"(?:[^\W\d]|[·∕])[\w·∕]*")  # noqa: RUF001 (Go's stand-ins for . and / in a symbol)
STATEMENT_LIMIT = 2_000_000
SOURCE_LIMIT = 64 << 20

_WORD = re.compile(r"[\w·]+")
_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)'|(//[^\n]*|/\*.*?\*/)|/\*.*""", re.DOTALL)
_BUILT_IN_HEADERS = Path(__file__).parent


class Line(NamedTuple):
    """`code` has no comments or macros left. Its columns are those of `source.text`."""

    source: SourceLine
    code: str


def blank_comments(text: str) -> str:
    """`text` with spaces for its comments, so that lines and columns stay put."""
    return _COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


class Preprocessor:
    def __init__(self, diagnostics: Diagnostics, include_dirs: Sequence[str | Path], defines: Mapping[str, str]):
        self.diagnostics = diagnostics
        self.include_dirs = [*map(Path, include_dirs), _BUILT_IN_HEADERS]
        self.macros = dict(defines)
        self.expansions: dict[str, str] = {}
        self.depth = 0
        self.statements = 0
        self.growth = 0
        self.directives: dict[str, Callable[[Scanner, SourceLine], Iterator[Line] | None]] = {
            "include": self._include,
            "define": self._define,
        }

    def lines(self, text: str, filename: str) -> Iterator[Line]:
        pairs = zip(text.split("\n"), blank_comments(text).split("\n"), strict=True)
        for number, (original, code) in enumerate(pairs, 1):
            if not code.strip():
                continue
            source = SourceLine(filename, number, original.rstrip())
            try:
                yield from self._line(source, code.rstrip())
            except SourceError as error:
                self.diagnostics.add(source, error)
                if isinstance(error, LimitError):
                    self.diagnostics.check()

    def _line(self, source: SourceLine, code: str) -> Iterator[Line]:
        scanner = Scanner(code)
        if "/*" in code:
            raise SourceError("the comment has no closing */", code.index("/*"))
        if scanner.take("#"):
            self._count(code)
            name = scanner.require(NAME, "a directive")[0]
            if name not in self.directives:
                raise SourceError(f"#{name} is not supported in Go syntax")
            yield from self.directives[name](scanner, source) or ()
        else:
            expanded = self._expand(code, 0)
            self._count(expanded)
            yield Line(source if expanded == code else source._replace(text=expanded), expanded)

    def _count(self, code: str) -> None:
        self.statements += 1 + code.count(";")
        if self.statements > STATEMENT_LIMIT:
            raise LimitError("the source has more than the limit of 2 million statements")

    def _define(self, scanner: Scanner, _source: SourceLine) -> None:
        name = scanner.require(NAME, "the macro's name")
        if scanner.text.startswith("(", name.end()):
            raise SourceError("a macro with parameters is not supported in Go syntax", name.end())
        self.macros[name[0]] = scanner.text[scanner.position :]
        self.expansions.clear()

    def _expand(self, code: str, depth: int) -> str:
        if depth > NESTING_LIMIT:
            raise LimitError(f"macros nest deeper than the limit of {NESTING_LIMIT}")
        return _WORD.sub(lambda word: self._expansion(word[0], depth), code) if self.macros else code

    def _expansion(self, word: str, depth: int) -> str:
        if word not in self.macros:
            return word
        if word not in self.expansions:
            self.expansions[word] = self._expand(self.macros[word], depth + 1)
        self.growth += len(self.expansions[word])
        if self.growth > SOURCE_LIMIT:
            raise LimitError("macros expand to more than the limit of 64 MiB")
        return self.expansions[word]

    def _include(self, scanner: Scanner, source: SourceLine) -> Iterator[Line]:
        column = scanner.position
        name = scanner.string().decode(errors="replace")
        scanner.expect_end()
        if self.depth >= NESTING_LIMIT:
            raise LimitError(f"includes nest deeper than the limit of {NESTING_LIMIT}", column)
        path, text = _read_header(name, [Path(source.file).parent, *self.include_dirs], column)
        self.depth += 1
        yield from self.lines(text, str(path))
        self.depth -= 1


def _read_header(name: str, folders: list[Path], column: int) -> tuple[Path, str]:
    try:
        path = next((folder / name for folder in folders if (folder / name).is_file()), None)
        if path is None:
            raise SourceError(f"cannot find '{name}'", column, "name its folder with -I")
        if path.stat().st_size > SOURCE_LIMIT:
            raise LimitError(f"'{name}' is larger than the limit of 64 MiB", column)
        return path, path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SourceError(f"cannot read '{name}': {error}", column) from None
