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
    model, laps = _model_of(core, ops), max(_LEAST_OPS // len(ops), _LEAST_LAPS)
    warm = _run(model, ops, laps)
    return (_run(model, ops, laps) - warm) / laps


def cycles_alone(core: Core, ops: Sequence[Op]) -> int:
    """Of one such lap, from an empty pipeline to its last result."""
    model = _model_of(core, ops)
    return _run(model, ops, 1) + model.pipeline.unfinished()[0]


def _model_of(core: Core, ops: Sequence[Op]) -> Model:
    core = core._replace(caches={}, tlbs={}, memory=core.memory._replace(forward=0, forward_failed=0))
    model = Model(cold_parts(core)._replace(accounts=lay_out(Accounts(1))))
    for position, op in enumerate(ops):
        model.parts.code.add(cells_of(op).tobytes(), 4 * position, 0)
    return model


def _run(model: Model, ops: Sequence[Op], laps: int) -> int:
    """Gives the cycle that the model has then reached."""
    entries = array("Q", [header(0, len(ops)), *[0] * sum(op.addresses for op in ops)]) * laps
    model.start_at(0)
    model.run(trace_of(entries), len(entries), routines.linked(model.signature))
    return model.pipeline.clock.cycle
