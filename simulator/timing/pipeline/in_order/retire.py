"""Follows the result that will be ready last, since a run is not over until it is."""

from simulator.native.structs import Wired
from simulator.timing.pipeline.clock import Clock
from simulator.timing.pipeline.state import Cycle, PipelineState


class Retire(PipelineState):
    cycle: Cycle
    cause: int  # why it is late
    account: int
    clock: Wired[Clock]

    def expect(self, cycle: int, cause: int, account: int) -> None:
        if cycle > self.cycle:
            self.cycle, self.cause, self.account = cycle, cause, account

    def matters(self) -> bool:
        return self.cycle > self.clock.cycle
