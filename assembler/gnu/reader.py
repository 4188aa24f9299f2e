"""Each statement to a label, an assignment, a directive, a macro call or an instruction."""

import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import PurePath

from assembler.gnu.apple.spelling import with_gnu_modifiers
from assembler.gnu.conditionals import CONDITIONALS
from assembler.gnu.declarations import assign, equate
from assembler.gnu.directives import DIRECTIVES
from assembler.gnu.expansion import EXPANDERS, Expansion, Level
from assembler.gnu.growth import BodySize
from assembler.gnu.instructions import assemble_instruction
from assembler.gnu.runs import Runs
from assembler.gnu.short_vectors import BARE_LANE, SUFFIXED, with_arrangements
from assembler.gnu.statements import FileStatements, Statement, check_length, first_word, is_too_long
from assembler.gnu.target import Target
from assembler.gnu.unit import Unit
from assembler.limits import STEP_LIMIT
from assembler.objects import Object
from assembler.text.diagnostics import SourceError
from assembler.text.expressions import GNU, AppleScanner
from assembler.text.scanner import Scanner
from common.characters import masked
from common.errors import Error
from common.image import SourceLine
from isa.diagnosis import did_you_mean
from isa.forms import forms_for

PASS_LIMIT = 16
_LEAST_PASSES = 3  # A large source gets more only while they settle more sizes.

_LABEL = re.compile(r'((?:[^\W\d]|[.$])[\w.$]*+|[0-9]++|"[^"\\\d][^"\\]*")\s*:')
_ASSIGNMENT = re.compile(r'((?:[^\W\d]|[.$])[\w.$]*+|"[^"\\\d][^"\\]*")\s*(==?)')
_PLAIN_DIRECTIVE = re.compile(r"(\.\w++)(?:\s++|$)(?![:=])")  # Half of what a compiler writes.
_REQ = re.compile(r"\.req\b", re.I)
_C_DIRECTIVE = re.compile(r"^[ \t]*+#(?:include|define|if|ifdef|ifndef)\b", re.MULTILINE)


def assemble_object(
    text: str, filename: str, include_dirs: Sequence[str], defines: Mapping[str, str], target: Target
) -> Object:
    statements = _statements(text, filename, include_dirs, defines, target)
    notes = [] if target.is_apple else _unread_directive(text, filename)
    guesses: Sequence[int] = ()
    fewest_unsettled = math.inf
    for number in range(1, PASS_LIMIT + 1):
        unit = Unit(SourceLine(filename, 1, ""), guesses, include_dirs)
        unit.object.is_apple, unit.symbols.is_fragment = target.is_apple, target.is_fragment
        unit.object.diagnostics.notes += notes
        steps = _Reader(unit, statements).read()
        unit.finish()
        guesses = unit.answers
        unsettled = [line for (line, guess), answer in zip(unit.guessed, guesses, strict=True) if guess != answer]
        if not unsettled:
            sys.stderr.writelines(masked(notice) + "\n" for notice in dict.fromkeys(unit.notices))
            return unit.object
        if (
            number >= _LEAST_PASSES
            and len(unsettled) >= fewest_unsettled
            and number * (steps + BodySize(statements).steps) > STEP_LIMIT
        ):
            break
        fewest_unsettled = min(fewest_unsettled, len(unsettled))
    unit.object.diagnostics.add(unsettled[0], SourceError("this size depends on itself, and never settles"))
    return unit.object


def _statements(
    text: str, filename: str, include_dirs: Sequence[str], defines: Mapping[str, str], target: Target
) -> Sequence[Statement]:
    """Each of `defines` is a macro of the C preprocessor, or without that a symbol set before the first line."""
    if is_too_long(text, target.is_apple):
        raise Error(f"{filename}: error: longer than the limit of 2 million statements or labels")
    suffix = PurePath(filename).suffix
    may_be_preprocessed = suffix != ".s" or target.is_apple  # On a Mac, clang preprocesses a .s file too.
    if suffix in (".S", ".sx") or (may_be_preprocessed and "#" in text and _C_DIRECTIVE.search(text)):
        from assembler.gnu.cpp.output import preprocess  # Most sources do not need it.

        def try_opening(opening: list[Statement]) -> None:
            unit = Unit(SourceLine(filename, 1, ""), (), include_dirs)
            unit.object.is_apple = target.is_apple
            _Reader(unit, opening).read()

        return preprocess(text, filename, include_dirs, defines, target, try_opening)
    settings = [f"{name}={value}" for name, value in defines.items()]
    first = [(SourceLine("<command line>", 1, code), code) for code in settings]
    return FileStatements(text, filename, first, target.is_apple)


def _unread_directive(text: str, filename: str) -> list[str]:
    directive = PurePath(filename).suffix == ".s" and "#" in text and _C_DIRECTIVE.search(text)
    if not directive:
        return []
    number = text.count("\n", 0, directive.end()) + 1
    cause = f"{directive[0].strip()} is only a comment in a .s file; for the C preprocessor, rename the file to .S"
    return [f"{filename}:{number}: note: {cause}"]


class _Reader:
    def __init__(self, unit: Unit, statements: Sequence[Statement]) -> None:
        self.unit = unit
        self.expansion = Expansion(unit, statements)
        self.conditionals = self.expansion.conditionals
        self.runs = Runs(unit, self.expansion.macros)
        self.directives, self.scanner_type = DIRECTIVES, Scanner
        if unit.object.is_apple:
            from assembler.gnu.apple.directives import APPLE_DIRECTIVES

            self.directives, self.scanner_type = APPLE_DIRECTIVES, AppleScanner

    def read(self) -> int:
        """Returns the steps that its expansions took."""
        while self.expansion.levels:
            self._read_level(self.expansion.levels[-1])
        self.conditionals.finish()
        return self.expansion.growth.steps

    def _read_level(self, level: Level) -> None:
        """Read until `level` ends, or another takes its place."""
        unit, levels = self.unit, self.expansion.levels
        while found := (_next_conditional if self.conditionals.skipping else self.runs.read)(level.statements):
            unit.line, code, start = found
            unit.attempt(partial(self._read_statement, self.scanner_type(code, start)))
            if not levels or levels[-1] is not level:
                return
        self.expansion.leave_level()

    def _read_statement(self, scanner: Scanner) -> None:
        unit = self.unit
        check_length(scanner.text)
        plain = scanner.peek(_PLAIN_DIRECTIVE)
        directive = plain and self.directives.get(plain[1])
        if not directive and not self._read_labels(scanner):
            return
        column = scanner.position
        try:
            if plain and directive:
                scanner.position = plain.end()
                directive(unit, scanner)
            else:
                self._dispatch(scanner)
            scanner.expect_end()
        except SourceError as error:
            if error.column is None:
                error.column = column
            error.hint = _comment_hint(unit.line.text, column, error) or error.hint
            raise

    def _read_labels(self, scanner: Scanner) -> bool:
        """Returns whether anything but a comment follows them."""
        unit = self.unit
        while label := scanner.match(_LABEL):
            unit.attempt(partial(unit.symbols.define_label, label[1].strip('"'), unit.here, label.start()))
        if scanner.at_end or scanner.take("#"):
            return False
        column = scanner.position
        if scanner.take("/*"):
            raise SourceError("the comment has no closing '*/'", column - 1)
        return True

    def _dispatch(self, scanner: Scanner) -> None:
        unit = self.unit
        if target := scanner.match(_ASSIGNMENT):
            (assign if target[2] == "=" else equate)(unit, target[1].strip('"'), scanner, target.start())
            return
        name = scanner.require(GNU.name, "an instruction, a directive or a label")[0]
        word = name.lower()
        if word in self.directives:
            self.directives[word](unit, scanner)
        elif word in CONDITIONALS:
            self.conditionals.read(word, scanner)
        elif word in EXPANDERS:
            EXPANDERS[word](self.expansion, scanner)
        elif scanner.match(_REQ):
            unit.aliases.define(name, scanner)
        elif macro := self.expansion.macros.get(word):
            self.expansion.call(macro, scanner)
        elif word[0] == ".":
            raise SourceError(f"unknown directive '{word}'", hint=_spelling_hint(word))
        else:
            self._instruction(word, scanner)

    def _instruction(self, mnemonic: str, scanner: Scanner) -> None:
        unit, start = self.unit, scanner.position
        if unit.object.is_apple and "@" in scanner.text:
            scanner.text = with_gnu_modifiers(scanner.text)
        short = SUFFIXED.fullmatch(mnemonic) if "." in mnemonic else None
        if not ((short and forms_for(short[1])) or (unit.object.is_apple and BARE_LANE.search(scanner.text))):
            assemble_instruction(unit, mnemonic, scanner)
            return
        mnemonic, suffix = short.groups() if short else (mnemonic, None)
        text = scanner.text[:start] + with_arrangements(mnemonic, suffix, scanner.rest(), unit.aliases)
        try:
            assemble_instruction(unit, mnemonic, type(scanner)(text, start))
        except SourceError as error:
            error.column = start  # Its own is in the longer text.
            raise


def _next_conditional(statements: Iterator[Statement]) -> tuple[SourceLine, str, int] | None:
    """Skips to it, and gives its column too."""
    for line, code in statements:
        word, column = first_word(code) if "." in code else ("", 0)
        if word in CONDITIONALS and not code[:column].strip():  # GNU as skips one that has a label.
            return line, code, column
    return None


@lru_cache(maxsize=256)
def _spelling_hint(directive: str) -> str | None:
    return did_you_mean(directive, [*DIRECTIVES, *CONDITIONALS, *EXPANDERS])


def _comment_hint(line: str, start: int, error: SourceError) -> str | None:
    """For an error in the statement at `start`, if it is a comment as other assemblers write them."""
    if line.startswith("@", error.column):
        return "a comment starts with //, not @"
    word = first_word(line[start:])[0]
    if line[:start].rstrip().endswith(";") and not word.startswith(".") and not forms_for(word):
        return "';' starts another statement; a comment starts with //, or with ; under --syntax apple"
    return None
