"""Fetches instructions and follows branches. Whatever delays it stalls issue."""

from simulator.native.structs import Constant, Wired
from simulator.timing.accounts import CACHE, FRONTEND, MISPREDICT
from simulator.timing.cores.core import Core
from simulator.timing.ops import Op
from simulator.timing.pipeline.base import PendingBranch
from simulator.timing.pipeline.clock import Clock
from simulator.timing.pipeline.in_order.issue import Issue
from simulator.timing.pipeline.questions import Questions
from simulator.timing.pipeline.redirects import Intervals
from simulator.timing.pipeline.state import LONG_AGO, Cycle, State
from simulator.timing.predictor import MISPREDICTED


class FrontEnd(State):
    mispredict_penalty: Constant
    intervals: Intervals
    fetched_line: int = -1
    taken_pc: int = -1  # the last taken branch
    taken_cycle: Cycle = LONG_AGO
    clock: Wired[Clock]
    issue: Wired[Issue]
    questions: Wired[Questions]

    def __init__(self, core: Core) -> None:
        self.mispredict_penalty, self.intervals = core.branches.mispredict, Intervals(core.branches)

    def fetch(self, op: Op) -> None:
        line = self.questions.line_of(op.pc)
        if line != self.fetched_line:
            self.fetched_line = line
            self.issue.stall(self.questions.fetch_delay(line), CACHE, op.account)

    def resolve(self, branch: PendingBranch, target: int) -> None:
        prediction = self.questions.prediction(branch.kind, branch.pc, target)
        if prediction == MISPREDICTED:
            self.issue.stall(self.mispredict_penalty, MISPREDICT, branch.account)
        if target != branch.pc + 4:
            cycle = self.clock.cycle - 1
            if branch.pc != self.taken_pc:  # The last target is at hand, so a loop's own branch needs no interval.
                interval = self.intervals.before(prediction)
                cycle = max(cycle, self.taken_cycle + interval)
                self.issue.wait(cycle, FRONTEND, branch.account)
            self.taken_pc, self.taken_cycle = branch.pc, cycle

    def simplify(self) -> None:
        if self.taken_cycle + self.intervals.longest < self.clock.cycle:
            self.taken_pc, self.taken_cycle = -1, LONG_AGO
