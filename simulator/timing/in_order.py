"""The in-order pipeline. Everything from `run` down is both plain Python and numba's input.

The last cycle on the clock stays open to further instructions while it has free slots.
"""

from collections.abc import Sequence

from simulator.cores import Core
from simulator.timing import records as field
from simulator.timing.caches import INSTRUCTION_SIDE, LINE_SHIFT, fetch_data, fetch_line
from simulator.timing.cells import Cells, filled
from simulator.timing.model import (
    BRANCH_ACCOUNT,
    BRANCH_KIND,
    BRANCH_PC,
    CACHE,
    CLOCK,
    FINISH,
    FINISH_ACCOUNT,
    FRONTEND,
    ISSUE,
    LONG_AGO,
    MISPREDICT,
    OPERAND,
    OWN_CELLS,
    UNIT,
    Model,
    Place,
    charge,
    replay,
)
from simulator.timing.predictor import predicts
from simulator.timing.records import NO_ACCESS, REGISTERS, WAITS_FOR_DATA

(
    _WIDTH,
    _MISPREDICT_PENALTY,
    _TAKEN_INTERVAL,
    _FREE_SLOTS,
    _FETCHED_LINE,
    _TAKEN_PC,  # the last taken branch
    _TAKEN_CYCLE,
    _READY,  # for each register, the cycle in which its value is ready
) = range(OWN_CELLS, OWN_CELLS + 8)
_PIPE_FREE = _READY + REGISTERS  # for each pipe, the cycle in which it is free


def new_pipeline(core: Core) -> Cells:
    pipes = 1 + max((max(group) for group in core.pipes.values()), default=0)
    pipeline = filled(_READY) + filled(REGISTERS + pipes, LONG_AGO)
    pipeline[_WIDTH] = core.width
    pipeline[_MISPREDICT_PENALTY] = core.branches.mispredict
    pipeline[_TAKEN_INTERVAL] = core.branches.taken_interval
    pipeline[_FETCHED_LINE] = pipeline[_TAKEN_PC] = -1
    pipeline[_TAKEN_CYCLE] = LONG_AGO
    return pipeline


def run(model: Model, trace: Sequence[int], position: int, pc: int, left: int) -> Place:
    return replay(model, trace, (position, pc, left), _execute, _resolve_branch)


def _execute(model: Model, record: int, pc: int, address: int) -> None:
    records = model.records
    account = records[record + field.ACCOUNT]

    _fetch(model, pc, account)
    operands_ready = _operands_ready(model, record)
    _wait(model, operands_ready, OPERAND, account)
    _wait(model, _pipes_free(model, record), UNIT, account)
    cycle = _take_slot(model, record, account)
    _occupy_pipes(model, record, cycle)

    if records[record + field.ACCESS] != NO_ACCESS:
        cycle += _access_memory(model, record, address, account)
    if records[record + field.EARLY] and operands_ready < cycle:
        cycle -= 1
    _write_results(model, record, cycle, account)


def _wait(model: Model, cycle: int, cause: int, account: int) -> None:
    """Let nothing issue before this cycle."""
    if cycle >= model.pipeline[CLOCK]:
        model.pipeline[_FREE_SLOTS] = 0
        charge(model, cycle - model.pipeline[CLOCK], cause, account)


def _stall(model: Model, cycles: int, cause: int, account: int) -> None:
    if cycles:
        _wait(model, model.pipeline[CLOCK] + cycles, cause, account)


def _fetch(model: Model, pc: int, account: int) -> None:
    line = pc >> model.caches[LINE_SHIFT]
    if line != model.pipeline[_FETCHED_LINE]:
        model.pipeline[_FETCHED_LINE] = line
        _stall(model, fetch_line(model.caches, INSTRUCTION_SIDE, line), CACHE, account)


def _operands_ready(model: Model, record: int) -> int:
    """The first cycle of issue for which every operand comes in time."""
    records = model.records
    cycle = LONG_AGO
    read = record + field.READS
    while read < records[record + field.WRITES]:
        cycle = max(cycle, model.pipeline[_READY + records[read]] - records[read + 1])
        read += 2
    return cycle


def _pipes_free(model: Model, record: int) -> int:
    cycle = LONG_AGO
    use = model.records[record + field.USES]
    while use < model.records[record + field.END]:
        cycle = max(cycle, model.pipeline[_soonest_pipe(model, use)])
        use += 3
    return cycle


def _occupy_pipes(model: Model, record: int, cycle: int) -> None:
    use = model.records[record + field.USES]
    while use < model.records[record + field.END]:
        model.pipeline[_soonest_pipe(model, use)] = cycle + model.records[use + 2]
        use += 3


def _soonest_pipe(model: Model, use: int) -> int:
    """The cell of the pipe that is free first, among those that would do."""
    best = pipe = _PIPE_FREE + model.records[use]
    others = model.records[use + 1] >> 1
    while others:
        pipe += 1
        if others & 1 and model.pipeline[pipe] < model.pipeline[best]:
            best = pipe
        others >>= 1
    return best


def _take_slot(model: Model, record: int, account: int) -> int:
    """Issue, in the open cycle if the pairing rules allow, and return the cycle."""
    pipeline = model.pipeline
    if pipeline[_FREE_SLOTS] == 0 or model.records[record + field.LEADS]:
        charge(model, 1, ISSUE, account)
        pipeline[_FREE_SLOTS] = pipeline[_WIDTH]
    pipeline[_FREE_SLOTS] -= 1
    cycle = pipeline[CLOCK] - 1
    if model.records[record + field.HOLD]:
        _wait(model, cycle + model.records[record + field.HOLD], ISSUE, account)
    return cycle


def _access_memory(model: Model, record: int, address: int, account: int) -> int:
    """A load that misses stops the pipeline, for the cycles returned. A store or prefetch only fills the caches."""
    delay = fetch_data(model.caches, address, model.records[record + field.ACCESS_SIZE])
    if model.records[record + field.ACCESS] != WAITS_FOR_DATA:
        return 0
    _stall(model, delay, CACHE, account)
    return delay


def _write_results(model: Model, record: int, cycle: int, account: int) -> None:
    pipeline, records = model.pipeline, model.records
    write = records[record + field.WRITES]
    while write < records[record + field.USES]:
        ready = cycle + records[write + 1]
        pipeline[_READY + records[write]] = ready
        if ready > pipeline[FINISH]:
            pipeline[FINISH] = ready
            pipeline[FINISH_ACCOUNT] = account
        write += 2


def _resolve_branch(model: Model, target: int) -> None:
    """Charge the last instruction, a branch, for going on at `target`."""
    pipeline = model.pipeline
    kind, pc, account = pipeline[BRANCH_KIND], pipeline[BRANCH_PC], pipeline[BRANCH_ACCOUNT]
    if not predicts(model.predictor, kind, pc, target):
        _stall(model, pipeline[_MISPREDICT_PENALTY], MISPREDICT, account)
    if target != pc + 4:
        # The front end keeps the last target at hand, so a loop's own branch is not held to the interval.
        cycle = pipeline[CLOCK] - 1
        if pc != pipeline[_TAKEN_PC]:
            cycle = max(cycle, pipeline[_TAKEN_CYCLE] + pipeline[_TAKEN_INTERVAL])
            _wait(model, cycle, FRONTEND, account)
        pipeline[_TAKEN_PC] = pc
        pipeline[_TAKEN_CYCLE] = cycle
