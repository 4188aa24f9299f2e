"""What the walk along a trace, and the memo, need of either pipeline."""

from simulator.native.structs import Wired
from simulator.timing.ops import Op
from simulator.timing.pipeline.clock import Clock
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.fusion import Fusion
from simulator.timing.pipeline.state import PipelineState


class PendingBranch(PipelineState):
    """The last op, if it was a branch. Only the next segment of the trace shows where it went."""

    kind: int  # the predictor's, or 0
    pc: int
    account: int

    def matters(self) -> bool:
        return self.kind != 0


class Pipeline(PipelineState):
    clock: Clock
    branch: PendingBranch
    fusion: Fusion
    events: Wired[Events]

    def enter_segment(self, pc: int) -> None:
        if self.branch.kind:
            self.resolve(self.branch, pc)
            self.branch.kind = 0

    def enter(self, op: Op, address: int) -> None:
        """Takes an op through every stage. `address` is its data's, if it accesses memory."""
        self.clock.count(op)
        if self.fusion.joins(op):
            self.execute_fused(op)
        else:
            self.execute(op, address)
        if op.branch:
            self.branch.kind, self.branch.pc, self.branch.account = op.branch, op.pc, op.account

    def execute(self, op: Op, address: int) -> None:
        raise NotImplementedError

    def execute_fused(self, op: Op) -> None:
        """The second op of a pair, whose results come with the first's unless another operand is later still."""
        raise NotImplementedError

    def resolve(self, branch: PendingBranch, target: int) -> None:
        """Charges a branch for going on at `target`."""
        raise NotImplementedError

    def present(self) -> int:
        """The cycle that the front of the pipeline has reached. A snapshot counts from it."""
        raise NotImplementedError

    def forget_causes(self) -> None:
        """Drops what only decides the cause to which a stall is charged, and is slow to settle."""

    def unfinished(self) -> tuple[int, int, int]:
        """The cycles past the clock for which results are still under way, with their cause and their account."""
        return 0, 0, 0
