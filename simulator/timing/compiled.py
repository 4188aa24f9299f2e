"""The model's own functions, compiled by numba. Importing this module is what a short run avoids."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, register_jitable

from simulator.timing import (
    caches,
    in_order,
    memory,
    model,
    out_of_order,
    predictor,
    prefetcher,
    records,
    schedule,
    store_queue,
)
from simulator.timing.model import Model, Place, Run

_MODULES = (caches, in_order, out_of_order, schedule, model, predictor, records, memory, prefetcher, store_queue)
# The model allocates nothing, so it needs none of numba's reference counting.
_OPTIONS = {"_nrt": False}


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says why the wait is long. numba sends its compile event only when its cache has no answer."""

    announced = False

    def on_start(self, _: object) -> None:
        if not self.announced:
            print("optab: compiling the timing model (once; it is cached)", file=sys.stderr)
            self.announced = True

    def on_end(self, _: object) -> None:
        pass


@intrinsic  # type: ignore[untyped-decorator]
def _cells_at(_: object, address: Any) -> tuple[Any, Callable[..., Any]]:
    """Cells as a bare pointer: numba would test every index into an array for being negative."""
    pointer = numba.types.CPointer(numba.int64)

    def generate(context: Any, builder: Any, _: object, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(address), generate


@cache
def _register_functions() -> None:
    for module in _MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                register_jitable(forceinline=True, **_OPTIONS)(function)


@cache
def compile_run(run: Run) -> Run:
    """A pipeline's `run`, at native speed."""
    _register_functions()
    sources = hashlib.sha256("".join(map(inspect.getsource, _MODULES)).encode()).hexdigest()

    def entry(at: tuple[int, ...], trace: Any, position: int, pc: int, left: int) -> Place:
        _ = sources  # numba's cache watches this file alone, but its key includes the closure
        cells = Model(_cells_at(at[0]), _cells_at(at[1]), _cells_at(at[2]), _cells_at(at[3]), _cells_at(at[4]))
        return run(cells, trace, position, pc, left)

    entry.__qualname__ = run.__module__  # a cache file for each pipeline, as two processes may write them at once
    entries = numba.int64[::1].copy(readonly=True)
    signature = (numba.types.UniTuple(numba.int64, len(Model._fields)), entries, *[numba.int64] * 3)
    with event.install_listener("numba:compile", _Announcer()):
        native: Callable[..., Place] = numba.njit([signature], cache=True, **_OPTIONS)(entry)

    def run_natively(arrays: Model, trace: memoryview, position: int, pc: int, left: int) -> Place:
        addresses = tuple(cells.buffer_info()[0] for cells in arrays)  # an array moves when it grows
        return native(addresses, np.frombuffer(trace.toreadonly(), np.int64), position, pc, left)

    return run_natively
