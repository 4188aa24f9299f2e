"""What an op holds from dispatch until it retires: a place in the reorder buffer, rename registers, and an entry in the
load or the store queue. Each is freed in the order in which it was taken.
"""

from simulator.native.structs import Array, Constant, Wired, filled
from simulator.timing.cores.core import Core
from simulator.timing.ops import LOADS, STORES, Op
from simulator.timing.pipeline.out_of_order.issue import Issue
from simulator.timing.pipeline.state import LONG_AGO, Cycle, PipelineState, Ring

_MOST_RESULTS = 4  # of one op, in one register file


class PoolEntry(PipelineState):
    freed: Cycle = LONG_AGO

    def matters(self) -> bool:
        return self.freed != LONG_AGO


class Pool(Ring):
    """When each of the entries that were taken last is freed, from the newest back."""

    size: Constant  # 0 for no limit
    rate: Constant  # at least the most that dispatch can take in a cycle
    entries: Array[PoolEntry]
    issue: Wired[Issue]

    def __init__(self, size: int, rate: int) -> None:
        self.size, self.rate = size, rate
        self.entries = filled(size and 1 << (size - 1).bit_length())

    def free_cycle(self, count: int) -> int:
        """From which there is room for this many more."""
        return self._aged(max(self.size - count, 0)).freed if count and self.size else LONG_AGO

    def take(self, count: int, freed: int) -> None:
        if self.size:
            for _ in range(count):
                self.first -= 1
                self._aged(0).freed = freed
            self.live = min(self.live + count, self.size)

    def _aged(self, age: int) -> PoolEntry:
        return self.entries[self.first + age & len(self.entries) - 1]

    def simplify(self) -> None:
        """Drops the entries that will be free before dispatch could need them."""
        live = 0
        for age in range(self.live):
            entry = self._aged(age)
            if (entry.freed - self.issue.now) * self.rate > self.size - 1 - age:
                live = age + 1
            else:
                entry.freed = LONG_AGO
        self.live = live


class InstructionWindow(PipelineState):
    hold: Constant  # cycles from retirement until an entry can be taken again
    has_limits: Constant  # any but the reorder buffer's
    reorder_buffer: Pool
    general: Pool
    vector: Pool
    loads: Pool
    stores: Pool

    def __init__(self, core: Core) -> None:
        assert core.out_of_order
        limits, width = core.out_of_order.in_flight, core.width
        self.hold, self.has_limits = core.out_of_order.window_hold, any(limits)
        self.reorder_buffer = Pool(core.out_of_order.window, width)
        renames = _MOST_RESULTS * max(cost.renames for each in core.classes.values() for cost in each.variants())
        self.general, self.vector = (Pool(size, renames * width) for size in (limits.general, limits.vector))
        self.loads, self.stores = Pool(limits.loads, width), Pool(limits.stores, width)

    def free_cycle(self, op: Op) -> int:
        """From which there is room for an op."""
        if not self.has_limits:
            return self.reorder_buffer.free_cycle(1)
        return max(
            self.reorder_buffer.free_cycle(1),
            self.general.free_cycle(op.general_renames),
            self.vector.free_cycle(op.vector_renames),
            self.loads.free_cycle(op.access == LOADS),
            self.stores.free_cycle(op.access == STORES),
        )

    def take(self, op: Op, retired: int) -> None:
        freed = retired + self.hold
        self.reorder_buffer.take(1, freed)
        if not self.has_limits:
            return
        self.general.take(op.general_renames, freed)
        self.vector.take(op.vector_renames, freed)
        self.loads.take(op.access == LOADS, freed)
        self.stores.take(op.access == STORES, freed)
