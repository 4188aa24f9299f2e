"""Lines to statements, and each statement to a label, an assignment, a directive or an instruction."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache, partial

from assembler.diagnostics import LimitError, SourceError
from assembler.expressions import GNU
from assembler.gnu.comments import SEPARATOR, strip_comments
from assembler.gnu.directives import DIRECTIVES, assign
from assembler.gnu.instructions import assemble_instruction, plain_code
from assembler.gnu.unit import Unit
from assembler.objects import Object
from assembler.scanner import Scanner
from isa.errors import Error
from isa.image import SourceLine

STATEMENT_LIMIT = 2_000_000
PASS_LIMIT = 16

_LABEL = re.compile(r"((?:[^\W\d]|[.$])[\w.$]*+|[0-9]++)\s*:")
_ASSIGNMENT = re.compile(r"((?:[^\W\d]|[.$])[\w.$]*+)\s*=(?!=)")


def assemble_object(text: str, filename: str, defines: Mapping[str, str]) -> Object:
    """Each of `defines` is a symbol, set before the first line."""
    if sum(map(text.count, "\n;")) > STATEMENT_LIMIT and _count_statements(text) > STATEMENT_LIMIT:
        raise Error(f"{filename}: error: longer than the limit of 2 million statements")
    lines, code = text.split("\n"), strip_comments(text)
    guesses: Sequence[int] = ()
    for _ in range(PASS_LIMIT):
        unit = Unit(SourceLine(filename, 1, ""), guesses)
        for name, value in defines.items():
            unit.line = SourceLine("<command line>", 1, f"{name}={value}")
            _read_line(unit, unit.line.text)
        _read_lines(unit, filename, lines, code)
        unit.finish()
        guesses = unit.answers
        unsettled = [line for (line, guess), answer in zip(unit.guessed, guesses, strict=True) if guess != answer]
        if not unsettled:
            return unit.object
    unit.object.diagnostics.add(unsettled[0], SourceError("this size depends on itself, and never settles"))
    return unit.object


def _count_statements(text: str) -> int:
    return sum(1 + line.count(SEPARATOR) for line in strip_comments(text) if line and not line.isspace())


def _read_lines(unit: Unit, filename: str, lines: list[str], code: list[str]) -> None:
    known: dict[str, bytes | None] = {}
    for number, (text, statements) in enumerate(zip(lines, code, strict=True), 1):
        if not statements:
            continue
        if statements not in known:
            known[statements] = plain_code(statements)
        words, section, line = known[statements], unit.section, SourceLine(filename, number, text)
        if words and len(words) == 4 and section.executable and not (offset := len(section.data)) % 4:
            section.lines[offset] = line
            section.data += words
            continue
        unit.line = line
        _read_line(unit, statements)
        if unit.ended:
            return


def _read_line(unit: Unit, statements: str) -> None:
    start = 0
    for statement in statements.split(SEPARATOR):
        # Padding keeps the columns true; a very long line is not worth the copying.
        padding = " " * start if start < 4096 else ""
        unit.attempt(partial(_read_statement, unit, Scanner(padding + statement)))
        start += len(statement) + 1


def _read_statement(unit: Unit, scanner: Scanner) -> None:
    while label := scanner.match(_LABEL):
        unit.attempt(partial(unit.symbols.define_label, label[1], unit.here, label.start()))
    if scanner.at_end or scanner.take("#"):
        return
    column = scanner.position
    if scanner.take("/*"):
        raise SourceError("the comment has no closing '*/'", column - 1)
    try:
        _dispatch(unit, scanner)
    except SourceError as error:
        if error.column is None:
            error.column = column
        if isinstance(error, LimitError):
            unit.object.diagnostics.add(unit.line, error)
            unit.object.diagnostics.check()
        raise


def _dispatch(unit: Unit, scanner: Scanner) -> None:
    target = scanner.peek(_ASSIGNMENT)
    if target:
        scanner.move_to(target.end())
        assign(unit, target[1], scanner, target.start())
    elif (word := scanner.require(GNU.name, "an instruction, a directive or a label")[0].lower())[0] != ".":
        assemble_instruction(unit, word, scanner)
    elif word in DIRECTIVES:
        DIRECTIVES[word](unit, scanner)
    else:
        raise SourceError(f"unknown directive '{word}'", hint=_spelling_hint(word))
    scanner.expect_end()


@lru_cache(maxsize=256)
def _spelling_hint(directive: str) -> str | None:
    close = get_close_matches(directive, DIRECTIVES, 1, 0.75)
    return f"did you mean '{close[0]}'?" if close else None
