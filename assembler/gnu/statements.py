"""A source as a sequence of statements, and the blocks that directives make of them."""

import re
from collections.abc import Iterator
from itertools import chain, compress, count, islice, repeat

from assembler.gnu.comments import SEPARATOR, has_more_separators, without_comments
from assembler.limits import DATA_LINE_LIMIT, LINE_LIMIT, NESTING_LIMIT, STATEMENT_LIMIT
from assembler.text.diagnostics import LimitError, SourceError, with_text
from assembler.text.files import check_line_length, count_code_lines
from common.image import SourceLine

REPEATS = (".rept", ".rep", ".irp", ".irpc")

# In a macro's body a label may still hold parameters, so anything before a colon counts as one.
_FIRST_WORD = re.compile(r'\s*+(?:[^\s:",]++\s*+:\s*+)*+([\w.$]*)')
_LONG_DATA = re.compile(
    r"\s*+(?:[\w.$]++:\s*+)?\.(?:[248]?byte|[hxd]?word|short|long|int|quad|asci[iz]|string)\s++"
    r"""(?:"(?:[^"\\]++|\\.)*+"\s*+|(?:-?[0-9][0-9a-fA-FxX]*+\s*+,?\s*+)*+)"""
)
_LABELLED_COMMENT = re.compile(r"(?:\s*+[\w.$]++\s*+:)++\s*+#")
_PADDED_COLUMNS = 256
_FILLED_LINE = re.compile(r"\S.*")


# A line and its code, which has no comments. The columns of the code are those of `line.text`.
Statement = tuple[SourceLine, str]


def statements_in(text: str, filename: str) -> Iterator[Statement]:
    originals, stripped = _lines_of(text), without_comments(text)
    codes = originals if stripped == text else _lines_of(stripped)
    # SourceLine's own constructor has a Python-level step, which costs as much as all else done for a repeated line.
    lines = map(tuple.__new__, repeat(SourceLine), zip(repeat(filename), count(1), originals))
    filled = compress(zip(lines, codes, strict=True), map(str.strip, codes))
    if SEPARATOR not in stripped:
        return filled
    return chain.from_iterable(split(line, code) if SEPARATOR in code else [(line, code)] for line, code in filled)


def _lines_of(text: str) -> list[str]:
    """Equal lines share one string, since most of a large source's are repeats."""
    lines = text.split("\n")
    shared: dict[str, str] = {}
    return list(map(shared.setdefault, lines, lines))


def split(line: SourceLine, code: str) -> Iterator[Statement]:
    """The statements of a line that `strip_comments` has been over."""
    start = 0
    for part in code.split(SEPARATOR):
        if part.strip():
            # Padding keeps the columns true. Far along a line it would take too much memory, so the part stands alone.
            yield (line, " " * start + part) if start < _PADDED_COLUMNS else (with_text(line, part), part)
        if "#" in part and _LABELLED_COMMENT.match(part):
            return
        start += len(part) + 1


def check_length(code: str) -> None:
    """A plain table or string is quick to read, so it may be longer than other statements."""
    if len(code) > LINE_LIMIT and not (len(code) <= DATA_LINE_LIMIT and _LONG_DATA.fullmatch(code)):
        check_line_length(code)


def first_word(code: str) -> tuple[str, int]:
    """The mnemonic or directive after any labels, in lower case, and its column."""
    found = _FIRST_WORD.match(code)
    return (found[1].lower(), found.start(1)) if found else ("", 0)


def read_block(statements: Iterator[Statement], openers: tuple[str, ...], closer: str) -> list[Statement]:
    """Take statements up to the `closer` of a block that has just been opened."""
    body: list[Statement] = []
    depth = 1
    for line, code in statements:
        word, column = first_word(code)
        depth += (word in openers) - (word == closer)
        if depth > NESTING_LIMIT:
            raise LimitError(f"blocks nest deeper than the limit of {NESTING_LIMIT}")
        if not depth:
            labels = code[:column]
            return [*body, (line, labels)] if labels.strip() else body
        body.append((line, code))
    raise SourceError(f"this block has no {closer}")


def count_statements(text: str) -> int:
    """Exact up to the limit."""
    if "/*" not in text and count_code_lines(text) > STATEMENT_LIMIT:
        return STATEMENT_LIMIT + 1
    if has_more_separators(text, STATEMENT_LIMIT):
        return STATEMENT_LIMIT + 1
    lines = islice(_FILLED_LINE.finditer(without_comments(text)), STATEMENT_LIMIT + 1)
    return sum(1 + line[0].count(SEPARATOR) for line in lines)
