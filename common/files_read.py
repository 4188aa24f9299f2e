"""Which files a command has read, so that it never writes over one. Whatever opens a user's file notes it here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

_noted: ContextVar[list[os.stat_result] | None] = ContextVar("noted", default=None)


@contextmanager
def noting_reads() -> Iterator[None]:
    """Outside this, nothing is kept."""
    token = _noted.set([])
    try:
        yield
    finally:
        _noted.reset(token)


def note_read(file: str | os.PathLike[str] | int) -> None:
    """`file` is a path or a descriptor."""
    if (noted := _noted.get()) is not None:
        with suppress(OSError):
            noted.append(os.stat(file))


def was_read(file: os.stat_result) -> bool:
    """Under any name or link."""
    return any(os.path.samestat(file, each) for each in _noted.get() or ())
