"""Source files as editors save them, and finding those that a source includes."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from assembler.limits import SOURCE_LIMIT
from assembler.text.diagnostics import LimitError, SourceError, warn
from assembler.text.formats import other_format
from assembler.text.stray import code_only
from common.files_read import note_read

# Only a Python string can hold these. Kept out of every source, they are free to serve as marks.
_SURROGATES = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1f\x7f\udc80-\udcff]")
_HIDDEN_LINE = re.compile(r"\r[ \t]*+[!-~][\t -~]*+$", re.MULTILINE)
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


def _ends_lines_with_return(text: str) -> bool:
    """A lone CR may instead be one more byte of a comment or a string, which it must not end."""
    return text.count("\r") > text.count("\n") or "\r" in code_only(text)


def _is_binary(text: str) -> bool:
    """A few odd characters are better pointed at one by one."""
    if not _CONTROLS.search(text, 0, _SAMPLE):
        return False
    code = "".join(code_only(text[: 16 * _SAMPLE]).split())[:_SAMPLE]
    return len(_CONTROLS.findall(code)) > max(len(code) // 4, 2)


def _candidates(name: str, includer: str, include_dirs: Sequence[str]) -> list[Path]:
    name = os.fsdecode(name.encode(errors="surrogateescape"))  # The bytes of the source, whatever the locale.
    return [Path(folder, name) for folder in (str(Path(includer).parent), *include_dirs, ".")]


def find_include(name: str, includer: str, include_dirs: Sequence[str]) -> Path | None:
    """Looks beside the file `includer`, then in `include_dirs`, then in the current folder."""
    return next(filter(os.path.isfile, _candidates(name, includer, include_dirs)), None)


@contextmanager
def open_include(name: str, includer: str, include_dirs: Sequence[str]) -> Iterator[BinaryIO]:
    """Only a regular file will do, since a pipe or a device may never end."""
    path = find_include(name, includer, include_dirs)
    if path is None and any(map(os.path.exists, _candidates(name, includer, include_dirs))):
        raise SourceError(f"'{name}' is a folder, a pipe or a device, not a regular file")
    if path is None:
        raise SourceError(f"cannot find '{name}'", hint="name its folder with -I")
    note_read(path)
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise SourceError(f"cannot read '{name}': {error.strerror}") from None


def include_text(name: str, includer: str, include_dirs: Sequence[str]) -> tuple[str, str]:
    """The path and contents of `name`."""
    with open_include(name, includer, include_dirs) as file:
        if os.fstat(file.fileno()).st_size > SOURCE_LIMIT:
            raise LimitError(f"'{name}' is larger than the limit of {SOURCE_LIMIT >> 20} MiB")
        data = file.read()
    try:
        return file.name, clean_text(decode_source(data), file.name)
    except SourceError as error:
        raise SourceError(f"cannot include '{name}': {error.cause}") from None
