"""Source text to an object, in whichever syntax it is written."""

import re
from collections.abc import Mapping, Sequence

from assembler import gnu
from assembler.limits import SOURCE_LIMIT
from assembler.objects import Object
from isa.errors import Error

SYNTAXES = ("gnu", "go")


def decode_source(data: bytes) -> str:
    # Bytes that are not UTF-8 survive, so a string in the source keeps them.
    return data.decode(errors="surrogateescape")


def assemble_source(
    text: str, filename: str, syntax: str | None, include_dirs: Sequence[str], defines: Mapping[str, str]
) -> Object:
    """With no `syntax`, a text with a TEXT directive is Go's and any other is GNU's."""
    if syntax not in (None, *SYNTAXES):
        raise Error(f"error: unknown syntax {syntax!r}; choose 'gnu' or 'go'")
    if len(text) > SOURCE_LIMIT:
        raise Error(f"{filename}: error: larger than the limit of {SOURCE_LIMIT >> 20} MiB")
    if "\0" in text:
        raise Error(f"{filename}: error: it has NUL bytes, so it is binary or UTF-16; a source must be UTF-8 text")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if syntax == "go" or (syntax is None and "TEXT" in text):
        from assembler import go  # Slow to import, and most sources do not need it.

        if syntax == "go" or go.is_go(text):
            return go.assemble_object(text, filename, include_dirs, defines)
    return gnu.assemble_object(text, filename, defines)
