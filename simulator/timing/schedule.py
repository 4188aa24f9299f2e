"""An out-of-order core's back end: which pipes are taken in each coming cycle, and how full the issue queues are.

Instructions book their pipes in program order, so an older one always has priority, and a younger one fills any gap
that is left. The calendar is a ring of cycles from `NOW` on. For each it holds the mask of the pipes that are busy,
and the micro-ops that leave the queues. Counts by queue are packed into one word, a byte for each.
"""

from simulator.cores import Core
from simulator.timing.cells import Cells, filled
from simulator.timing.model import OWN_CELLS

(
    NOW,  # the cycle of dispatch; nothing can be booked before it
    _WAITING,  # by queue, plus the bias that sets a byte's top bit when its queue overflows
    _HORIZON,  # how far ahead bookings may reach: half of the ring, so that a search ends before it wraps
    _RING_MASK,
    _CALENDAR,  # where the ring starts
    AFTER_SCHEDULE,
) = range(OWN_CELLS, OWN_CELLS + 6)
_BUSY, _LEAVING = range(2)
_OVERFLOW = 0x80_8080_8080_8080
_LEAST_HORIZON = 1024


def add_calendar(pipeline: Cells, core: Core) -> None:
    assert core.out_of_order
    longest = 0
    for cost, overrides in core.classes.values():
        for uses in (cost.uses, *(fields.get("uses", {}) for _, fields in overrides)):
            longest = max([longest, *uses.values()])
    pipeline[_HORIZON] = max(_LEAST_HORIZON, 1 << longest.bit_length())
    pipeline[_RING_MASK] = 2 * pipeline[_HORIZON] - 1
    pipeline[_CALENDAR] = len(pipeline)
    pipeline[_WAITING] = sum(0x7F - size << 8 * queue for queue, size in enumerate(core.out_of_order.queues.values()))
    pipeline.extend(filled(4 * pipeline[_HORIZON]))


def advance(pipeline: Cells, cycle: int) -> None:
    """Move dispatch on to this cycle, if it is not there yet."""
    while pipeline[NOW] < cycle:
        entry = _entry(pipeline, pipeline[NOW])
        pipeline[_WAITING] -= pipeline[entry + _LEAVING]
        pipeline[entry + _BUSY] = pipeline[entry + _LEAVING] = 0
        pipeline[NOW] += 1


def book(pipeline: Cells, ready: int, pipes: int, busy: int, queue: int) -> int:
    """Dispatch a micro-op, give it the first of these pipes to be free for `busy` cycles, and return its start."""
    while (pipeline[_WAITING] + queue) & _OVERFLOW:
        advance(pipeline, pipeline[NOW] + 1)
    start = max(ready, pipeline[NOW])
    advance(pipeline, start - pipeline[_HORIZON])
    free = _free_pipes(pipeline, start, pipes, busy)
    while not free:
        start += 1
        free = _free_pipes(pipeline, start, pipes, busy)
    advance(pipeline, start + busy - pipeline[_HORIZON])
    for cycle in range(start, start + busy):
        pipeline[_entry(pipeline, cycle) + _BUSY] |= free & -free
    pipeline[_entry(pipeline, start) + _LEAVING] += queue
    pipeline[_WAITING] += queue
    return start


def _free_pipes(pipeline: Cells, start: int, pipes: int, busy: int) -> int:
    cycle = start
    while pipes and cycle < start + busy:
        pipes &= ~pipeline[_entry(pipeline, cycle) + _BUSY]
        cycle += 1
    return pipes


def _entry(pipeline: Cells, cycle: int) -> int:
    return pipeline[_CALENDAR] + 2 * (cycle & pipeline[_RING_MASK])
