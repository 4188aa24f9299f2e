"""Go's assembly syntax. Importing this package does not load Go's table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from assembler.go.preprocessor import LogicalLine, Preprocessor, blank_comments
from assembler.limits import OPENING_LINES
from assembler.objects import Object

_TEXT = re.compile(r"^[ \t]*+TEXT[ \t]++[^\s:=.]", re.MULTILINE)


def is_go(text: str) -> bool:
    """Whether the source has a TEXT directive."""
    if _TEXT.search(text.partition("/*")[0]):  # Spares a large source the search for comments.
        return True
    return "TEXT" in text and _TEXT.search(blank_comments(text)) is not None


def assemble_object(
    text: str,
    filename: str,
    include_dirs: Sequence[str | Path] = (),
    defines: Mapping[str, str] | None = None,
    is_fragment: bool = False,
) -> Object:
    """Assemble one source. Its errors are in the object's `diagnostics`."""
    from assembler.go.assembly import Assembly

    result = Object()
    preprocessor = Preprocessor(result.diagnostics, [Path(filename).parent, *include_dirs], defines or {})
    Assembly(result, is_fragment).read(_read_ahead(preprocessor.lines(text, filename)))
    return result


def _read_ahead(lines: Iterator[LogicalLine]) -> Iterator[LogicalLine]:
    """The opening lines show a text that is not assembly. The rest come at once, so that a runaway is refused soon."""
    yield from list(islice(lines, OPENING_LINES))
    yield from list(lines)
