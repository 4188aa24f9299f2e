"""Source files as editors save them, and finding those that a source includes."""

from collections.abc import Sequence
from os.path import isfile
from pathlib import Path

from assembler.diagnostics import LimitError, SourceError
from assembler.limits import SOURCE_LIMIT
from isa.files_read import note_read


def decode_source(data: bytes) -> str:
    # Bytes that are not UTF-8 survive, so a string in the source keeps them.
    return data.decode(errors="surrogateescape")


def clean_text(text: str) -> str:
    """`text` with no byte order mark, and one kind of line ending."""
    text = text.replace("// \0", "//")  # With -g, clang annotates a byte with the character itself.
    if "\0" in text:
        raise SourceError("it has NUL bytes, so it is binary or UTF-16; a source must be UTF-8 text")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def find_include(name: str, includer: str, include_dirs: Sequence[str]) -> Path | None:
    """Looks beside the file `includer`, then in `include_dirs`, then in the current folder."""
    paths = (Path(folder, name) for folder in (str(Path(includer).parent), *include_dirs, "."))
    return next(filter(isfile, paths), None)


def include_bytes(name: str, includer: str, include_dirs: Sequence[str]) -> tuple[str, bytes]:
    """The path and contents of `name`."""
    try:
        path = find_include(name, includer, include_dirs)
        if path is None:
            raise SourceError(f"cannot find '{name}'", hint="name its folder with -I")
        if path.stat().st_size > SOURCE_LIMIT:
            raise LimitError(f"'{name}' is larger than the limit of {SOURCE_LIMIT >> 20} MiB")
        note_read(path)
        return str(path), path.read_bytes()
    except OSError as error:
        raise SourceError(f"cannot read '{name}': {error.strerror}") from None


def include_text(name: str, includer: str, include_dirs: Sequence[str]) -> tuple[str, str]:
    path, data = include_bytes(name, includer, include_dirs)
    try:
        return path, clean_text(decode_source(data))
    except SourceError as error:
        raise SourceError(f"cannot include '{name}': {error.cause}") from None
