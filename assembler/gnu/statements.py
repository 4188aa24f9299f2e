"""A source as a sequence of statements, and the blocks that directives make of them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, repeat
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


# The constructors without their Python-level step, which costs as much as all else that is done for a repeated line.
_new_line: Callable[[tuple[str, int, str]], SourceLine] = partial(tuple.__new__, SourceLine)
_new_statement: Callable[[tuple[SourceLine, str]], Statement] = partial(tuple.__new__, Statement)


def statements_in(text: str, filename: str) -> Iterator[Statement]:
    originals = zip(repeat(filename), count(1), text.split("\n"))
    for line, code in zip(map(_new_line, originals), strip_comments(text), strict=True):
        if SEPARATOR in code:
            yield from split(line, code)
        elif code and not code.isspace():
            yield _new_statement((line, code))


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
