"""Instruction fusion: two neighbours go through the pipeline as one, in the first one's slot and pipes."""

from isa.registers import NZCV
from simulator.timing.ops import Op
from simulator.timing.pipeline.state import PipelineState


class Fusion(PipelineState):
    """The last op, if it can start a pair."""

    name: int
    result: int  # a register
    flags: bool  # whether it sets them

    def joins(self, op: Op) -> bool:
        """Whether this op fuses with the last. Every op must be shown, in order."""
        if self.name and op.ends_pair == self.name and self._continues(op):
            self.name = 0
            return True
        self.name = op.starts_pair
        if self.name:
            self.result, self.flags = NZCV, False
            for result in op.results:
                if result.register == NZCV:
                    self.flags = True
                else:
                    self.result = result.register
        return False

    def _continues(self, op: Op) -> bool:
        """It must use the flags, or else use the result and write no other register."""
        for read in op.reads:
            if read.register == NZCV:
                return self.flags
        for read in op.reads:
            if read.register == self.result:
                return not len(op.results) or op.results[0].register == self.result
        return False

    def matters(self) -> bool:
        return self.name != 0
