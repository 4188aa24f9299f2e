"""The memory system as a pipeline sees it: what an access that issues in a given cycle has to wait for.

A line enters the caches as soon as it is asked for, and a table of fills remembers when its data really arrives.
"""

from typing import Annotated

from simulator.native.structs import Array, Constant, Struct, filled
from simulator.native.subset import out_of_line
from simulator.timing.cores.core import Core
from simulator.timing.memory.caches import Caches
from simulator.timing.memory.prefetcher import Prefetcher
from simulator.timing.memory.store_queue import NO_STORE, StoreQueue
from simulator.timing.memory.tlb import Tlbs

_FILLS = 256


class Fill(Struct):
    line: int
    arrival: int
    unused: bool  # whether it is a stream's line that no load has reached


class MemorySystem(Struct):
    load_boundary: Constant
    store_boundary: Constant
    forward: Constant  # cycles from a store's issue until a load of its bytes can issue; 0 if loads never wait
    tlbs: Tlbs
    caches: Caches
    prefetcher: Prefetcher
    miss_buffers: Array[int]  # for each miss that can be under way, the cycle in which it ends
    fills: Annotated[Array[Fill], _FILLS]
    stores: StoreQueue

    def __init__(self, core: Core) -> None:
        self.load_boundary, self.store_boundary = core.memory.load_boundary, core.memory.store_boundary
        self.forward = core.memory.forward
        self.tlbs, self.caches, self.prefetcher = Tlbs(core), Caches(core), Prefetcher(core)
        self.stores = StoreQueue(failure=max(core.memory.forward_failed - core.memory.forward, 0))
        self.miss_buffers = filled(core.memory.misses)

    def fetch(self, line: int) -> int:
        """The cycles that misses add to fetching instructions from a line."""
        return self.caches.bring(self.caches.l1i, line, True)

    def load(self, address: int, size: int, cycle: int) -> int:
        """The cycles that misses add to the latency of a load that issues in this cycle."""
        line = address >> self.caches.line_shift
        translated = cycle + self.tlbs.translate(address)
        arrival = max(translated, self._load_line(line, translated))
        while line + 1 << self.caches.line_shift < address + size:
            line += 1
            arrival = max(arrival, self._load_line(line, translated))
        return arrival - cycle

    def store(self, address: int, size: int, cycle: int) -> int:
        """A miss goes on in the background, so this returns only the cycles spent waiting to start it."""
        line = address >> self.caches.line_shift
        self.tlbs.translate(address)  # The store buffer hides the delay.
        start = self._request(line, cycle, True)
        while line + 1 << self.caches.line_shift < address + size:
            line += 1
            start = max(start, self._request(line, cycle, True))
        if self.forward:
            self.stores.add(address, size, cycle + self.forward)
        return start - cycle

    @out_of_line
    def prefetch(self, address: int, cycle: int) -> int:
        """`prfm`. Returns the cycles spent waiting to start its miss."""
        return self._request(address >> self.caches.line_shift, cycle, False) - cycle

    def forwarding_cycle(self, address: int, size: int, soonest: int) -> int:
        """The first cycle, from `soonest` on, in which a load can issue and get what earlier stores wrote."""
        return self.stores.ready(address, size, soonest) if self.stores.latest > soonest else soonest

    def is_split(self, address: int, size: int, loads: bool) -> bool:
        """Whether an access crosses a boundary that it would not if it were aligned, and so takes its pipe again."""
        within = (self.load_boundary if loads else self.store_boundary) - 1
        return (address & within) + (size - 1 & within) > within

    def settle(self) -> None:
        """Finishes all that is under way and zeroes the counts, for a clock that starts again."""
        for under_way in (self.miss_buffers, self.fills, self.stores.entries):
            under_way.clear()
        self.stores.latest = NO_STORE
        for level in self.caches.levels().values():
            level.hits = level.misses = level.path_free = 0

    def _load_line(self, line: int, cycle: int) -> int:
        """The cycle in which a line is there. A miss trains the prefetcher, and so does a miss that it prevented."""
        fill = self._fill_of(line)
        delay = self.caches.bring(self.caches.l1d, line, True)
        if delay:
            self._start_fill(line, cycle, delay)
        elif fill.line != line:
            return cycle
        arrival = fill.arrival
        if delay or fill.unused:
            fill.unused = False
            self._run_ahead(line, cycle)
        return arrival

    @out_of_line
    def _run_ahead(self, line: int, cycle: int) -> None:
        line, stride, count = self.prefetcher.lines_after(line)
        while count and line >= 0:
            self._request(line, cycle, False)
            fill = self._fill_of(line)
            if fill.line != line:  # It was in the cache, but the stream must still see loads pass it.
                fill.line, fill.arrival = line, 0
            fill.unused = True
            line += stride
            count -= 1

    def _request(self, line: int, cycle: int, counted: bool) -> int:
        """Asks for a line without waiting for it, and returns the cycle in which the request is taken."""
        delay = self.caches.bring(self.caches.l1d, line, counted)
        return self._start_fill(line, cycle, delay) if delay else cycle

    @out_of_line
    def _start_fill(self, line: int, cycle: int, delay: int) -> int:
        """Gives a miss the buffer that is free first, and returns the cycle in which it starts."""
        buffer = 0
        for other in range(1, len(self.miss_buffers)):
            if self.miss_buffers[other] < self.miss_buffers[buffer]:
                buffer = other
        start = self.caches.take_paths(delay, max(cycle, self.miss_buffers[buffer]), len(self.miss_buffers))
        fill = self._fill_of(line)
        fill.line, fill.unused = line, False
        fill.arrival = self.miss_buffers[buffer] = start + delay
        return start

    def _fill_of(self, line: int) -> Fill:
        # Folding in the higher bits keeps apart the lines of arrays that lie a power of two apart.
        return self.fills[line + 37 * (line >> 8) + 101 * (line >> 16) & _FILLS - 1]
