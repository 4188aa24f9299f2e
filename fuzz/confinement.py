"""Keeps one input from the host's files and streams, and fails it if it hangs or eats memory."""

import io
import os
import pkgutil
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from unittest.mock import patch

from simulator.native import disk_cache
from simulator.timing import timing

CPU_SECONDS = 10
MEMORY_GROWTH = 1 << 30
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Overrun(BaseException):
    """Not an Exception, so that nothing under test takes it for bad input."""


@cache
def _scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="optab-fuzz-")


@cache
def scratch() -> Path:
    """The current folder of a confined input."""
    return Path(_scratch_folder().name).resolve()


def saved(name: str, data: bytes) -> Path:
    path = scratch() / name
    path.unlink(missing_ok=True)  # Some file systems wait for the disk when a file is overwritten.
    path.write_bytes(data)
    return path


@contextmanager
def confined(stdin: bytes = b"", cache_folder: Path | None = None) -> Iterator[None]:
    """The user's disk cache is not used, and timing stays in Python, where a bad index raises: so a finding recurs."""
    with (
        chdir(scratch()),
        patch.multiple(sys, stdin=_stream(stdin), stdout=_stream(), stderr=_stream()),
        patch.dict(os.environ, OPTAB_CACHE=str(cache_folder))
        if cache_folder
        else patch.multiple(disk_cache, load=lambda key: None, store=lambda key, value: None),
        patch.object(timing, "Timing", partial(timing.Timing, compiled=False)),
        _within_time(),
        _within_memory(),
    ):
        yield


@contextmanager
def replaced(*packages: str, **values: object) -> Iterator[None]:
    """Gives names other values in each module of `packages` that has them.

    With its limits lowered, no input has a right to be slow: so a hang is a limit that is not enforced.
    """
    with ExitStack() as stack:
        for name, value in values.items():
            for module in _holders(packages, name):
                stack.enter_context(patch.object(module, name, value))
        yield


@cache
def _holders(packages: tuple[str, ...], name: str) -> list[ModuleType]:
    """All are imported first: one that was imported later would keep the other value for good."""
    found = (
        each for package in packages for each in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    )
    modules = [import_module(each) for each in (*packages, *(module.name for module in found))]
    holders = [module for module in modules if name in vars(module)]
    assert holders, f"nothing in {packages} is named {name}"
    return holders


def _stream(content: bytes = b"") -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", errors="backslashreplace")


@contextmanager
def _within_time() -> Iterator[None]:
    """By CPU time, which does not depend on the machine's load."""

    def expire(*_: object) -> None:
        raise Overrun(f"still running after {CPU_SECONDS} s")

    previous = signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@contextmanager
def _within_memory() -> Iterator[None]:
    before = _peak_memory()
    yield
    if _peak_memory() - before > MEMORY_GROWTH:
        raise Overrun(f"took more than {MEMORY_GROWTH >> 20} MiB")


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT
