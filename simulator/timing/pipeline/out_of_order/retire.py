"""Retires ops in program order, and so moves the clock.

There is a cycle of `issue` for each `width` slots. In the cycles between, the oldest op is not finished. Such a stall
is charged to that op, under the cause that made it late, which may lie further up its chain of operands.
"""

from simulator.native.structs import Constant, Wired
from simulator.timing.accounts import CACHE, ISSUE, OPERAND, UNIT
from simulator.timing.ops import Op
from simulator.timing.pipeline.clock import Clock
from simulator.timing.pipeline.out_of_order.gap import Gap
from simulator.timing.pipeline.state import PipelineState


class Retire(PipelineState):
    width: Constant
    free_slots: int  # left over from the last cycle of `issue`
    clock: Wired[Clock]
    gap: Wired[Gap]

    def retire(self, op: Op, slots: int, done: int, missed: int, origin: int, queued: int) -> int:
        """Moves the clock past an op, and returns the cycles that were charged to busy pipes."""
        clock, for_pipes = self.clock, 0
        self.free_slots -= slots
        while self.free_slots < 0:
            self.free_slots += self.width
            clock.charge(1, ISSUE, op.account)
        if done > clock.cycle:
            if missed:
                clock.charge(min(missed, done - clock.cycle), CACHE, op.account)
            if self.gap.delayed(origin):
                self.gap.charge_until(done)
            for_pipes = min(queued, done - clock.cycle)
            clock.charge(for_pipes, UNIT, op.account)
            clock.charge(done - clock.cycle, OPERAND, op.account)
        return for_pipes
