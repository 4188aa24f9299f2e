"""A source as a sequence of statements, and the blocks that directives make of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from assembler.diagnostics import SourceError
from assembler.gnu.comments import SEPARATOR, strip_comments
from isa.image import SourceLine

REPEATS = (".rept", ".rep", ".irp", ".irpc")

# In a macro's body a label may still hold parameters, so anything before a colon counts as one.
_FIRST_WORD = re.compile(r'\s*+(?:[^\s:",]++\s*+:\s*+)*+([\w.$]*)')


class Statement(NamedTuple):
    """`code` has no comments. Its columns are those of `line.text`."""

    line: SourceLine
    code: str


def statements_in(text: str, filename: str) -> Iterator[Statement]:
    for number, (original, code) in enumerate(zip(text.split("\n"), strip_comments(text), strict=True), 1):
        if SEPARATOR in code:
            yield from split(SourceLine(filename, number, original), code)
        elif code and not code.isspace():
            yield Statement(SourceLine(filename, number, original), code)


def split(line: SourceLine, code: str) -> Iterator[Statement]:
    """The statements of a line that `strip_comments` has been over."""
    start = 0
    for part in code.split(SEPARATOR):
        if part.strip():
            # Padding keeps the columns true; a very long line is not worth the copying.
            yield Statement(line, " " * start + part if start < 4096 else part)
        start += len(part) + 1


def first_word(code: str) -> tuple[str, int]:
    """The mnemonic or directive after any labels, in lower case, and its column."""
    found = _FIRST_WORD.match(code)
    return (found[1].lower(), found.start(1)) if found else ("", 0)


def read_block(statements: Iterator[Statement], openers: tuple[str, ...], closer: str) -> list[Statement]:
    """Take statements up to the `closer` of a block that has just been opened."""
    body: list[Statement] = []
    depth = 1
    for statement in statements:
        word, column = first_word(statement.code)
        depth += (word in openers) - (word == closer)
        if not depth:
            labels = statement.code[:column]
            return [*body, Statement(statement.line, labels)] if labels.strip() else body
        body.append(statement)
    raise SourceError(f"this block has no {closer}")


def count_statements(text: str) -> int:
    return sum(1 + line.count(SEPARATOR) for line in strip_comments(text) if line and not line.isspace())
