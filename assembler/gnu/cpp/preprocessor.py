"""Directives: which lines are read, from which files, and with which macros."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from assembler.gnu.cpp.conditions import INCLUDE_TESTS, Condition, protect_headers
from assembler.gnu.cpp.expander import Builtin, Expander
from assembler.gnu.cpp.headers import Headers
from assembler.gnu.cpp.lines import File
from assembler.gnu.cpp.macros import Macro, macro_name, parse_definition
from assembler.gnu.cpp.predefined import predefined
from assembler.gnu.cpp.tokens import NAME, Token, spell, tokenize
from assembler.gnu.target import ARMV8_LINUX, Target
from assembler.limits import NESTING_LIMIT
from assembler.text.budget import Budget
from assembler.text.diagnostics import Diagnostics, LimitError, SourceError, warn
from assembler.text.files import check_line_length
from common.image import SourceLine

_DIRECTIVE = re.compile(rf"[ \t]*+#(?!#)[ \t]*+({NAME.pattern}|$)")
_LINE = re.compile(r'\s*([0-9]{1,10})(?:\s*("(?>[^"\\]|\\.)*+").*|\s*)')
_ESCAPE = re.compile(r'\\([\\"])')
_TESTS = ("", "def", "ndef")  # What may follow #if and #elif.


@dataclass
class _Conditional:
    line: SourceLine
    file: File
    decided: bool  # No later branch is read: one has been, or the whole is being skipped.
    reading: bool = False
    had_else: bool = False


class Preprocessor:
    def __init__(
        self,
        text: str,
        filename: str,
        include_dirs: Sequence[str],
        defines: Mapping[str, str],
        target: Target = ARMV8_LINUX,
    ) -> None:
        self.diagnostics = Diagnostics()
        self._budget = Budget()
        self._headers = Headers(include_dirs, self._budget, target.is_apple)
        given = "\n".join(f"#define {name} {value}" for name, value in defines.items())
        self._files = [File(filename, text), File("<command line>", given)]
        self._conditionals: list[_Conditional] = []
        self._saved: dict[str, list[Macro | Builtin | None]] = {}
        self._poisoned: set[str] = set()
        self._macros: dict[str, Macro | Builtin] = {
            **predefined(target.features, target.is_apple),
            **self._builtins(filename),
        }
        self._branches: dict[str, Callable[[str], None]] = {
            **{f"if{test}": partial(self._if, test) for test in _TESTS},
            **{f"elif{test}": partial(self._elif, test) for test in _TESTS},
            "else": partial(self._elif, None),
            "endif": self._endif,
        }
        self._directives: dict[str, Callable[[str], object]] = {
            **{name: partial(self._include, name) for name in ("include", "include_next", "import")},
            **dict.fromkeys(("", "ident", "sccs"), lambda _: None),
            **dict.fromkeys(("assert", "unassert"), _refuse_assertion),
            "define": self._define,
            "undef": lambda text: self._macros.pop(macro_name(text), None),
            "line": self._set_line,
            "pragma": self._pragma,
            "error": _error,
            "warning": self._warn,
        }

    def lines(self) -> Iterator[tuple[SourceLine, str]]:
        """Each line for the assembler, and where it starts. Errors gather in `diagnostics`."""
        while self._files:
            line = None
            try:
                if code := self._next_text():
                    line = self._files[-1].line
                    yield line, self._expanded(code)
                else:
                    self._close_file()
            except SourceError as error:
                self.diagnostics.add(line or self._files[-1].line, error)
            except RecursionError:
                cause = f"macros or parentheses nest deeper than the limit of {NESTING_LIMIT}"
                self.diagnostics.add(line or self._files[-1].line, LimitError(cause))

    def _next_text(self) -> str:
        """Obeys the directives before it. At the end of a file there is none."""
        while code := self._files[-1].read():
            check_line_length(code)
            if self._files[-1].is_new:
                self._budget.earn()
            directive = _DIRECTIVE.match(code)
            name, rest = (directive[1], code[directive.end() :]) if directive else (None, "")
            if name in self._branches:
                self._branches[name](rest)
            elif self._conditionals and not self._conditionals[-1].reading:
                continue
            elif self._poisoned and not self._poisoned.isdisjoint(token.text for token in tokenize(code)):
                raise SourceError("this line has a name that '#pragma GCC poison' forbids")
            elif name in self._directives:
                self._directives[name](rest)
            else:
                return code  # If it starts with #, the assembler takes it for a comment.
        return ""

    def _close_file(self) -> None:
        file = self._files.pop()
        while self._conditionals and self._conditionals[-1].file is file:
            self.diagnostics.add(self._conditionals.pop().line, SourceError("unterminated condition: it has no #endif"))

    def _expanded(self, code: str) -> str:
        if self._macros.keys().isdisjoint(NAME.findall(code)):
            return code
        expander = Expander(self._macros, self._budget, lambda string: self._pragma(_unquoted(string)))
        return spell(expander.expand(self._files[-1].tokens(), self._continuation))

    def _continuation(self, before_parenthesis: bool) -> list[Token]:
        if (before_parenthesis and not self._files[-1].opens_parenthesis_next()) or not self._next_text():
            return []
        first, *rest = self._files[-1].tokens()
        return [first._replace(space=" "), *rest]

    def _expand_directive(self, text: str, is_condition: bool = False) -> list[Token]:
        tokens = protect_headers(tokenize(text, self._files[-1].line.line))
        return Expander(self._macros, self._budget).expand(tokens, is_condition=is_condition)

    def _builtins(self, filename: str) -> dict[str, Builtin]:
        files, counter, now = self._files, count(), time.asctime()
        return {
            **{name: partial(_constant, name) for name in (*INCLUDE_TESTS, "_Pragma")},  # Others act on these.
            "__LINE__": lambda line: str(line + files[-1].shift),
            "__COUNTER__": lambda _: str(next(counter)),
            "__INCLUDE_LEVEL__": lambda _: str(len(files) - 1),
            "__FILE__": lambda _: _string(files[-1].name),
            "__FILE_NAME__": lambda _: _string(os.path.basename(files[-1].name)),
            "__BASE_FILE__": lambda _: _string(filename),
            "__DATE__": lambda _: _string(now[4:11] + now[-4:]),
            "__TIME__": lambda _: _string(now[11:19]),
            "__TIMESTAMP__": lambda _: _string(_modified(files[-1].path)),
        }

    def _if(self, test: str, text: str) -> None:
        is_skipped = bool(self._conditionals) and not self._conditionals[-1].reading
        self._conditionals.append(_Conditional(self._files[-1].line, self._files[-1], decided=is_skipped))
        self._elif(test, text)

    def _elif(self, test: str | None, text: str) -> None:
        conditional = self._innermost()
        if conditional.had_else:
            raise SourceError("only #endif can follow #else")
        conditional.reading, conditional.had_else = False, test is None
        if not conditional.decided:
            conditional.decided = True  # A test that is in error chooses no branch.
            conditional.reading = conditional.decided = test is None or self._holds(test, text)

    def _endif(self, _: str) -> None:
        self._innermost()
        self._conditionals.pop()

    def _innermost(self) -> _Conditional:
        if not self._conditionals or self._conditionals[-1].file is not self._files[-1]:
            raise SourceError("this has no #if before it in its file")
        return self._conditionals[-1]

    def _holds(self, test: str, text: str) -> bool:
        if test:
            return (macro_name(text) in self._macros) == (test == "def")
        tokens = self._expand_directive(text, is_condition=True)
        self._budget.spend(2 * len(tokens))
        return Condition(tokens, self._macros, partial(self._headers.exists, self._files[-1])).holds()

    def _define(self, text: str) -> None:
        self._macros[macro_name(text)] = parse_definition(text)

    def _include(self, directive: str, text: str) -> None:
        if len(self._files) > NESTING_LIMIT:
            raise LimitError(f"includes nest deeper than the limit of {NESTING_LIMIT}")
        header = text if text.lstrip().startswith(("<", '"')) else spell(self._expand_directive(text))
        if file := self._headers.open(self._files[-1], header, directive == "include_next", directive == "import"):
            self._files.append(file)

    def _set_line(self, text: str) -> None:
        if not (place := _LINE.fullmatch(spell(self._expand_directive(text)))):
            raise SourceError('#line takes a number, and may then take a "file"')
        file = self._files[-1]
        file.shift = int(place[1]) - file.rows_read - 1
        file.name = _unquoted(place[2]) if place[2] else file.name

    def _warn(self, text: str) -> None:
        warn(f"{self._files[-1].path}:{self._files[-1].line.line}", text.strip())

    def _pragma(self, text: str) -> None:
        """gcc ignores any other in assembly."""
        words = [token.text for token in tokenize(text)]
        match words:
            case ["once", *_]:
                self._headers.close_to_includes(self._files[-1])
            case ["push_macro", "(", name, ")", *_] if name[0] == '"':
                self._saved.setdefault(name[1:-1], []).append(self._macros.get(name[1:-1]))
            case ["pop_macro", "(", name, ")", *_] if name[0] == '"':
                self._restore(name[1:-1])
            case ["push_macro" | "pop_macro", *_]:
                raise SourceError(f'expected ("name") after {words[0]}')
            case ["GCC", "poison", *names]:
                self._poisoned.update(names)
            case ["GCC", "warning", *message]:
                self._warn(" ".join(message))
            case ["GCC", "error", *message]:
                raise SourceError(" ".join(["#pragma GCC error", *message]))

    def _restore(self, name: str) -> None:
        if self._saved.get(name):
            self._macros.pop(name, None)
            if macro := self._saved[name].pop():
                self._macros[name] = macro


def _constant(text: str, _line: int) -> str:
    return text


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _unquoted(string: str) -> str:
    return _ESCAPE.sub(r"\1", string.removeprefix("L")[1:-1])


def _modified(path: str) -> str:
    return time.ctime(os.path.getmtime(path) if os.path.isfile(path) else None)


def _error(text: str) -> None:
    raise SourceError(f"#error {text.strip()}")


def _refuse_assertion(_: str) -> None:
    raise SourceError("gcc's assertions are not supported", hint="use #define; a comment starts with //")
