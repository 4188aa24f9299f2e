"""The C preprocessor, for .S files: pcpp, fitted to assembly text and to our errors and limits."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from os.path import normpath
from typing import Any

from pcpp import Preprocessor

from assembler.gnu.comments import strip_comments
from assembler.gnu.statements import Statement, split
from assembler.limits import NESTING_LIMIT, SOURCE_LIMIT, STATEMENT_LIMIT
from assembler.text.diagnostics import Diagnostics, LimitError, SourceError
from assembler.text.includes import find_include, include_text
from common.image import SourceLine
from isa.features import BASE

Token = Any  # pcpp has no types.

LINE_LIMIT = 2 << 20  # Characters that macros make from one line. Each costs pcpp a microsecond or so.

# What gcc defines for Armv8-A Linux, as far as assembly sources ask.
_PREDEFINED = {
    **dict.fromkeys(("__ASSEMBLER__", "__ELF__", "__linux__", "__unix__", "__LP64__", "_LP64"), "1"),
    **dict.fromkeys(("__aarch64__", "__AARCH64EL__", "__ARM_64BIT_STATE", "__ARM_ARCH_ISA_A64", BASE.macro), "1"),
    **dict.fromkeys(("__ARM_ARCH", "__SIZEOF_POINTER__", "__SIZEOF_LONG__"), "8"),
    **dict.fromkeys(("__BYTE_ORDER__", "__ORDER_LITTLE_ENDIAN__"), "1234"),
    **dict.fromkeys(("__USER_LABEL_PREFIX__", "__REGISTER_PREFIX__"), ""),
    "__ORDER_BIG_ENDIAN__": "4321",
    "__GNUC__": "12",
    "__has_include": "__has_include",  # For #ifdef. A call is answered before macros are expanded.
}
_HEADER = re.compile(r'"([^"]+)"|<([^>]+)>')
_HAS_INCLUDE = re.compile(rf"\b__has_include\s*\(\s*(?:{_HEADER.pattern})\s*\)")
_PLAIN_MACRO = re.compile(r"\w+\s")
_PASTE = re.compile(r'("(?:[^"\\]|\\.)*")|\s*##\s*')
_LEAST_GROWTH = 32  # What a call counts as, so that countless empty ones reach the limit soon too.

# pcpp would end a line at each of these. In a string it gets a stand-in, which no source has.
_LINE_ENDS = "\f\v\r\x1c\x1d\x1e\x85\u2028\u2029"
_STAND_INS = "".join(map(chr, range(0xD801, 0xD801 + len(_LINE_ENDS))))
_HIDE, _RESTORE = str.maketrans(_LINE_ENDS, _STAND_INS), str.maketrans(_STAND_INS, _LINE_ENDS)
_BLANK = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|[\f\v\r]')


def preprocess(text: str, filename: str, include_dirs: Sequence[str], defines: Mapping[str, str]) -> list[Statement]:
    """Raises its errors, since what follows a missing header would only add false ones."""
    preprocessor = _Preprocessor(include_dirs)
    statements: list[Statement] = []
    size = 0
    try:
        for name, value in {**_PREDEFINED, **defines}.items():
            preprocessor.define(f"{name} {value}")
        for tokens in _lines(preprocessor.read(text, filename)):
            code = "".join(token.value for token in tokens).rstrip(" \t\n").translate(_RESTORE)
            line = preprocessor.line_at(tokens[0].source, tokens[0].lineno)
            statements += split(
                line if line.text.startswith(code) else line._replace(text=code), strip_comments(code)[0]
            )
            size += len(code)
            if size > SOURCE_LIMIT or len(statements) > STATEMENT_LIMIT:
                raise LimitError("the source expands to more than the limit of 64 MiB or 2 million statements")
    except SourceError as error:
        preprocessor.report(error)
    except RecursionError:
        preprocessor.report(LimitError(f"macros nest deeper than the limit of {NESTING_LIMIT}"))
    except (IndexError, AttributeError):  # How pcpp meets a directive that stops short.
        preprocessor.report(SourceError("the preprocessor cannot read this line"))
    preprocessor.diagnostics.check()
    return statements


def _lines(tokens: Iterable[Token], whole_calls: bool = False) -> Iterator[list[Token]]:
    """With `whole_calls`, a line goes on while a parenthesis is open."""
    line, depth = [], 0
    for token in tokens:
        line.append(token)
        depth += whole_calls * ((token.value == "(") - (token.value == ")"))
        if token.value == "\n" and depth <= 0:
            yield line
            line, depth = [], 0
    if line:
        yield line


def _whole_numbers(tokens: list[Token]) -> list[Token]:
    """In C, `16b` and `1f` are single tokens, so a macro or parameter named b or f leaves them alone."""
    joined: list[Token] = []
    for token in tokens:
        if joined and joined[-1].value[:1].isdigit() and token.type in ("CPP_ID", "CPP_INTEGER"):
            joined[-1].value += token.value
        else:
            joined.append(token)
    return joined


def _bounded_shift(shift: Callable[[Any], None], parts: Any) -> None:
    """In place of pcpp's rule for `a << b`, which would make a number of any size."""
    if int(parts[3]) >= 64:
        parts[3] = 64  # As in gcc, the result is 0.
    shift(parts)


class _Preprocessor(Preprocessor):  # type: ignore[misc]
    def __init__(self, include_dirs: Sequence[str]) -> None:
        super().__init__()
        self.rewrite_paths: list[object] = []
        self.auto_pragma_once_enabled = False
        self.include_dirs = include_dirs
        self.diagnostics = Diagnostics()
        self.texts: dict[str, list[str]] = {}
        self.place = ("<command line>", 1)
        self.characters = 0
        self.line_size: int | None = None  # Made so far from the line that is being expanded, if one is.
        for rule in self.evaluator.parser.productions:
            if "CPP_LSHIFT" in rule.str:
                rule.callable = partial(_bounded_shift, rule.callable)

    def read(self, text: str, filename: str) -> Iterator[Token]:
        self.characters += len(text)
        if self.characters > SOURCE_LIMIT:
            raise LimitError(f"the source and its includes are larger than the limit of {SOURCE_LIMIT >> 20} MiB")
        self.texts[filename] = text.split("\n")
        if max(map(len, self.texts[filename])) > LINE_LIMIT:
            self._refuse_long_line(text, filename)
        yield from self.parsegen(text, filename, filename)

    def _refuse_long_line(self, text: str, filename: str) -> None:
        for number, code in enumerate(strip_comments(text), 1):
            if len(code.strip()) > LINE_LIMIT:
                self.place = (filename, number)
                raise LimitError(f"the line is longer than the preprocessor's limit of {LINE_LIMIT >> 20} MiB")

    def line_at(self, filename: str, number: int) -> SourceLine:
        return SourceLine(filename, number, "".join(self.texts.get(filename, [])[number - 1 : number]))

    def report(self, error: SourceError) -> None:
        self.diagnostics.add(self.line_at(*self.place), error)

    def _has_include(self, call: re.Match[str]) -> str:
        return "1" if find_include(call[1] or call[2], self.place[0] if call[1] else "", self.include_dirs) else "0"

    # The rest overrides pcpp.

    def evalexpr(self, tokens: list[Token]) -> object:
        text, calls = _HAS_INCLUDE.subn(self._has_include, "".join(token.value for token in tokens))
        if calls:
            source, number = tokens[0].source, tokens[0].lineno
            tokens = self.tokenize(text)
            for token in tokens:
                token.source, token.lineno = source, number
        return super().evalexpr(tokens)

    def on_unknown_macro_function_in_expr(self, name: str) -> None:
        raise SourceError(f"'{name}' is not a macro")  # pcpp would take the call for 0.

    def define(self, definition: str | list[Token]) -> None:
        text = definition if isinstance(definition, str) else "".join(token.value for token in definition)
        if "##" in text and _PLAIN_MACRO.match(text):  # pcpp pastes only in a macro with parameters.
            definition = _whole_numbers(self.tokenize(_PASTE.sub(r"\1", text)))
        super().define(definition)

    def group_lines(self, _: str, filename: str) -> Iterator[list[Token]]:
        # From our own copy, since pcpp has replaced trigraphs, which gcc leaves alone.
        text = _BLANK.sub(lambda found: found[1] or " ", "\n".join(self.texts[filename])).translate(_HIDE)
        for tokens in super().group_lines(text, filename):
            self.place = (filename, tokens[0].lineno)
            yield _whole_numbers(tokens)

    def expand_macros(self, tokens: list[Token], expanding_from: Sequence[str] = ()) -> list[Token]:
        if self.line_size is None:
            # A line at a time: pcpp copies all that follows each call.
            return [token for line in _lines(tokens, whole_calls=True) for token in self._expand_line(line)]
        if len(expanding_from) > NESTING_LIMIT:
            raise LimitError(f"macros nest deeper than the limit of {NESTING_LIMIT}")
        expanded: list[Token] = super().expand_macros(tokens, list(expanding_from))
        self.line_size += _LEAST_GROWTH + sum(len(token.value) for token in expanded) if expanding_from else 0
        if self.line_size > LINE_LIMIT:
            raise LimitError(f"the line expands to more than the limit of {LINE_LIMIT >> 20} MiB")
        return expanded

    def _expand_line(self, tokens: list[Token]) -> list[Token]:
        place, self.place = self.place, (tokens[0].source, tokens[0].lineno)
        self.line_size = 0
        expanded = self.expand_macros(tokens)
        self.place, self.line_size = place, None
        return expanded

    def macro_expand_args(self, macro: object, arguments: list[list[Token]]) -> list[Token]:
        tokens: list[Token] = super().macro_expand_args(macro, arguments)
        for token in tokens:
            if token.value == "\n":  # A call over several lines still makes one.
                token.value = " "
        return tokens

    def include(self, tokens: list[Token], line: list[Token]) -> Iterator[Token]:
        header = _HEADER.match("".join(token.value for token in tokens))
        if not header:
            raise SourceError('expected "file" or <file> after #include')
        if self.include_depth > NESTING_LIMIT:
            raise LimitError(f"includes nest deeper than the limit of {NESTING_LIMIT}")
        path, text = include_text(header[1] or header[2], self.place[0] if header[1] else "", self.include_dirs)
        if normpath(path) not in self.include_once:
            yield from self.read(text, normpath(path))

    def on_error(self, filename: str, number: int, cause: str) -> None:
        line = self.line_at(filename, number) if filename in self.texts else self.line_at(*self.place)
        unreadable = cause.startswith("Could not evaluate")  # The rest of that message is Python's.
        cause = (
            "this condition is not a valid integer expression" if unreadable else cause[0].lower() + cause[1:].rstrip()
        )
        self.diagnostics.add(line, SourceError(cause))

    def on_directive_unknown(self, directive: Token, tokens: list[Token], *_: object) -> bool:
        """Any but #error is a comment to the assembler."""
        if directive.value == "error":
            self.report(SourceError("#error " + "".join(token.value for token in tokens)))
        return True
