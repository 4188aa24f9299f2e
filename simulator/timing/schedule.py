"""An out-of-order core's back end: which pipes are taken in each coming cycle, and how full their queues are.

A micro-op is steered to a pipe at dispatch, before anyone knows when it will be ready. Pipes are booked in program
order, so an older micro-op always has priority, and a younger one fills any gap that is left.
The calendar is a ring of cycles from `NOW` on. For each it holds the mask of the pipes that are busy, and the
micro-ops that leave the queues. Counts by queue are packed into one word, so one subtraction updates them all.
"""

from simulator.cores.core import MAX_PIPES, QUEUE_BITS, Core
from simulator.timing.cells import Cells, filled
from simulator.timing.model import OWN_CELLS

(
    NOW,  # the cycle of dispatch; nothing can be booked before it
    _ROOM,  # free entries, by queue
    _CALENDAR,  # where the ring starts
    _SHIFTS,  # for each pipe, the place of its queue's count
) = range(OWN_CELLS, OWN_CELLS + 4)
_TAKES = _SHIFTS + MAX_PIPES  # for each pipe, what a micro-op takes from `_ROOM`: 0 if the pipe has no queue
AFTER_SCHEDULE = _TAKES + MAX_PIPES
_BUSY, _LEAVING = range(2)
_COUNT_MASK = (1 << QUEUE_BITS) - 1
_CYCLES = 1024  # in the ring; dispatch waits rather than book further ahead


def add_schedule(pipeline: Cells, core: Core) -> None:
    assert core.out_of_order
    for queue, (pipe, size) in enumerate(core.out_of_order.queues.items()):
        pipeline[_SHIFTS + pipe] = QUEUE_BITS * queue
        pipeline[_TAKES + pipe] = 1 << QUEUE_BITS * queue
        pipeline[_ROOM] += size << QUEUE_BITS * queue
    pipeline[_CALENDAR] = len(pipeline)
    pipeline.extend(filled(2 * _CYCLES))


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
    return pipeline[_ROOM] >> pipeline[_SHIFTS + pipe] & _COUNT_MASK if pipeline[_TAKES + pipe] else _COUNT_MASK


def _take_cycle(pipeline: Cells, pipe: int, cycle: int) -> int:
    """Mark the pipe's first free cycle from this one on, and return it."""
    end = pipeline[NOW] + _CYCLES
    while cycle < end and pipeline[_entry(pipeline, cycle) + _BUSY] >> pipe & 1:
        cycle += 1
    if cycle >= end:
        advance(pipeline, cycle + 1 - _CYCLES)
    pipeline[_entry(pipeline, cycle) + _BUSY] |= 1 << pipe
    return cycle


def _entry(pipeline: Cells, cycle: int) -> int:
    return pipeline[_CALENDAR] + 2 * (cycle & _CYCLES - 1)
