"""Fetches instructions and follows branches. Whatever delays it leaves a gap in dispatch."""

from simulator.native.structs import Constant, Wired
from simulator.timing.accounts import CACHE, FRONTEND, MISPREDICT
from simulator.timing.cores.core import Core
from simulator.timing.ops import Op
from simulator.timing.pipeline.base import PendingBranch
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.out_of_order.dispatch import Dispatch
from simulator.timing.pipeline.questions import Questions
from simulator.timing.pipeline.redirects import Intervals
from simulator.timing.pipeline.state import LONG_AGO, Cycle, State
from simulator.timing.predictor import MISPREDICTED


class FrontEnd(State):
    mispredict_penalty: Constant
    intervals: Intervals
    ends_group: Constant
    run_ahead: Constant
    fetched_line: int = -1
    taken_cycle: Cycle = LONG_AGO  # when the last taken branch's target was fetched
    dispatch: Wired[Dispatch]
    questions: Wired[Questions]
    events: Wired[Events]

    def __init__(self, core: Core) -> None:
        self.mispredict_penalty, self.intervals = core.branches.mispredict, Intervals(core.branches)
        self.ends_group, self.run_ahead = core.branches.ends_group, core.branches.run_ahead

    def fetch(self, op: Op) -> None:
        line = self.questions.line_of(op.pc)
        if line != self.fetched_line:
            self.fetched_line = line
            delay = self.questions.fetch_delay(line)
            if delay:
                self.events.fetch_missed(self.dispatch.cycle)
                self.dispatch.starve(self.dispatch.cycle + delay, CACHE, op.account)

    def resolve(self, branch: PendingBranch, target: int, executed: int) -> None:
        prediction = self.questions.prediction(branch.kind, branch.pc, target)
        if prediction == MISPREDICTED:
            self.events.mispredicted()
            self.dispatch.starve(executed + self.mispredict_penalty, MISPREDICT, branch.account)
        elif target != branch.pc + 4:
            fetched = self.taken_cycle + self.intervals.before(prediction)
            self.dispatch.starve(max(self.dispatch.cycle + self.ends_group, fetched), FRONTEND, branch.account)
            self.taken_cycle = max(self.dispatch.cycle - self.run_ahead, min(fetched, self.dispatch.cycle))

    def simplify(self) -> None:
        if self.taken_cycle + self.intervals.longest <= self.dispatch.cycle - self.run_ahead:
            self.taken_cycle = LONG_AGO
