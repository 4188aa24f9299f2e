"""Ops are dispatched in order, start when their operands and pipes allow, and retire in order.

Each op goes through every stage before the next enters: an older op always has priority, so a younger one cannot change
its cycles. The clock follows retirement.
"""

from simulator.native.structs import Constant
from simulator.timing.accounts import FRONTEND
from simulator.timing.cores.core import Core
from simulator.timing.ops import NO_ACCESS, Op
from simulator.timing.pipeline.base import PendingBranch, Pipeline
from simulator.timing.pipeline.out_of_order.dispatch import Dispatch
from simulator.timing.pipeline.out_of_order.front_end import FrontEnd
from simulator.timing.pipeline.out_of_order.gap import Gap
from simulator.timing.pipeline.out_of_order.issue import Issue
from simulator.timing.pipeline.out_of_order.load_store import LoadStore
from simulator.timing.pipeline.out_of_order.rename import Rename
from simulator.timing.pipeline.out_of_order.retire import Retire
from simulator.timing.pipeline.out_of_order.window import InstructionWindow
from simulator.timing.pipeline.state import LONG_AGO, Cycle


class OutOfOrderPipeline(Pipeline):
    front_end: FrontEnd
    gap: Gap
    dispatch: Dispatch
    rename: Rename
    issue: Issue
    load_store: LoadStore
    window: InstructionWindow
    retire: Retire
    fused_slots: Constant  # that the second op of a pair takes
    last_done: Cycle  # when the latest op finishes

    def __init__(self, core: Core) -> None:
        assert core.out_of_order
        self.fused_slots = core.out_of_order.pair_slots - 1
        self.front_end, self.gap, self.dispatch = FrontEnd(core), Gap(width=core.width), Dispatch(width=core.width)
        self.rename, self.issue, self.load_store = Rename(core), Issue(core), LoadStore(core)
        self.window, self.retire = InstructionWindow(core), Retire(width=core.width)

    def execute(self, op: Op, address: int) -> None:
        self.front_end.fetch(op)
        dispatched = self.dispatch.admit(op)
        ready, origin, queued = self.rename.read(op)
        addressed = base_ready = split = missed = 0
        if op.access != NO_ACCESS:
            addressed, address_origin = self.rename.read_address(op)
            if op.writes_back:
                base_ready = self.load_store.update_base(op, addressed, address_origin)
            forwarded, split = self.load_store.probe(op, address)
            ready, addressed = max(ready, forwarded), max(addressed, forwarded)
        start = self.issue.issue(op, ready, addressed)
        queued += start - max(ready, dispatched)
        if op.access != NO_ACCESS:
            start, missed = self.load_store.access(op, address, split, start)
        self.dispatch.finish(op, dispatched)

        self.last_done = done = start + missed + op.latency
        queued -= self.retire.retire(op, op.slots, max(done, base_ready), missed, origin, queued)
        self.window.take(op, self.clock.cycle)
        self._write_results(op, origin, queued)
        if op.serial:
            self.dispatch.pause(done, FRONTEND, op.account)

    def execute_fused(self, op: Op) -> None:
        self.front_end.fetch(op)
        ready, origin, queued = self.rename.read(op)
        self.last_done = ready + op.latency if ready > self.last_done else self.last_done
        self.events.issued(max(self.last_done - op.latency, self.issue.now))
        self.dispatch.admit_fused(self.fused_slots)
        queued -= self.retire.retire(op, self.fused_slots, self.last_done, 0, origin, queued)
        self._write_results(op, origin, queued)

    def _write_results(self, op: Op, origin: int, queued: int) -> None:
        for result in op.results:
            self.rename.write(result.register, self.last_done, origin, queued, op.chain, op.region)
        self.events.retired(self.last_done, self.clock.cycle)

    def resolve(self, branch: PendingBranch, target: int) -> None:
        self.front_end.resolve(branch, target, self.last_done)

    def present(self) -> int:
        return self.issue.now

    def forget_causes(self) -> None:
        for value in self.rename.values:
            value.queued = 0

    def simplify(self) -> None:
        if not self.branch.kind and not self.fusion.name:
            self.last_done = LONG_AGO
        # Of a chain's origin, all that counts is whether it follows a gap that can still be charged.
        for value in self.rename.values:
            value.origin = self.issue.now if self.gap.delayed(value.origin) else LONG_AGO
        self.gap.end = self.issue.now if self.gap.slots >= self.gap.width else LONG_AGO
