"""Source text to an object, in whichever syntax it is written."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from assembler.diagnostics import SourceError
from assembler.files import clean_text
from assembler.limits import SOURCE_LIMIT
from assembler.objects import Object
from isa.errors import Error

SYNTAXES = ("gnu", "go")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Nearly all that assembling makes stays alive, so looking for garbage in it is wasted time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def assemble_source(
    text: str, filename: str, syntax: str | None, include_dirs: Sequence[str], defines: Mapping[str, str]
) -> Object:
    """With no `syntax`, a text with a TEXT directive is Go's and any other is GNU's."""
    if syntax not in (None, *SYNTAXES):
        raise Error(f"error: unknown syntax {syntax!r}; choose 'gnu' or 'go'")
    if len(text) > SOURCE_LIMIT:
        raise Error(f"{filename}: error: larger than the limit of {SOURCE_LIMIT >> 20} MiB")
    try:
        text = clean_text(text)
    except SourceError as error:
        raise Error(f"{filename}: error: {error.cause}") from None
    if syntax == "go" or (syntax is None and "TEXT" in text):
        from assembler import go  # Slow to import, and most sources do not need it.

        if syntax == "go" or go.is_go(text):
            return go.assemble_object(text, filename, include_dirs, defines)
    from assembler import gnu  # Running an executable needs neither syntax.

    return gnu.assemble_object(text, filename, include_dirs, defines)
