"""Steers micro-ops into the pipes' queues, and books the cycles in which they will run.

A micro-op is steered at dispatch, before anyone knows when it will be ready. Pipes are booked in program order, so an
older micro-op always has priority, and a younger one fills any cycle that is left.
"""

from typing import Annotated

from simulator.native.structs import Array, Constant, Wired, listed
from simulator.native.subset import out_of_line
from simulator.timing.cores.core import MAX_LIMIT, MAX_QUEUES, QUEUE_BITS, Core
from simulator.timing.ops import LOADS, NO_ACCESS, MicroOp, Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.state import Cycle, PipelineState, Ring, Scratch

_CYCLES = 1024  # that can be booked ahead; dispatch waits rather than book further
# The queues' counts are packed into one word, so that one addition updates them all.
_COUNT_MASK = (1 << QUEUE_BITS) - 1
_NO_QUEUE = MAX_QUEUES * QUEUE_BITS  # the place of a count that stays 1
_WITHIN_LIMIT = MAX_LIMIT + 1  # The dispatch limits are packed likewise. Passing one borrows this bit.


class Booking(PipelineState):
    """One coming cycle."""

    pipes: int  # a mask of those that are busy
    leaving: int  # the micro-ops that leave each queue

    def matters(self) -> bool:
        return self.pipes != 0 or self.leaving != 0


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


class Pipe(PipelineState):
    queue_shift: Constant  # the place of its queue's count
    queue_entry: Constant  # one, in that place; 0 if it has no queue
    neighbours: Constant  # a mask of the other pipes that share the queue
    partner: Constant  # the pipe that a paired micro-op takes with it
    limit_entries: Constant  # one in the place of each dispatch limit that covers it
    busy_from: Scratch  # cycles in which it is known to be busy, which a search can skip
    busy_until: Scratch

    def matters(self) -> bool:
        return False


class Issue(PipelineState):
    now: Cycle  # the cycle of dispatch; nothing can be booked before it
    room: int  # the free entries of each queue
    hold: Constant  # cycles for which a micro-op keeps its entry after it has started
    sent: int  # in this cycle, the micro-ops that count towards each dispatch limit
    limits: Constant  # each with `_WITHIN_LIMIT` added
    within_limits: Constant  # those bits alone
    address_pipes: Constant  # a mask
    load_lag: Constant
    calendar: Calendar  # from `now` on
    pipes: Array[Pipe]
    events: Wired[Events]

    def __init__(self, core: Core) -> None:
        assert core.out_of_order
        figures, count = core.out_of_order, 1 + max(map(max, core.pipes.values()))
        pipes = [Pipe(queue_shift=_NO_QUEUE, limit_entries=0) for _ in range(count)]
        self.room = 1 << _NO_QUEUE
        for place, queue in enumerate(figures.every_queue(core.pipes)):
            self.room += queue.size << QUEUE_BITS * place
            for number in queue.pipes:
                pipe = pipes[number]
                pipe.queue_shift, pipe.queue_entry = QUEUE_BITS * place, 1 << QUEUE_BITS * place
                pipe.neighbours = sum(1 << other for other in {*queue.pipes} - {number})
        for number, partner in figures.partners(core.pipes).items():
            pipes[number].partner = partner
        self.hold, self.load_lag = figures.queue_hold, figures.load_lag
        self.address_pipes = sum({1 << number for group in figures.address_pipes for number in core.pipes[group]})
        self.limits = self.within_limits = 0
        for place, (group, most) in enumerate(figures.dispatch_limits.items()):
            self.limits += _WITHIN_LIMIT + most << QUEUE_BITS * place
            self.within_limits += _WITHIN_LIMIT << QUEUE_BITS * place
            for number in set(core.pipes[group]):
                pipes[number].limit_entries += 1 << QUEUE_BITS * place
        self.pipes = listed(pipes)

    def advance(self, cycle: int) -> None:
        """Moves dispatch on to this cycle, if it is not there yet."""
        if cycle > self.now:
            self.room += self.calendar.pass_by(cycle - self.now)
            self.now, self.sent = cycle, 0

    @out_of_line
    def _wait_until(self, cycle: int) -> None:
        self.advance(cycle)

    def issue(self, op: Op, ready: int, addressed: int) -> int:
        """Books an op's micro-ops, and returns when the last of them starts.

        Those that send an access's address can start from `addressed`. A load's others then wait for its data.
        """
        start, lag = max(ready, self.now), 0
        for micro_op in op.micro_ops:
            sends_address = op.access != NO_ACCESS and micro_op.choices << micro_op.first_pipe & self.address_pipes
            cycle = self._book(micro_op, addressed if sends_address else ready + lag, micro_op.busy)
            if not sends_address:
                cycle -= lag
            elif op.access == LOADS:
                ready, lag = max(ready, cycle), self.load_lag
            start = max(start, cycle)
        self.events.issued(start)
        return start

    @out_of_line
    def book_once(self, micro_op: MicroOp, ready: int) -> int:
        """Books one cycle of a pipe, and returns it."""
        return self._book(micro_op, ready, 1)

    def _book(self, micro_op: MicroOp, ready: int, busy: int) -> int:
        """Takes a pipe's first free cycles. If they have gaps, it counts as having run in one piece up to the last."""
        while True:
            number, room = self._steer(micro_op)
            if room:
                break
            self._wait_until(self.now + 1)
        self.sent += self.pipes[number].limit_entries
        cycle = max(ready, self.now)
        others = self.pipes[number].neighbours & micro_op.choices << micro_op.first_pipe
        if others:
            number, cycle = self._first_free(others | 1 << number, cycle)
        self.events.took(number)
        cycle = self._take_cycle(number, cycle)
        self.calendar.after(cycle + self.hold - self.now).leaving += self.pipes[number].queue_entry
        self.room -= self.pipes[number].queue_entry
        return self._take_rest(micro_op, number, cycle) if busy > 1 else cycle + 1 - busy

    @out_of_line
    def _take_rest(self, micro_op: MicroOp, number: int, cycle: int) -> int:
        """After a micro-op's first cycle in a pipe. Returns when it counts as having started."""
        if not micro_op.paired:
            return self._take_more(number, cycle, micro_op.busy - 1)
        partner, more = self.pipes[number].partner, (micro_op.busy >> 1) - 1
        self.events.took(partner)
        beside = self._take_more(partner, self._take_cycle(partner, cycle), more)
        return max(beside, self._take_more(number, max(cycle, self.now - 1), more))

    @out_of_line
    def _take_more(self, number: int, cycle: int, count: int) -> int:
        for _ in range(count):
            cycle = self._take_cycle(number, cycle + 1)
        return cycle - count

    def _steer(self, micro_op: MicroOp) -> tuple[int, int]:
        """The pipe whose queue has the most room, and that room."""
        best = number = micro_op.first_pipe
        most, others = self._room_for(best), micro_op.choices >> 1
        while others:
            number += 1
            room = self._room_for(number) * (others & 1)
            best, most = (number if room > most else best), max(room, most)
            others >>= 1
        return best, most

    def _room_for(self, number: int) -> int:
        """None, if the pipe has been sent all that it can be in this cycle."""
        pipe = self.pipes[number]
        room = self.room >> (pipe.queue_shift & 63) & _COUNT_MASK
        if self.within_limits:
            room *= (self.limits - self.sent - pipe.limit_entries) & self.within_limits == self.within_limits
        return room

    def _first_free(self, pipes: int, cycle: int) -> tuple[int, int]:
        """In a shared queue, a micro-op takes whichever of a mask of pipes is free first. Returns that, and when."""
        while cycle < self.now + self.calendar.live:
            free = pipes & ~self.calendar.after(cycle - self.now).pipes
            if free:
                return (free & -free).bit_length() - 1, cycle
            cycle += 1
        return (pipes & -pipes).bit_length() - 1, cycle

    def _take_cycle(self, number: int, cycle: int) -> int:
        """Marks a pipe's first free cycle from this one on, and returns it."""
        pipe, calendar, bit = self.pipes[number], self.calendar, 1 << number
        if pipe.busy_from <= cycle <= pipe.busy_until:
            cycle = pipe.busy_until
        else:
            pipe.busy_from = cycle
        while cycle < self.now + _CYCLES and calendar.after(cycle - self.now).pipes & bit:
            cycle += 1
        if cycle + self.hold >= self.now + _CYCLES:
            self._wait_until(cycle + self.hold + 1 - _CYCLES)
        calendar.after(cycle - self.now).pipes |= bit
        calendar.live = max(calendar.live, cycle + self.hold + 1 - self.now)
        pipe.busy_until = cycle + 1
        return cycle
