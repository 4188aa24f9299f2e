"""An out-of-order core's back end: which pipes are taken in each coming cycle, and how full their queues are.

A micro-op is steered to a pipe at dispatch, before anyone knows when it will be ready. Pipes are booked in program
order, so an older micro-op always has priority, and a younger one fills any gap that is left.
The calendar is a ring of cycles from `NOW` on. For each it holds the mask of the pipes that are busy, and the
micro-ops that leave the queues. Counts by queue are packed into one word, so one subtraction updates them all.
"""

from simulator.timing.cells import Cells, filled
from simulator.timing.cores.core import MAX_PIPES, MAX_QUEUES, QUEUE_BITS, Core
from simulator.timing.model import OWN_CELLS
from simulator.timing.states import keep, keep_time

(
    NOW,  # the cycle of dispatch; nothing can be booked before it
    _RING_START,  # a cycle that has the calendar's first entry
    _BOOKED_END,  # nothing is booked from this cycle on
    _ROOM,  # free entries, by queue
    _SHIFTS,  # for each pipe, the place of its queue's count
) = range(OWN_CELLS, OWN_CELLS + 5)
_TAKES = _SHIFTS + MAX_PIPES  # what a micro-op takes from `_ROOM`: 0 if the pipe has no queue
_RUN_START = _TAKES + MAX_PIPES  # a run of cycles in which the pipe is known to be busy, which a search can skip
_RUN_END = _RUN_START + MAX_PIPES
_CALENDAR = _RUN_END + MAX_PIPES
_NO_QUEUE = MAX_QUEUES * QUEUE_BITS  # the place of a count that stays 1
_BUSY, _LEAVING = range(2)
_COUNT_MASK = (1 << QUEUE_BITS) - 1
_CYCLES = 1024  # in the ring; dispatch waits rather than book further ahead
AFTER_SCHEDULE = _CALENDAR + 2 * _CYCLES


def open_queues(pipeline: Cells, core: Core) -> None:
    assert core.out_of_order
    pipeline[_SHIFTS:_TAKES] = filled(MAX_PIPES, _NO_QUEUE)
    pipeline[_ROOM] = 1 << _NO_QUEUE
    for queue, (pipe, size) in enumerate(core.out_of_order.queues.items()):
        pipeline[_SHIFTS + pipe] = QUEUE_BITS * queue
        pipeline[_TAKES + pipe] = 1 << QUEUE_BITS * queue
        pipeline[_ROOM] += size << QUEUE_BITS * queue


def busy_pipes(pipeline: Cells, cycles: range) -> list[int]:
    """The mask of the pipes that are booked in each of these cycles."""
    return [
        pipeline[_entry(pipeline, cycle) + _BUSY] if 0 <= cycle - pipeline[NOW] < _CYCLES else 0 for cycle in cycles
    ]


def advance(pipeline: Cells, cycle: int) -> None:
    """Move dispatch on to this cycle, if it is not there yet."""
    while pipeline[NOW] < cycle:
        entry = _entry(pipeline, pipeline[NOW])
        pipeline[_ROOM] += pipeline[entry + _LEAVING]
        pipeline[entry + _BUSY] = pipeline[entry + _LEAVING] = 0
        pipeline[NOW] += 1


def book(pipeline: Cells, ready: int, first: int, choices: int, busy: int) -> int:
    """Dispatch a micro-op to one of the pipes in a mask that starts at `first`, and return the cycle it starts in.

    It takes the pipe's first free cycles. If they have gaps, it counts as having run in one piece up to the last.
    """
    pipe = _steer(pipeline, first, choices)
    while not _room(pipeline, pipe):
        advance(pipeline, pipeline[NOW] + 1)
        pipe = _steer(pipeline, first, choices)
    cycle = _take_cycle(pipeline, pipe, max(ready, pipeline[NOW]))
    pipeline[_entry(pipeline, cycle) + _LEAVING] += pipeline[_TAKES + pipe]
    pipeline[_ROOM] -= pipeline[_TAKES + pipe]
    for _ in range(1, busy):
        cycle = _take_cycle(pipeline, pipe, cycle + 1)
    return cycle + 1 - busy


def _steer(pipeline: Cells, first: int, choices: int) -> int:
    """The pipe whose queue has the most room."""
    best = pipe = first
    while choices > 1:
        choices >>= 1
        pipe += 1
        if choices & 1 and _room(pipeline, pipe) > _room(pipeline, best):
            best = pipe
    return best


def _room(pipeline: Cells, pipe: int) -> int:
    return pipeline[_ROOM] >> pipeline[_SHIFTS + pipe] & _COUNT_MASK


def _take_cycle(pipeline: Cells, pipe: int, cycle: int) -> int:
    """Mark the pipe's first free cycle from this one on, and return it."""
    if pipeline[_RUN_START + pipe] <= cycle <= pipeline[_RUN_END + pipe]:
        cycle = pipeline[_RUN_END + pipe]
    else:
        pipeline[_RUN_START + pipe] = cycle
    end = pipeline[NOW] + _CYCLES
    while cycle < end and pipeline[_entry(pipeline, cycle) + _BUSY] >> pipe & 1:
        cycle += 1
    if cycle >= end:
        advance(pipeline, cycle + 1 - _CYCLES)
    pipeline[_entry(pipeline, cycle) + _BUSY] |= 1 << pipe
    pipeline[_RUN_END + pipe] = cycle + 1
    pipeline[_BOOKED_END] = max(pipeline[_BOOKED_END], cycle + 1)
    return cycle


def _entry(pipeline: Cells, cycle: int) -> int:
    return _CALENDAR + 2 * (cycle - pipeline[_RING_START] & _CYCLES - 1)


def describe_schedule(pipeline: Cells, memo: Cells) -> None:
    """Give the memo the calendar, turned to start now."""
    now = pipeline[NOW]
    keep_time(memo, NOW, now)
    keep_time(memo, _RING_START, now)
    keep_time(memo, _BOOKED_END, max(pipeline[_BOOKED_END], now))
    keep(memo, _ROOM, pipeline[_ROOM])
    for ahead in range(pipeline[_BOOKED_END] - now):
        entry = _entry(pipeline, now + ahead)
        if pipeline[entry + _BUSY]:
            keep(memo, _CALENDAR + 2 * ahead + _BUSY, pipeline[entry + _BUSY])
            keep(memo, _CALENDAR + 2 * ahead + _LEAVING, pipeline[entry + _LEAVING])


def blank_schedule(pipeline: Cells) -> None:
    for cycle in range(pipeline[NOW], pipeline[_BOOKED_END]):
        pipeline[_entry(pipeline, cycle) + _BUSY] = pipeline[_entry(pipeline, cycle) + _LEAVING] = 0
    for cell in range(_RUN_START, _CALENDAR):
        pipeline[cell] = 0
