"""Set-associative caches with least-recently-used replacement."""

from simulator.native.structs import Array, Constant, Struct, filled
from simulator.native.subset import out_of_line
from simulator.timing.cores.core import Core

_EMPTY = -1
_TICKS = 16  # in a cycle, so that a line may take a fraction of one


class CacheLevel(Struct):
    """A level that the core lacks has no ways."""

    set_mask: Constant
    ways: Constant
    miss: Constant  # cycles
    transfer: Constant  # the ticks for which a line that it missed takes up the path from the next level
    path_free: int  # in ticks
    hits: int
    misses: int
    lines: Array[int]  # set after set, each with its most recently used line first

    def __init__(self, sets: int = 1, ways: int = 0, miss: int = 0, transfer: int = 0) -> None:
        self.set_mask, self.ways, self.miss, self.transfer = sets - 1, ways, miss, transfer
        self.lines = filled(sets * self.ways, _EMPTY)

    def hit(self, line: int, counted: bool) -> bool:
        """Tells whether a line was here. Either way, it is now the most recently used of its set."""
        first = (line & self.set_mask) * self.ways
        if self.lines[first] == line or self._promote(line, first):
            self.hits += counted
            return True
        self.misses += counted
        return False

    def take_path(self, cycle: int, backlog: int) -> int:
        """Returns the cycle, from this one on, in which a miss can start.

        Misses are met in program order, which may be far from the order in time. One that is earlier than `backlog`
        misses before the latest did not have to wait for them.
        """
        tick = cycle * _TICKS
        if tick >= self.path_free - backlog * self.transfer:
            tick = max(tick, self.path_free)
            self.path_free = tick + self.transfer
        return tick // _TICKS

    def _promote(self, line: int, first: int) -> bool:
        displaced = line
        for way in range(first, first + self.ways):
            displaced, self.lines[way] = self.lines[way], displaced
            if displaced == line:
                return True
        return False


class Caches(Struct):
    line_shift: Constant
    l1i: CacheLevel
    l1d: CacheLevel
    l2: CacheLevel
    l3: CacheLevel

    def __init__(self, core: Core) -> None:
        self.line_shift = core.line.bit_length() - 1
        self.l1i, self.l1d, self.l2, self.l3 = (_level(core, name) for name in ("l1i", "l1d", "l2", "l3"))

    def bring(self, first: CacheLevel, line: int, counted: bool) -> int:
        """Brings a line into a first level, and returns the cycles that its misses add."""
        if first.ways and first.hit(line, counted):
            return 0
        return first.miss + self._bring_shared(line, counted)

    @out_of_line
    def _bring_shared(self, line: int, counted: bool) -> int:
        if self.l2.ways and self.l2.hit(line, counted):
            return 0
        if self.l3.ways and self.l3.hit(line, counted):
            return self.l2.miss
        return self.l2.miss + self.l3.miss

    def take_paths(self, delay: int, cycle: int, backlog: int) -> int:
        """The cycle from which there is bandwidth for a data miss that has this delay."""
        cycle = self.l1d.take_path(cycle, backlog)
        if delay > self.l1d.miss:
            cycle = self.l2.take_path(cycle, backlog)
        if delay > self.l1d.miss + self.l2.miss:
            cycle = self.l3.take_path(cycle, backlog)
        return cycle

    def levels(self) -> dict[str, CacheLevel]:
        every = {"l1i": self.l1i, "l1d": self.l1d, "l2": self.l2, "l3": self.l3}
        return {name: level for name, level in every.items() if level.ways}


def _level(core: Core, name: str) -> CacheLevel:
    if name not in core.caches:
        return CacheLevel()
    sets, ways, miss, bandwidth = core.caches[name]
    return CacheLevel(sets, ways, miss, bandwidth and _TICKS * core.line // bandwidth)
