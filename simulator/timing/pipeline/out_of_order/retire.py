"""Retires ops in program order, and so moves the clock.

There is a cycle of `issue` for each `width` slots. In the cycles between, the oldest op is not finished. Such a stall
is charged to that op, under the cause that made it late, which may lie further up its chain of operands.
"""

from simulator.native.structs import Array, Constant, Wired, filled
from simulator.timing.accounts import CACHE, ISSUE, OPERAND, UNIT
from simulator.timing.cores.core import Core
from simulator.timing.ops import Op
from simulator.timing.pipeline.clock import Clock
from simulator.timing.pipeline.out_of_order.gap import Gap
from simulator.timing.pipeline.out_of_order.issue import Issue
from simulator.timing.pipeline.state import LONG_AGO, Cycle, Ring, State


class Entry(State):
    freed: Cycle = LONG_AGO

    def matters(self) -> bool:
        return self.freed != LONG_AGO


class Window(Ring):
    """The reorder buffer: when each of the latest ops retires, from the newest back."""

    size: Constant
    width: Constant
    entries: Array[Entry]
    issue: Wired[Issue]

    def __init__(self, size: int, width: int) -> None:
        self.size, self.width = size, width
        self.entries = filled(1 << (size - 1).bit_length())

    def next_free(self) -> int:
        """The cycle from which there is room for one more op."""
        return self._aged(self.size - 1).freed

    def add(self, freed: int) -> None:
        self.first -= 1
        self.live = min(self.live + 1, self.size)
        self._aged(0).freed = freed

    def _aged(self, age: int) -> Entry:
        return self.entries[self.first + age & len(self.entries) - 1]

    def simplify(self) -> None:
        """Drops the entries that will be free before dispatch, at its full width, could need them."""
        live = 0
        for age in range(self.live):
            entry = self._aged(age)
            if (entry.freed - self.issue.now) * self.width > self.size - 1 - age:
                live = age + 1
            else:
                entry.freed = LONG_AGO
        self.live = live


class Retire(State):
    width: Constant
    free_slots: int  # left over from the last cycle of `issue`
    window: Window
    clock: Wired[Clock]
    gap: Wired[Gap]

    def __init__(self, core: Core) -> None:
        assert core.out_of_order
        self.width = core.width
        self.window = Window(core.out_of_order.window, core.width)

    def retire(self, op: Op, done: int, missed: int, origin: int, queued: int) -> int:
        """Moves the clock past an op, and returns the cycles that were charged to busy pipes."""
        clock = self.clock
        self.free_slots -= op.slots
        while self.free_slots < 0:
            self.free_slots += self.width
            clock.charge(1, ISSUE, op.account)
        for_pipes = 0
        if done > clock.cycle:
            if missed:
                clock.charge(min(missed, done - clock.cycle), CACHE, op.account)
            if self.gap.delayed(origin):
                self.gap.charge_until(done)
            for_pipes = min(queued, done - clock.cycle)
            clock.charge(for_pipes, UNIT, op.account)
            clock.charge(done - clock.cycle, OPERAND, op.account)
        self.window.add(clock.cycle)
        return for_pipes
