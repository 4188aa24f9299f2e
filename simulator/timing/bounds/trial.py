"""Times a loop body that exists only as ops, such as one that a hint is about to ask for."""

from array import array
from collections.abc import Sequence

from simulator.native import routines
from simulator.native.structs import cells_of, lay_out
from simulator.timing.accounts import Accounts
from simulator.timing.cores.core import Core
from simulator.timing.model import Model, cold_parts
from simulator.timing.ops import Op
from simulator.trace import header, trace_of

_LEAST_OPS, _LEAST_LAPS = 400, 4  # to warm up, and as many to measure


def cycles_a_lap(core: Core, ops: Sequence[Op]) -> float:
    """Only the last op may be a branch, and it is taken. Every access hits, is aligned, and waits for no store."""
    core = core._replace(caches={}, tlbs={}, memory=core.memory._replace(forward=0, forward_failed=0))
    model = Model(cold_parts(core)._replace(accounts=lay_out(Accounts(1))))
    for position, op in enumerate(ops):
        model.parts.code.add(cells_of(op).tobytes(), 4 * position, 0)
    laps = max(_LEAST_OPS // len(ops), _LEAST_LAPS)
    entries = array("Q", [header(0, len(ops)), *[0] * sum(op.addresses for op in ops)]) * laps
    trace, clocks = trace_of(entries), []
    for _ in range(2):
        model.start_at(0)
        model.run(trace, len(entries), routines.linked(model.signature))
        clocks.append(model.pipeline.clock.cycle)
    return (clocks[1] - clocks[0]) / laps
