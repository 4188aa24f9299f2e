"""The in-order pipeline. Everything from `run` down is both plain Python and numba's input.

The last cycle on the clock stays open to further instructions while it has free slots.
"""

from simulator.timing import records as field
from simulator.timing.caches import LINE_SHIFT
from simulator.timing.cells import Cells, filled
from simulator.timing.cores import Core
from simulator.timing.memo import recall, settle_accounts
from simulator.timing.memory import UNALIGNED_LATENCY
from simulator.timing.model import (
    BRANCH_ACCOUNT,
    BRANCH_PC,
    CACHE,
    CLOCK,
    FINISH,
    FINISH_ACCOUNT,
    FINISH_CAUSE,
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
from simulator.timing.questions import fetch_delay, miss_delay, predicted, probe
from simulator.timing.records import NO_ACCESS, NO_REGISTER, REGISTERS, WAITS_FOR_DATA
from simulator.timing.states import begin_state, keep, keep_time

(
    _WIDTH,
    _MISPREDICT_PENALTY,
    _TAKEN_INTERVAL,
    _LEAD,  # the most cycles before its issue that anything reads a register
    _PIPES,
    _FREE_SLOTS,
    _FETCHED_LINE,
    _TAKEN_PC,  # the last taken branch
    _TAKEN_CYCLE,
    _MISSES_END,  # when the data of every load so far has come
    _RING_START,  # a cycle that has the ring's first cell
    _READY,  # for each register, the cycle in which its value is ready
) = range(OWN_CELLS, OWN_CELLS + 12)
_WRITTEN = _READY + REGISTERS  # the cycle in which its writer issued, or in which the writer's miss ends
_CHAIN = _WRITTEN + REGISTERS  # the writer's chain
_LOADER = _CHAIN + REGISTERS  # the writer's account, if it missed
_REENTRIES = _LOADER + REGISTERS  # a ring of the cycles in which an earlier instruction enters a second pipe
_RING = 16
_NO_PIPE = 0
_PIPE_FREE = _REENTRIES + _RING  # for each pipe, the cycle in which it is free


def new_pipeline(core: Core) -> Cells:
    pipes = 1 + max((max(group) for group in core.pipes.values()), default=0)
    pipeline = filled(_READY) + filled(_PIPE_FREE - _READY + pipes, LONG_AGO)
    pipeline[_WIDTH] = core.width
    pipeline[_PIPES] = pipes
    pipeline[_MISPREDICT_PENALTY] = core.branches.mispredict
    pipeline[_TAKEN_INTERVAL] = core.branches.taken_interval
    pipeline[_LEAD] = field.longest_lead(core)
    pipeline[_FETCHED_LINE] = pipeline[_TAKEN_PC] = -1
    _blank(pipeline)
    return pipeline


def ready_cycle(pipeline: Cells, register: int) -> int:
    return pipeline[_READY + register]


def operands_cycle(model: Model, record: int) -> int:
    return _operands_ready(model, record)


def free_cycles(pipeline: Cells) -> Cells:
    """For each pipe, the cycle in which it is free."""
    return pipeline[_PIPE_FREE:]


def run(model: Model, trace: Cells, length: int, place: Place) -> Place:
    place = replay(model, trace, length, place, _execute, _resolve_branch, _recall)
    settle_accounts(model)
    return place


def _recall(model: Model, trace: Cells, length: int, position: int) -> int:
    return recall(model, trace, length, position, _describe, _blank)


def _execute(model: Model, record: int, pc: int, address: int) -> None:
    records = model.records
    account = records[record + field.ACCOUNT]

    _fetch(model, pc, account)
    if model.pipeline[_MISSES_END] >= model.pipeline[CLOCK]:
        _wait_for_misses(model, record)
    operands_ready = _operands_ready(model, record)
    stored, split = probe(model, record, address) if records[record + field.ACCESS] != NO_ACCESS else (0, 0)
    if records[record + field.ACCESS] == WAITS_FOR_DATA:
        operands_ready = max(operands_ready, stored)
    _wait(model, operands_ready, OPERAND, account)
    pipe, pipes_free = _pipes_free(model, record)
    _wait(model, pipes_free, UNIT, account)
    if records[record + field.YIELDS]:
        _yield_to_reentries(model, record, account)
    cycle = _take_slot(model, record, account)
    _occupy_pipes(model, record, pipe, cycle)

    early = records[record + field.EARLY] and operands_ready < cycle
    _write_results(model, record, cycle - 1 if early else cycle, account)
    if records[record + field.ACCESS] != NO_ACCESS:
        _access_memory(model, record, address, split, cycle, account)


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
        _stall(model, fetch_delay(model, line), CACHE, account)


def _wait_for_misses(model: Model, record: int) -> None:
    """A load that misses holds up only what reads its data. The wait is the load's."""
    pipeline, records = model.pipeline, model.records
    for read in range(record + field.READS, records[record + field.WRITES], 2):
        arrival = pipeline[_WRITTEN + records[read]]
        if arrival >= pipeline[CLOCK]:
            load_account = pipeline[_LOADER + records[read]]
            _wait(model, min(arrival + 1, pipeline[_READY + records[read]] - records[read + 1]), CACHE, load_account)


def _operands_ready(model: Model, record: int) -> int:
    """The first cycle of issue for which every operand comes in time."""
    records = model.records
    cycle = LONG_AGO
    read = record + field.READS
    while read < records[record + field.WRITES]:
        cycle = max(cycle, model.pipeline[_READY + records[read]] - records[read + 1])
        read += 2
    if records[record + field.ACCUMULATOR] != NO_REGISTER:
        cycle = max(cycle, _accumulator_ready(model, record))
    return cycle


def _accumulator_ready(model: Model, record: int) -> int:
    """An accumulator is read late, but never from the same cycle's instruction, nor from outside the chain."""
    pipeline, records = model.pipeline, model.records
    register, chain = records[record + field.ACCUMULATOR], records[record + field.CHAIN]
    if chain and pipeline[_CHAIN + register] != chain:
        return pipeline[_READY + register]
    return min(pipeline[_WRITTEN + register] + 1, pipeline[_READY + register])


def _yield_to_reentries(model: Model, record: int, account: int) -> None:
    cycle = model.pipeline[CLOCK] - _pairs(model, record)
    while model.pipeline[_reentry(model.pipeline, cycle)] == cycle:
        cycle += 1
        _wait(model, cycle, UNIT, account)


def _reentry(pipeline: Cells, cycle: int) -> int:
    return _REENTRIES + (cycle - pipeline[_RING_START] & _RING - 1)


def _pipes_free(model: Model, record: int) -> tuple[int, int]:
    """The pipe for the first use, which is most often the only one, and the cycle in which every use has a pipe."""
    use, end = model.records[record + field.USES], model.records[record + field.END]
    if use == end:
        return _NO_PIPE, LONG_AGO
    pipe = _soonest_pipe(model, use)
    cycle = model.pipeline[pipe]
    while use + 3 < end:
        use += 3
        cycle = max(cycle, model.pipeline[_soonest_pipe(model, use)])
    return pipe, cycle


def _occupy_pipes(model: Model, record: int, first_pipe: int, cycle: int) -> None:
    use = model.records[record + field.USES]
    if first_pipe != _NO_PIPE:
        model.pipeline[first_pipe] = cycle + model.records[use + 2]
    while use + 3 < model.records[record + field.END]:
        use += 3
        model.pipeline[_soonest_pipe(model, use)] = cycle + model.records[use + 2]
    if model.records[record + field.REENTERS]:
        reentry = cycle + model.records[record + field.REENTERS]
        model.pipeline[_reentry(model.pipeline, reentry)] = reentry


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


def _pairs(model: Model, record: int) -> bool:
    return model.pipeline[_FREE_SLOTS] != 0 and not model.records[record + field.LEADS]


def _take_slot(model: Model, record: int, account: int) -> int:
    """Issue, in the open cycle if the pairing rules allow, and return the cycle. A leader leads each of its beats."""
    pipeline, records = model.pipeline, model.records
    cycle = pipeline[CLOCK] - 1
    if not _pairs(model, record):
        cycle += 1
        charge(model, records[record + field.BEATS] if records[record + field.LEADS] else 1, ISSUE, account)
        pipeline[_FREE_SLOTS] = pipeline[_WIDTH]
    pipeline[_FREE_SLOTS] = 0 if records[record + field.HOLD] else pipeline[_FREE_SLOTS] - 1
    return cycle


def _access_memory(model: Model, record: int, address: int, split: int, cycle: int, account: int) -> None:
    _stall(model, split, UNIT, account)
    missed = miss_delay(model, record, address, cycle)
    if model.records[record + field.ACCESS] != WAITS_FOR_DATA:
        _stall(model, missed, CACHE, account)
    elif missed or split:
        _delay_data(model, record, missed, split * model.caches[UNALIGNED_LATENCY], account)


def _delay_data(model: Model, record: int, missed: int, unaligned: int, account: int) -> None:
    """Put off a load's results, but not its written-back base."""
    pipeline, records = model.pipeline, model.records
    end = records[record + field.USES] - 2 * records[record + field.WRITES_BACK]
    for write in range(records[record + field.WRITES], end, 2):
        register = records[write]
        pipeline[_WRITTEN + register] += missed
        pipeline[_LOADER + register] = account
        pipeline[_MISSES_END] = max(pipeline[_MISSES_END], pipeline[_WRITTEN + register])
        _set_ready(
            model, register, pipeline[_READY + register] + missed + unaligned, CACHE if missed else OPERAND, account
        )


def _write_results(model: Model, record: int, cycle: int, account: int) -> None:
    pipeline, records = model.pipeline, model.records
    write = records[record + field.WRITES]
    while write < records[record + field.USES]:
        register = records[write]
        pipeline[_WRITTEN + register] = cycle
        pipeline[_CHAIN + register] = records[record + field.CHAIN]
        _set_ready(model, register, cycle + records[write + 1], OPERAND, account)
        write += 2


def _set_ready(model: Model, register: int, ready: int, cause: int, account: int) -> None:
    pipeline = model.pipeline
    pipeline[_READY + register] = ready
    if ready > pipeline[FINISH]:
        pipeline[FINISH] = ready
        pipeline[FINISH_ACCOUNT] = account
        pipeline[FINISH_CAUSE] = cause


def _resolve_branch(model: Model, target: int) -> None:
    """Charge the last instruction, a branch, for going on at `target`."""
    pipeline = model.pipeline
    pc, account = pipeline[BRANCH_PC], pipeline[BRANCH_ACCOUNT]
    if not predicted(model, target):
        _stall(model, pipeline[_MISPREDICT_PENALTY], MISPREDICT, account)
    if target != pc + 4:
        # The front end keeps the last target at hand, so a loop's own branch is not held to the interval.
        cycle = pipeline[CLOCK] - 1
        if pc != pipeline[_TAKEN_PC]:
            cycle = max(cycle, pipeline[_TAKEN_CYCLE] + pipeline[_TAKEN_INTERVAL])
            _wait(model, cycle, FRONTEND, account)
        pipeline[_TAKEN_PC] = pc
        pipeline[_TAKEN_CYCLE] = cycle


def _describe(pipeline: Cells, memo: Cells) -> int:
    """Give the memo all that can still affect a count. Nothing will issue before the open cycle."""
    clock = pipeline[CLOCK]
    begin_state(memo, clock)
    keep_time(memo, CLOCK, clock)
    keep_time(memo, _RING_START, clock)
    keep(memo, _FREE_SLOTS, pipeline[_FREE_SLOTS])
    keep(memo, _FETCHED_LINE, pipeline[_FETCHED_LINE])
    if pipeline[FINISH] > clock:
        keep_time(memo, FINISH, pipeline[FINISH])
        keep(memo, FINISH_ACCOUNT, pipeline[FINISH_ACCOUNT])
        keep(memo, FINISH_CAUSE, pipeline[FINISH_CAUSE])
    if pipeline[_TAKEN_CYCLE] + pipeline[_TAKEN_INTERVAL] >= clock:
        keep_time(memo, _TAKEN_CYCLE, pipeline[_TAKEN_CYCLE])
        keep(memo, _TAKEN_PC, pipeline[_TAKEN_PC])
    if pipeline[_MISSES_END] >= clock:
        keep_time(memo, _MISSES_END, pipeline[_MISSES_END])
    _describe_registers(pipeline, memo, clock - 1)
    _describe_pipes(pipeline, memo, clock - 1)
    return clock


def _describe_registers(pipeline: Cells, memo: Cells, open_cycle: int) -> None:
    for register in range(REGISTERS):
        ready, written = pipeline[_READY + register], pipeline[_WRITTEN + register]
        if max(ready + pipeline[_LEAD], written + 1) >= open_cycle:
            keep_time(memo, _READY + register, ready)
            keep_time(memo, _WRITTEN + register, max(written, open_cycle - 2))
            keep(memo, _CHAIN + register, pipeline[_CHAIN + register])
            if written > open_cycle:
                keep(memo, _LOADER + register, pipeline[_LOADER + register])


def _describe_pipes(pipeline: Cells, memo: Cells, open_cycle: int) -> None:
    """Of the idle pipes, only the order in which they fell idle counts: it decides which is taken next."""
    end = _PIPE_FREE + pipeline[_PIPES]
    for pipe in range(_PIPE_FREE, end):
        free = pipeline[pipe]
        if free < open_cycle:
            free = open_cycle - pipeline[_PIPES]
            for other in range(_PIPE_FREE, end):
                free += pipeline[other] < pipeline[pipe]
        keep_time(memo, pipe, free)
    for cycle in range(open_cycle, open_cycle + _RING):
        if pipeline[_reentry(pipeline, cycle)] >= open_cycle:
            keep_time(memo, _REENTRIES + (cycle - open_cycle - 1 & _RING - 1), pipeline[_reentry(pipeline, cycle)])


def _blank(pipeline: Cells) -> None:
    pipeline[FINISH] = 0
    pipeline[_TAKEN_CYCLE] = pipeline[_MISSES_END] = LONG_AGO
    for cell in range(_READY, _CHAIN):
        pipeline[cell] = LONG_AGO
    for cell in range(_REENTRIES, _PIPE_FREE):
        pipeline[cell] = LONG_AGO
