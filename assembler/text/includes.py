"""Finds and reads the files that a source includes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from assembler.limits import SOURCE_LIMIT
from assembler.text.diagnostics import LimitError, SourceError
from assembler.text.files import check_size, clean_text, decode_source
from common.files_read import note_read


def search_path(includer: str, include_dirs: Sequence[str]) -> list[str]:
    """The GNU and Go assemblers' order, and then the including file's folder, where they do not look."""
    return [".", *include_dirs, str(Path(includer).parent)]


def _candidates(name: str, folders: Sequence[str]) -> list[Path]:
    name = os.fsdecode(name.encode(errors="surrogateescape"))  # The bytes of the source, whatever the locale.
    return [Path(folder, name) for folder in folders]


def find_include(name: str, folders: Sequence[str]) -> Path | None:
    return next(filter(os.path.isfile, _candidates(name, folders)), None)


@contextmanager
def open_include(name: str, folders: Sequence[str]) -> Iterator[BinaryIO]:
    """Only a regular file will do, since a pipe or a device may never end."""
    path = find_include(name, folders)
    if path is None and any(map(os.path.exists, _candidates(name, folders))):
        raise SourceError(f"'{name}' is a folder, a pipe or a device, not a regular file")
    if path is None:
        raise SourceError(f"cannot find '{name}'", hint="name its folder with -I")
    note_read(path)
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise SourceError(f"cannot read '{name}': {error.strerror}") from None


def include_text(name: str, folders: Sequence[str]) -> tuple[str, str]:
    """The path and contents of `name`."""
    with open_include(name, folders) as file:
        if os.fstat(file.fileno()).st_size > SOURCE_LIMIT:
            raise LimitError(f"'{name}' is larger than the limit of {SOURCE_LIMIT >> 20} MiB")
        text = decode_source(file.read())
    try:
        check_size(text)
        return file.name, clean_text(text, file.name)
    except SourceError as error:
        raise type(error)(f"cannot include '{name}': {error.cause}") from None
