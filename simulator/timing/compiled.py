"""The model's own functions, compiled by numba. Importing this module is what a short run avoids."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from simulator.timing import caches, in_order, predictor, records
from simulator.timing.in_order import Model

_MODULES = (caches, in_order, predictor, records)
# The model allocates nothing. Without numba's runtime, passing an array costs no reference counting.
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


def _views(model: Model) -> Model:
    """The same memory as numpy arrays. An array cannot grow while it has a view, so these are never kept."""
    return Model._make([np.frombuffer(cells, np.int64) for cells in model])


def _compile() -> Callable[..., tuple[int, int, int]]:
    for module in _MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                register_jitable(forceinline=True, **_OPTIONS)(function)
    sources = hashlib.sha256("".join(map(inspect.getsource, _MODULES)).encode()).hexdigest()

    def entry(model: Model, trace: Any, position: int, pc: int, left: int) -> tuple[int, int, int]:
        _ = sources  # numba's cache watches this file alone, but its key includes the closure
        return in_order.run(model, trace, position, pc, left)

    cells = numba.int64[::1]
    trace = cells.copy(readonly=True)
    signature = (numba.types.NamedUniTuple(cells, len(Model._fields), Model), trace, *[numba.int64] * 3)
    with event.install_listener("numba:compile", _Announcer()):
        compiled: Callable[..., tuple[int, int, int]] = numba.njit([signature], cache=True, **_OPTIONS)(entry)
    return compiled


_entry = _compile()


def run(model: Model, trace: memoryview, position: int, pc: int, left: int) -> tuple[int, int, int]:
    """`in_order.run`, at native speed."""
    return _entry(_views(model), np.frombuffer(trace.toreadonly(), np.int64), position, pc, left)
