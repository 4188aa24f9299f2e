"""Makes a call more than once, so that the last finds the caches and the predictor warm."""

from typing import Any

from optab.calls.call import Arguments, Call
from simulator.process.calling import Caller

WARM = 2


def repeat(caller: Caller, call: Call, arguments: Arguments, times: int, warnings: list[str]) -> Any:
    """Gives the last result. `warnings` gets those of every call, even of one that faults."""
    inputs = [(array, array.copy()) for array in arguments.arrays.values()] if times > 1 else []
    for _ in range(times):
        for array, values in inputs:  # Or a sort would be timed on what it has sorted.
            array[...] = values
        try:
            value = caller.call(call.function, arguments.values, call.returns)
        finally:
            warnings += [each for each in caller.warnings if each not in warnings]
    return value
