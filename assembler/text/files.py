"""Source files as editors save them."""

import re
from collections.abc import Iterator
from itertools import chain

from assembler.limits import DATA_LINE_LIMIT, LINE_LIMIT, MARK_LIMIT
from assembler.text.diagnostics import LimitError, SourceError, warn
from assembler.text.formats import other_format
from assembler.text.stray import code_only

# Only a Python string can hold these. Kept out of every source, they are free to serve as marks.
_SURROGATES = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1f\x7f\udc80-\udcff]")
_HIDDEN_LINE = re.compile(r"\r[ \t]*+[!-~][\t -~]*+$", re.MULTILINE)
_BATCH = 1 << 20  # Characters.
_SAMPLE = 4096  # Characters that are enough to tell text from binary.


def decode_source(data: bytes) -> str:
    # Bytes that are not UTF-8 survive, so a string in the source keeps them.
    return data.decode(errors="surrogateescape")


def clean_text(text: str, filename: str) -> str:
    """`text` with no byte order mark or DOS end mark, and one kind of line ending."""
    if not text.isascii():
        text = _SURROGATES.sub("\N{REPLACEMENT CHARACTER}", text)
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")  # Files that were joined keep theirs.
    if what := other_format(text[:64].encode(errors="surrogateescape")):
        raise SourceError(f"it is {what}")
    if text.rstrip().endswith("\x1a"):
        text = text.rstrip().rstrip("\x1a")
    text = text.replace("\r\n", "\n")
    if "\r" in text and _ends_lines_with_return(text):
        text = text.replace("\r", "\n")
    elif "\r" in text and (hidden := _HIDDEN_LINE.search(text)):
        number = text.count("\n", 0, hidden.start()) + 1
        warn(f"{filename}:{number}", "a lone CR does not end this line, though an editor may show it so")
    if _is_binary(text):
        raise SourceError("it is binary, or in an encoding such as UTF-16; a source must be UTF-8 text")
    return text


def check_size(text: str) -> None:
    """What takes time and memory even where there is no statement."""
    if max(map(text.count, "\n\r")) > MARK_LIMIT:
        raise LimitError(f"it has more than the limit of {MARK_LIMIT:,} lines")
    if len(text) > MARK_LIMIT and sum(map(text.count, (*"\"';", "//", "/*"))) > MARK_LIMIT:
        raise LimitError(f"it has more than the limit of {MARK_LIMIT:,} quotes, comments and semicolons")
    if len(text) > DATA_LINE_LIMIT and re.search(rf"(?<![^\r\n])[^\r\n]{{{DATA_LINE_LIMIT + 1}}}", text):
        raise LimitError(f"it has a line longer than the limit of {DATA_LINE_LIMIT >> 20} MiB")


def lines_of(text: str) -> Iterator[str]:
    """As `text.split("\\n")`, but made a batch at a time."""
    return chain.from_iterable(map(_shared, _batches(text)))


def count_filled_lines(text: str) -> int:
    return sum(sum(map(bool, map(str.strip, lines))) for lines in _batches(text))


def _batches(text: str) -> Iterator[list[str]]:
    start = 0
    while (end := text.find("\n", start + _BATCH)) >= 0:
        yield text[start:end].split("\n")
        start = end + 1
    yield text[start:].split("\n")


def _shared(lines: list[str]) -> Iterator[str]:
    """Equal lines share one string, since most of a large source's are repeats."""
    known: dict[str, str] = {}
    return map(known.setdefault, lines, lines)


def check_line_length(code: str) -> None:
    if len(code) > LINE_LIMIT:
        raise LimitError(f"the line is longer than the limit of {LINE_LIMIT >> 20} MiB")


def _ends_lines_with_return(text: str) -> bool:
    """A lone CR may instead be one more byte of a comment or a string, which it must not end."""
    return text.count("\r") > text.count("\n") or "\r" in code_only(text)


def _is_binary(text: str) -> bool:
    """A few odd characters are better pointed at one by one."""
    if not _CONTROLS.search(text, 0, _SAMPLE):
        return False
    code = "".join(code_only(text[: 16 * _SAMPLE]).split())[:_SAMPLE]
    return len(_CONTROLS.findall(code)) > max(len(code) // 4, 2)
