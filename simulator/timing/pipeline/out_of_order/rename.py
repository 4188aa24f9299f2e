"""Maps each register to its latest value. Renaming leaves only true dependencies to delay an op."""

from typing import Annotated

from simulator.native.structs import Array, Constant, Wired
from simulator.timing.cores.core import Core
from simulator.timing.decode import longest_lead
from simulator.timing.ops import NO_REGISTER, REGISTERS, Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.out_of_order.issue import Issue
from simulator.timing.pipeline.state import LONG_AGO, Cycle, PipelineState

# Round a loop, a chain may wait for pipes more than it ever stalls. With no limit, its state would never repeat.
_MOST_QUEUED = 512


class Horizon(PipelineState):
    """Tells the cycles that are over from those that can still delay an op."""

    lead: Constant  # the most cycles before its issue that any op needs a register
    issue: Wired[Issue]

    def is_past(self, cycle: int) -> bool:
        return cycle + self.lead < self.issue.now


class RenamedValue(PipelineState):
    """A value also carries the history of the chain of ops that made it, so that a stall can be given its cause."""

    ready: Cycle = LONG_AGO
    origin: Cycle = LONG_AGO  # when the chain last started from a dispatch
    queued: int  # cycles that the chain has waited for pipes, less those that have been charged
    chain: int  # its writer's
    region: int
    horizon: Wired[Horizon]

    def matters(self) -> bool:
        return not self.horizon.is_past(self.ready)


class Rename(PipelineState):
    values: Annotated[Array[RenamedValue], REGISTERS]
    horizon: Horizon
    issue: Wired[Issue]
    events: Wired[Events]

    def __init__(self, core: Core) -> None:
        self.horizon = Horizon(lead=longest_lead(core))

    def read(self, op: Op) -> tuple[int, int, int]:
        """The first start for which every operand comes in time, and the `origin` and `queued` of the last to come."""
        ready, last = self._last_of(op, len(op.reads))
        if op.chain and op.accumulator != NO_REGISTER:
            accumulator = self.values[op.accumulator]
            if accumulator.chain != op.chain and accumulator.ready > ready:  # Only its own chain's is read late.
                ready, last = accumulator.ready, accumulator
                self.events.read(op.accumulator, ready)
        if ready < self.issue.now:
            return ready, self.issue.now, 0
        return ready, last.origin, last.queued

    def read_address(self, op: Op) -> tuple[int, int]:
        """The first start for which the address comes in time, and its `origin`."""
        ready, last = self._last_of(op, op.address_reads)
        return ready, self.issue.now if ready < self.issue.now else last.origin

    def write(self, register: int, ready: int, origin: int, queued: int, chain: int, region: int) -> None:
        value = self.values[register]
        value.ready, value.origin, value.queued = ready, origin, min(queued, _MOST_QUEUED)
        value.chain, value.region = chain, region
        self.events.wrote(register, ready)

    def _last_of(self, op: Op, reads: int) -> tuple[int, RenamedValue]:
        latest, last = LONG_AGO, self.values[0]
        for index in range(reads):
            read = op.reads[index]
            value = self.values[read.register]
            cycle = value.ready - read.needed
            if read.region:
                cycle += value.region != 0 and value.region != read.region
            self.events.read(read.register, cycle)
            if cycle > latest:
                latest, last = cycle, value
        return latest, last
