"""The out-of-order pipeline. Everything from `run` down is both plain Python and numba's input.

Instructions are dispatched in order, start when their operands and pipes allow, and retire in order. Registers are
renamed, so only true dependencies delay. The clock follows retirement: a cycle of `issue` for each `width` slots,
and between those, the cycles for which the oldest instruction is not finished. Such a stall is charged to that
instruction, under the cause that made it late, which may lie further up its chain of operands.
"""

from simulator.timing import records as field
from simulator.timing.caches import LINE_SHIFT
from simulator.timing.cells import Cells, filled
from simulator.timing.cores import Core
from simulator.timing.memo import recall, settle_accounts
from simulator.timing.memory import UNALIGNED_LATENCY
from simulator.timing.model import (
    BRANCH_ACCOUNT,
    BRANCH_KIND,
    BRANCH_PC,
    CACHE,
    CLOCK,
    FRONTEND,
    ISSUE,
    LONG_AGO,
    MISPREDICT,
    OPERAND,
    UNIT,
    Model,
    Place,
    charge,
    replay,
)
from simulator.timing.questions import fetch_delay, miss_delay, predicted, probe
from simulator.timing.records import NO_ACCESS, NO_REGISTER, REGISTERS, WAITS_FOR_DATA
from simulator.timing.schedule import AFTER_SCHEDULE, NOW, advance, blank_schedule, book, describe_schedule, open_queues
from simulator.timing.states import begin_state, keep, keep_time

(
    _WIDTH,
    _WINDOW_SIZE,
    _MISPREDICT_PENALTY,
    _TAKEN_INTERVAL,
    _LEAD,  # the most cycles before its issue that anything reads a register
    _DISPATCHED,  # slots used in the cycle of dispatch
    _RETIRE_SLOTS,  # left over from the last cycle of `issue`
    _OLDEST,  # the window's entry that the next instruction needs
    _FETCHED_LINE,
    _TAKEN_CYCLE,  # when the last taken branch was dispatched
    _LAST_DONE,  # when the latest instruction finished
    _BUBBLE_SLOTS,  # that the front end's last gap left empty, and that no stall has been charged to yet
    _BUBBLE_END,
    _BUBBLE_CAUSE,
    _BUBBLE_ACCOUNT,
    _VALUES,  # for each register, the cells below
) = range(AFTER_SCHEDULE, AFTER_SCHEDULE + 16)
(
    _READY,
    _ORIGIN,  # when the chain that made it last started from a dispatch
    _QUEUED,  # cycles that the chain has waited for pipes, less those that were charged
    _FORWARDS_TO,  # the `chain` of the class that wrote it
    _VALUE_SIZE,
) = range(5)
_NO_OPERAND = _VALUES + REGISTERS * _VALUE_SIZE  # a value that was always ready
_WINDOW = _NO_OPERAND + _VALUE_SIZE  # a ring of the cycles in which the latest instructions retire


def new_pipeline(core: Core) -> Cells:
    assert core.out_of_order
    pipeline = filled(_WINDOW + core.out_of_order.window)
    pipeline[_WIDTH] = core.width
    pipeline[_WINDOW_SIZE] = core.out_of_order.window
    pipeline[_MISPREDICT_PENALTY] = core.branches.mispredict
    pipeline[_TAKEN_INTERVAL] = core.branches.taken_interval
    pipeline[_LEAD] = field.longest_lead(core)
    pipeline[_FETCHED_LINE] = -1
    _blank(pipeline)
    open_queues(pipeline, core)
    return pipeline


def ready_cycle(pipeline: Cells, register: int) -> int:
    return pipeline[_VALUES + register * _VALUE_SIZE + _READY]


def operands_cycle(model: Model, record: int) -> int:
    return _operands_ready(model, record)[0]


def last_done(pipeline: Cells) -> int:
    return pipeline[_LAST_DONE]


def run(model: Model, trace: Cells, length: int, place: Place) -> Place:
    place = replay(model, trace, length, place, _execute, _resolve_branch, _recall)
    settle_accounts(model)
    return place


def _recall(model: Model, trace: Cells, length: int, position: int) -> int:
    return recall(model, trace, length, position, _describe, _blank)


def _execute(model: Model, record: int, pc: int, address: int) -> None:
    pipeline, records = model.pipeline, model.records
    account = records[record + field.ACCOUNT]
    _fetch(model, pc, account)
    _dispatch(model, record)
    dispatched = pipeline[NOW]

    ready, last = _operands_ready(model, record)
    origin, queued = (pipeline[last + _ORIGIN], pipeline[last + _QUEUED]) if ready >= dispatched else (dispatched, 0)
    base_ready = _update_base(model, record) if records[record + field.WRITES_BACK] else 0
    stored, split = probe(model, record, address) if records[record + field.ACCESS] != NO_ACCESS else (0, 0)
    if records[record + field.ACCESS] == WAITS_FOR_DATA:
        ready = max(ready, stored)
    start = _book_pipes(model, record, ready)
    queued += start - max(ready, dispatched)

    missed = 0
    if records[record + field.ACCESS] != NO_ACCESS:
        if split:
            start = _split_access(model, record, start)
        missed = miss_delay(model, record, address, start)
    done = start + missed + records[record + field.LATENCY]

    if pipeline[NOW] > dispatched:  # a queue was full, so the instruction opened a later cycle
        pipeline[_DISPATCHED] = records[record + field.SLOTS]
        pipeline[_BUBBLE_SLOTS] = 0  # and the front end has caught up
    queued -= _retire(model, record, max(done, base_ready), missed, origin, queued)
    _write_results(model, record, done, origin, queued)
    pipeline[_LAST_DONE] = done


def _fetch(model: Model, pc: int, account: int) -> None:
    line = pc >> model.caches[LINE_SHIFT]
    if line != model.pipeline[_FETCHED_LINE]:
        model.pipeline[_FETCHED_LINE] = line
        delay = fetch_delay(model, line)
        if delay:
            _starve(model, model.pipeline[NOW] + delay, CACHE, account)


def _dispatch(model: Model, record: int) -> None:
    """Take slots, once the window has room. An instruction's slots may spill into the following cycles."""
    pipeline, records = model.pipeline, model.records
    cycle = pipeline[NOW]
    while pipeline[_DISPATCHED] >= pipeline[_WIDTH]:
        pipeline[_DISPATCHED] -= pipeline[_WIDTH]
        cycle += 1
    room = pipeline[CLOCK] if records[record + field.HOLD] else pipeline[_WINDOW + pipeline[_OLDEST]]
    if room > cycle:
        cycle = room
        pipeline[_DISPATCHED] = pipeline[_BUBBLE_SLOTS] = 0
    advance(pipeline, cycle)
    pipeline[_DISPATCHED] += records[record + field.SLOTS]


def _operands_ready(model: Model, record: int) -> tuple[int, int]:
    """`_last_operand` for all the reads. An accumulator that comes from outside its `chain` is not read late."""
    pipeline, records = model.pipeline, model.records
    ready, last = _last_operand(model, record + field.READS, records[record + field.WRITES])
    if records[record + field.CHAIN] and records[record + field.ACCUMULATOR] != NO_REGISTER:
        value = _VALUES + records[record + field.ACCUMULATOR] * _VALUE_SIZE
        if pipeline[value + _FORWARDS_TO] != records[record + field.CHAIN] and pipeline[value + _READY] > ready:
            return pipeline[value + _READY], value
    return ready, last


def _last_operand(model: Model, read: int, end: int) -> tuple[int, int]:
    """The first start for which all of these reads come in time, and the value that comes last."""
    cycle, last = LONG_AGO, _NO_OPERAND
    while read < end:
        value = _VALUES + model.records[read] * _VALUE_SIZE
        ready = model.pipeline[value + _READY] - model.records[read + 1]
        if ready > cycle:
            cycle, last = ready, value
        read += 2
    return cycle, last


def _update_base(model: Model, record: int) -> int:
    """The first micro-op and the last write. It needs only the address, so it does not wait for any data."""
    pipeline, records = model.pipeline, model.records
    ready, last = _last_operand(model, record + field.READS, records[record + field.DATA_READS])
    origin = pipeline[last + _ORIGIN] if ready >= pipeline[NOW] else pipeline[NOW]
    use = records[record + field.USES]
    done = book(pipeline, ready, records[use], records[use + 1], records[use + 2]) + records[use - 1]
    _write(pipeline, records[use - 2], done, origin, 0, 0)
    return done


def _book_pipes(model: Model, record: int, ready: int) -> int:
    """Book every micro-op but the base's update, and return when the last of them starts."""
    records = model.records
    start = max(ready, model.pipeline[NOW])
    use = records[record + field.USES] + 3 * records[record + field.WRITES_BACK]
    while use < records[record + field.END]:
        start = max(start, book(model.pipeline, ready, records[use], records[use + 1], records[use + 2]))
        use += 3
    return start


def _split_access(model: Model, record: int, start: int) -> int:
    """An access that straddles a boundary repeats its first micro-op. Returns when its latency starts to count."""
    records = model.records
    loads = records[record + field.ACCESS] == WAITS_FOR_DATA
    use = records[record + field.USES] + 3 * records[record + field.WRITES_BACK]
    if use < records[record + field.END]:
        start = book(model.pipeline, start, records[use], records[use + 1], 1)
    return start + loads * model.caches[UNALIGNED_LATENCY]


def _write_results(model: Model, record: int, done: int, origin: int, queued: int) -> None:
    records = model.records
    write = records[record + field.WRITES]
    while write < records[record + field.USES] - 2 * records[record + field.WRITES_BACK]:
        _write(model.pipeline, records[write], done, origin, queued, records[record + field.CHAIN])
        write += 2


def _write(pipeline: Cells, register: int, ready: int, origin: int, queued: int, chain: int) -> None:
    value = _VALUES + register * _VALUE_SIZE
    pipeline[value + _READY] = ready
    pipeline[value + _ORIGIN] = origin
    pipeline[value + _QUEUED] = queued
    pipeline[value + _FORWARDS_TO] = chain


def _retire(model: Model, record: int, done: int, missed: int, origin: int, queued: int) -> int:
    """Move the clock past this instruction, and return the cycles that were charged to busy pipes."""
    pipeline = model.pipeline
    account = model.records[record + field.ACCOUNT]
    pipeline[_RETIRE_SLOTS] -= model.records[record + field.SLOTS]
    while pipeline[_RETIRE_SLOTS] < 0:
        pipeline[_RETIRE_SLOTS] += pipeline[_WIDTH]
        charge(model, 1, ISSUE, account)

    for_pipes = 0
    if done > pipeline[CLOCK]:
        if missed:
            charge(model, min(missed, done - pipeline[CLOCK]), CACHE, account)
        if origin >= pipeline[_BUBBLE_END] and pipeline[_BUBBLE_SLOTS] >= pipeline[_WIDTH]:
            _charge_bubble(model, done)
        for_pipes = min(queued, done - pipeline[CLOCK])
        charge(model, for_pipes, UNIT, account)
        charge(model, done - pipeline[CLOCK], OPERAND, account)

    pipeline[_WINDOW + pipeline[_OLDEST]] = pipeline[CLOCK]
    pipeline[_OLDEST] = pipeline[_OLDEST] + 1 if pipeline[_OLDEST] + 1 < pipeline[_WINDOW_SIZE] else 0
    return for_pipes


def _charge_bubble(model: Model, until: int) -> None:
    pipeline = model.pipeline
    cycles = min(pipeline[_BUBBLE_SLOTS] // pipeline[_WIDTH], until - pipeline[CLOCK])
    pipeline[_BUBBLE_SLOTS] -= cycles * pipeline[_WIDTH]
    charge(model, cycles, pipeline[_BUBBLE_CAUSE], pipeline[_BUBBLE_ACCOUNT])


def _starve(model: Model, cycle: int, cause: int, account: int) -> None:
    """Dispatch nothing before this cycle. That costs nothing as long as older instructions keep the clock ahead."""
    pipeline = model.pipeline
    empty = (cycle - pipeline[NOW]) * pipeline[_WIDTH] - pipeline[_DISPATCHED]
    if empty <= 0:
        return
    advance(pipeline, cycle)
    pipeline[_DISPATCHED] = 0
    if pipeline[_BUBBLE_SLOTS] >= pipeline[_WIDTH]:  # older work hid the previous gap
        pipeline[_BUBBLE_SLOTS] = 0
    pipeline[_BUBBLE_SLOTS] += empty
    pipeline[_BUBBLE_END] = cycle
    pipeline[_BUBBLE_CAUSE] = cause
    pipeline[_BUBBLE_ACCOUNT] = account
    if cycle > pipeline[CLOCK]:
        _charge_bubble(model, cycle)


def _resolve_branch(model: Model, target: int) -> None:
    """Charge the last instruction, a branch, for going on at `target`."""
    pipeline = model.pipeline
    pc, account = pipeline[BRANCH_PC], pipeline[BRANCH_ACCOUNT]
    if not predicted(model, target):
        _starve(model, pipeline[_LAST_DONE] + pipeline[_MISPREDICT_PENALTY], MISPREDICT, account)
    elif target != pc + 4:
        # A taken branch ends its fetch group.
        _starve(model, max(pipeline[NOW] + 1, pipeline[_TAKEN_CYCLE] + pipeline[_TAKEN_INTERVAL]), FRONTEND, account)
        pipeline[_TAKEN_CYCLE] = pipeline[NOW]


def _describe(pipeline: Cells, memo: Cells) -> int:
    """Give the memo all that can still affect a count. Nothing will start before the cycle of dispatch."""
    now = pipeline[NOW]
    begin_state(memo, now)
    keep_time(memo, CLOCK, pipeline[CLOCK])
    keep(memo, _DISPATCHED, pipeline[_DISPATCHED])
    keep(memo, _RETIRE_SLOTS, pipeline[_RETIRE_SLOTS])
    keep(memo, _FETCHED_LINE, pipeline[_FETCHED_LINE])
    keep(memo, _BUBBLE_SLOTS, pipeline[_BUBBLE_SLOTS])
    if pipeline[BRANCH_KIND]:
        keep_time(memo, _LAST_DONE, pipeline[_LAST_DONE])
    if pipeline[_TAKEN_CYCLE] + pipeline[_TAKEN_INTERVAL] > now + 1:
        keep_time(memo, _TAKEN_CYCLE, pipeline[_TAKEN_CYCLE])
    if pipeline[_BUBBLE_SLOTS] >= pipeline[_WIDTH]:
        keep_time(memo, _BUBBLE_END, now)
        keep(memo, _BUBBLE_CAUSE, pipeline[_BUBBLE_CAUSE])
        keep(memo, _BUBBLE_ACCOUNT, pipeline[_BUBBLE_ACCOUNT])
    _describe_values(pipeline, memo)
    _describe_window(pipeline, memo)
    describe_schedule(pipeline, memo)
    return now


def _describe_values(pipeline: Cells, memo: Cells) -> None:
    """Of an origin, all that counts is whether it follows a gap that can still be charged."""
    for value in range(_VALUES, _NO_OPERAND, _VALUE_SIZE):
        if pipeline[value + _READY] + pipeline[_LEAD] >= pipeline[NOW]:
            keep_time(memo, value + _READY, pipeline[value + _READY])
            if pipeline[_BUBBLE_SLOTS] >= pipeline[_WIDTH] and pipeline[value + _ORIGIN] >= pipeline[_BUBBLE_END]:
                keep_time(memo, value + _ORIGIN, pipeline[NOW])
            for cell in range(value + _QUEUED, value + _VALUE_SIZE):
                if pipeline[cell]:
                    keep(memo, cell, pipeline[cell])


def _describe_window(pipeline: Cells, memo: Cells) -> None:
    """The entries that will be freed later than dispatch could need them, in a ring turned to start at the oldest."""
    entry = pipeline[_OLDEST]
    for place in range(pipeline[_WINDOW_SIZE] - 1, -1, -1):
        entry = (entry or pipeline[_WINDOW_SIZE]) - 1
        if pipeline[_WINDOW + entry] <= pipeline[NOW]:
            break
        if (pipeline[_WINDOW + entry] - pipeline[NOW]) * pipeline[_WIDTH] > place:
            keep_time(memo, _WINDOW + place, pipeline[_WINDOW + entry])


def _blank(pipeline: Cells) -> None:
    pipeline[_TAKEN_CYCLE] = LONG_AGO
    pipeline[_OLDEST] = 0
    for cell in range(_VALUES, _WINDOW + pipeline[_WINDOW_SIZE]):
        pipeline[cell] = 0
    for value in range(_VALUES, _WINDOW, _VALUE_SIZE):
        pipeline[value + _READY] = LONG_AGO
    blank_schedule(pipeline)
