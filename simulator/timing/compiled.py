"""The model as native code: kept in the disk cache, and linked into the process without numba."""

import ctypes
import os
import sys
from array import array
from functools import cache

from common.errors import Error
from simulator.native import disk_cache
from simulator.native.host import host
from simulator.timing.cells import Cells
from simulator.timing.model import Model, Place, Run

_SYMBOL = "run"
_PROTOTYPE = ctypes.CFUNCTYPE(
    None, *[ctypes.c_void_p] * len(Model._fields), ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p
)


class _NativeRun:
    def __init__(self, code: bytes) -> None:
        self._library = host().link(code, [_SYMBOL])
        self._function = _PROTOTYPE(self._library[_SYMBOL])

    def __call__(self, model: Model, trace: Cells, length: int, place: Place) -> Place:
        moved = array("q", place)
        self._function(*map(_address, model), _address(trace), length, _address(moved))
        return moved[0], moved[1], moved[2]


@cache
def cached_run(run: Run) -> Run | None:
    """A pipeline's `run` at native speed, if an earlier process has compiled it."""
    code = disk_cache.load(_key(run))
    return _NativeRun(code) if code else None


@cache
def compiled_run(run: Run) -> Run:
    """The same, compiled now if need be."""
    return cached_run(run) or _NativeRun(_compile(run))


def _compile(run: Run) -> bytes:
    """In a process of its own, which takes numba's memory with it and leaves the caller's numba settings alone."""
    import subprocess

    print("optab: compiling the timing model (once; it is cached)", file=sys.stderr)
    command = [sys.executable, "-P", "-m", "simulator.timing.compiler", run.__module__, _SYMBOL]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    # numba would optimise each function again in every caller. Once, at the end, is sooner done and no worse.
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    # Ctrl-C reaches only us, and `run` then ends the compiler.
    done = subprocess.run(command, env=environment, input=b"", capture_output=True, start_new_session=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise Error(f"error: cannot compile the timing model: {cause}; --core none runs without it")
    disk_cache.store(_key(run), done.stdout)
    return done.stdout


def _key(run: Run) -> tuple[str, str]:
    return run.__module__, host().name


def _address(cells: Cells) -> int:
    """Good until the array grows."""
    return cells.buffer_info()[0]
