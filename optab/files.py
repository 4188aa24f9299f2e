"""Reading input files, and writing output so that a failure loses nothing."""

import errno
import os
import stat
import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from isa.errors import Error


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def read_input(path: str, limit: int = 1 << 30) -> bytes:
    """The bytes of a file, or of standard input for `-`. More than `limit` of them is an error."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise Error(f"{display_name(path)}: error: cannot read it: {error.strerror}") from error
    if len(data) > limit:
        raise Error(f"{display_name(path)}: error: larger than the limit of {limit >> 20} MiB")
    return data


def write_output(path: str, data: bytes, inputs: Sequence[str] = (), executable: bool = False) -> None:
    """Write the whole of `data` or nothing, and never over one of `inputs`. `-` is standard output."""
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # A device or a pipe is written to, not replaced.
            return
        refuse_overwrite(path, inputs)
        _replace(Path(os.path.realpath(target)), data, executable)
    except OSError as error:
        raise _cannot_write(path, error) from error


def check_output(path: str, inputs: Sequence[str]) -> None:
    """Refuse now, before long work, a path that `write_output` would refuse after it."""
    if path == "-":
        return
    refuse_overwrite(path, inputs)
    target = os.path.realpath(path)
    try:
        if os.path.isdir(target):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(os.stat(path).st_mode):
                return
        tempfile.TemporaryFile(dir=os.path.dirname(target)).close()
    except OSError as error:
        raise _cannot_write(path, error) from error


def _cannot_write(path: str, error: OSError) -> Error:
    return Error(f"{path}: error: cannot write it: {error.strerror}")


def refuse_overwrite(path: str, inputs: Sequence[str]) -> None:
    if os.path.isfile(path) and any(os.path.isfile(name) and os.path.samefile(name, path) for name in inputs):
        raise Error(f"{path}: error: it is an input too; choose another name for the output")


def _replace(target: Path, data: bytes, executable: bool) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".optab-") as folder:
        draft = os.path.join(folder, "output")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o777 if executable else 0o666), "wb") as file:
            file.write(data)
        os.replace(draft, target)
