"""Fetches instructions and follows branches. Whatever delays it leaves a gap in dispatch."""

from simulator.native.structs import Constant, Wired
from simulator.timing.accounts import CACHE, FRONTEND, MISPREDICT
from simulator.timing.cores.core import Core
from simulator.timing.ops import Op
from simulator.timing.pipeline.base import PendingBranch
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.out_of_order.dispatch import Dispatch
from simulator.timing.pipeline.questions import Questions
from simulator.timing.pipeline.state import LONG_AGO, Cycle, State


class FrontEnd(State):
    mispredict_penalty: Constant
    taken_interval: Constant
    fetched_line: int = -1
    taken_cycle: Cycle = LONG_AGO  # when the last taken branch was dispatched
    dispatch: Wired[Dispatch]
    questions: Wired[Questions]
    events: Wired[Events]

    def __init__(self, core: Core) -> None:
        self.mispredict_penalty, self.taken_interval = core.branches.mispredict, core.branches.taken_interval

    def fetch(self, op: Op) -> None:
        line = self.questions.line_of(op.pc)
        if line != self.fetched_line:
            self.fetched_line = line
            delay = self.questions.fetch_delay(line)
            if delay:
                self.events.fetch_missed(self.dispatch.cycle)
                self.dispatch.starve(self.dispatch.cycle + delay, CACHE, op.account)

    def resolve(self, branch: PendingBranch, target: int, executed: int) -> None:
        if not self.questions.predicted(branch.kind, branch.pc, target):
            self.events.mispredicted()
            self.dispatch.starve(executed + self.mispredict_penalty, MISPREDICT, branch.account)
        elif target != branch.pc + 4:  # A taken branch ends its fetch group.
            resumes = max(self.dispatch.cycle + 1, self.taken_cycle + self.taken_interval)
            self.dispatch.starve(resumes, FRONTEND, branch.account)
            self.taken_cycle = self.dispatch.cycle

    def simplify(self) -> None:
        if self.taken_cycle + self.taken_interval <= self.dispatch.cycle + 1:
            self.taken_cycle = LONG_AGO
