"""Instructions issue in program order, up to the core's width in a cycle. The clock follows issue."""

from simulator.timing.accounts import FRONTEND
from simulator.timing.cores.core import Core
from simulator.timing.ops import NO_ACCESS, Op
from simulator.timing.pipeline.base import PendingBranch, Pipeline
from simulator.timing.pipeline.in_order.front_end import FrontEnd
from simulator.timing.pipeline.in_order.issue import Issue
from simulator.timing.pipeline.in_order.load_store import LoadStore
from simulator.timing.pipeline.in_order.retire import Retire
from simulator.timing.pipeline.in_order.scoreboard import Scoreboard
from simulator.timing.pipeline.state import LONG_AGO


class InOrderPipeline(Pipeline):
    front_end: FrontEnd
    scoreboard: Scoreboard
    issue: Issue
    load_store: LoadStore
    retire: Retire

    def __init__(self, core: Core) -> None:
        self.front_end, self.scoreboard = FrontEnd(core), Scoreboard(core)
        self.issue, self.load_store = Issue(core), LoadStore(core)

    def execute(self, op: Op, address: int) -> None:
        self.front_end.fetch(op)
        self.scoreboard.wait_for_misses(op)
        forwarded, split = LONG_AGO, 0
        if op.access != NO_ACCESS:
            forwarded, split = self.load_store.probe(op, address)
        ready = max(self.scoreboard.operands_ready(op), forwarded)
        if op.serial:
            ready = max(ready, self.retire.cycle, self.clock.cycle)
        cycle = self.issue.issue(op, ready)
        self.scoreboard.write(op, cycle - 1 if op.early and ready < cycle else cycle)
        if op.access != NO_ACCESS:
            self.load_store.access(op, address, split, cycle)
        if op.serial:
            self.issue.wait(cycle + op.latency, FRONTEND, op.account)

    def execute_fused(self, op: Op) -> None:
        self.front_end.fetch(op)
        self.scoreboard.write_fused(op, self.issue.issue_fused(op))

    def resolve(self, branch: PendingBranch, target: int) -> None:
        self.front_end.resolve(branch, target)

    def present(self) -> int:
        return self.clock.cycle

    def unfinished(self) -> tuple[int, int, int]:
        return max(0, self.retire.cycle - self.clock.cycle), self.retire.cause, self.retire.account
