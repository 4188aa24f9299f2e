"""Fetches instructions and follows branches. Whatever delays it stalls issue."""

from simulator.native.structs import Wired
from simulator.timing.accounts import CACHE, FRONTEND, MISPREDICT
from simulator.timing.ops import Op
from simulator.timing.pipeline.base import PendingBranch
from simulator.timing.pipeline.clock import Clock
from simulator.timing.pipeline.fetch import Fetch
from simulator.timing.pipeline.in_order.issue import Issue
from simulator.timing.pipeline.state import LONG_AGO
from simulator.timing.predictor import MISPREDICTED


class FrontEnd(Fetch):
    taken_pc: int = -1  # the last taken branch
    clock: Wired[Clock]
    issue: Wired[Issue]

    def fetch(self, op: Op) -> None:
        self.issue.stall(self.miss_delay(op), CACHE, op.account)

    def resolve(self, branch: PendingBranch, target: int) -> None:
        prediction = self.questions.prediction(branch.kind, branch.pc, target)
        if prediction == MISPREDICTED:
            self.issue.stall(self.mispredict_penalty, MISPREDICT, branch.account)
        if target != branch.pc + 4:
            cycle = self.clock.cycle - 1
            if branch.pc != self.taken_pc:  # The last target is at hand, so a loop's own branch needs no interval.
                cycle = max(cycle, self.next_taken(prediction))
                self.issue.wait(cycle, FRONTEND, branch.account)
            self.taken_pc, self.taken_cycle = branch.pc, cycle

    def simplify(self) -> None:
        if self.latest_next_taken() < self.clock.cycle:
            self.taken_pc, self.taken_cycle = -1, LONG_AGO
