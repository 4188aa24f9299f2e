"""What the two front ends share: fetching lines, and how often a branch can be taken."""

from simulator.native.structs import Constant, Wired
from simulator.timing.cores.core import Core
from simulator.timing.ops import Op
from simulator.timing.pipeline.questions import Questions
from simulator.timing.pipeline.state import LONG_AGO, Cycle, PipelineState
from simulator.timing.predictor import COMPUTED, FAR


class Fetch(PipelineState):
    mispredict_penalty: Constant
    near_interval: Constant
    far_interval: Constant
    computed_interval: Constant
    fetched_line: int = -1
    taken_cycle: Cycle = LONG_AGO  # when the last taken branch was followed
    questions: Wired[Questions]

    def __init__(self, core: Core) -> None:
        figures = core.branches
        self.mispredict_penalty, self.near_interval = figures.mispredict, figures.taken_interval
        self.far_interval = max(figures.far_interval, self.near_interval)
        self.computed_interval = max(figures.indirect_interval, self.near_interval)

    def miss_delay(self, op: Op) -> int:
        """The cache is asked only when fetching moves to another line."""
        line = self.questions.line_of(op.pc)
        if line == self.fetched_line:
            return 0
        self.fetched_line = line
        return self.questions.fetch_delay(line)

    def next_taken(self, prediction: int) -> int:
        """The first cycle in which another branch can be followed."""
        if prediction == COMPUTED:
            return self.taken_cycle + self.computed_interval
        return self.taken_cycle + (self.far_interval if prediction == FAR else self.near_interval)

    def latest_next_taken(self) -> int:
        return self.taken_cycle + max(self.far_interval, self.computed_interval)
