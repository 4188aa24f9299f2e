"""Steers micro-ops into the pipes' queues, and books the cycles in which they will run.

A micro-op is steered at dispatch, before anyone knows when it will be ready. Pipes are booked in program order, so an
older micro-op always has priority, and a younger one fills any cycle that is left.
"""

from typing import Annotated

from simulator.native.structs import Array, Constant, Wired, listed
from simulator.native.subset import out_of_line
from simulator.timing.cores.core import MAX_QUEUES, QUEUE_BITS, Core
from simulator.timing.ops import MicroOp, Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.state import Cycle, Ring, Scratch, State

_CYCLES = 1024  # that can be booked ahead; dispatch waits rather than book further
# The queues' counts are packed into one word, so that one addition updates them all.
_COUNT_MASK = (1 << QUEUE_BITS) - 1
_NO_QUEUE = MAX_QUEUES * QUEUE_BITS  # the place of a count that stays 1


class Booking(State):
    """One coming cycle."""

    pipes: int  # a mask of those that are busy
    leaving: int  # the micro-ops that leave each queue

    def matters(self) -> bool:
        return self.pipes != 0


class Calendar(Ring):
    bookings: Annotated[Array[Booking], _CYCLES]

    def after(self, cycles: int) -> Booking:
        return self.bookings[self.first + cycles & _CYCLES - 1]

    def pass_by(self, cycles: int) -> int:
        """Drops the first few cycles, and returns the micro-ops that left the queues in them."""
        left = 0
        for ahead in range(min(cycles, self.live)):
            booking = self.after(ahead)
            left += booking.leaving
            booking.pipes = booking.leaving = 0
        self.first += cycles
        self.live = max(self.live - cycles, 0)
        return left


class Pipe(State):
    queue_shift: Constant  # the place of its queue's count
    queue_entry: Constant  # one, in that place; 0 if it has no queue
    busy_from: Scratch  # cycles in which it is known to be busy, which a search can skip
    busy_until: Scratch

    def matters(self) -> bool:
        return False


class Issue(State):
    now: Cycle  # the cycle of dispatch; nothing can be booked before it
    room: int  # the free entries of each queue
    calendar: Calendar  # from `now` on
    pipes: Array[Pipe]
    events: Wired[Events]

    def __init__(self, core: Core) -> None:
        assert core.out_of_order
        pipes = [Pipe(queue_shift=_NO_QUEUE)] * (1 + max(map(max, core.pipes.values())))
        self.room = 1 << _NO_QUEUE
        for queue, (pipe, size) in enumerate(core.out_of_order.queues.items()):
            pipes[pipe] = Pipe(queue_shift=QUEUE_BITS * queue, queue_entry=1 << QUEUE_BITS * queue)
            self.room += size << QUEUE_BITS * queue
        self.pipes = listed(pipes)

    def advance(self, cycle: int) -> None:
        """Moves dispatch on to this cycle, if it is not there yet."""
        if cycle > self.now:
            self.room += self.calendar.pass_by(cycle - self.now)
            self.now = cycle

    @out_of_line
    def _wait_until(self, cycle: int) -> None:
        self.advance(cycle)

    def issue(self, op: Op, ready: int) -> int:
        """Books an op's micro-ops, and returns when the last of them starts."""
        start = max(ready, self.now)
        for micro_op in op.micro_ops:
            start = max(start, self._book(micro_op, ready, micro_op.busy))
        self.events.issued(start)
        return start

    @out_of_line
    def book_once(self, micro_op: MicroOp, ready: int) -> int:
        """Books one cycle of a pipe, and returns it."""
        return self._book(micro_op, ready, 1)

    def _book(self, micro_op: MicroOp, ready: int, busy: int) -> int:
        """Takes a pipe's first free cycles. If they have gaps, it counts as having run in one piece up to the last."""
        number = self._steer(micro_op)
        while not self._room_for(number):
            self._wait_until(self.now + 1)
            number = self._steer(micro_op)
        self.events.took(number)
        cycle = self._take_cycle(number, max(ready, self.now))
        self.calendar.after(cycle - self.now).leaving += self.pipes[number].queue_entry
        self.room -= self.pipes[number].queue_entry
        for _ in range(1, busy):
            cycle = self._take_cycle(number, cycle + 1)
        return cycle + 1 - busy

    def _steer(self, micro_op: MicroOp) -> int:
        """The pipe whose queue has the most room."""
        best = number = micro_op.first_pipe
        most, others = self._room_for(best), micro_op.choices >> 1
        while others:
            number += 1
            room = self._room_for(number) * (others & 1)
            best, most = (number if room > most else best), max(room, most)
            others >>= 1
        return best

    def _room_for(self, number: int) -> int:
        return self.room >> (self.pipes[number].queue_shift & 63) & _COUNT_MASK

    def _take_cycle(self, number: int, cycle: int) -> int:
        """Marks a pipe's first free cycle from this one on, and returns it."""
        pipe, calendar, bit = self.pipes[number], self.calendar, 1 << number
        if pipe.busy_from <= cycle <= pipe.busy_until:
            cycle = pipe.busy_until
        else:
            pipe.busy_from = cycle
        while cycle < self.now + _CYCLES and calendar.after(cycle - self.now).pipes & bit:
            cycle += 1
        if cycle >= self.now + _CYCLES:
            self._wait_until(cycle + 1 - _CYCLES)
        calendar.after(cycle - self.now).pipes |= bit
        calendar.live = max(calendar.live, cycle + 1 - self.now)
        pipe.busy_until = cycle + 1
        return cycle
