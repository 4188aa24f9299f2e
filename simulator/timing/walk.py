"""The walk along a trace, which hands each instruction to the pipeline unless the memo knows its segment."""

from simulator.native.structs import Struct, Wired
from simulator.timing.memo.memo import Memo
from simulator.timing.ops import NO_OP, Code
from simulator.timing.pipeline.base import Pipeline
from simulator.timing.pipeline.questions import Questions
from simulator.trace import Trace, address_in, count_in


class Walk(Struct):
    position: int  # of the next entry in the trace
    pc: int
    left: int  # instructions, in the segment that is under way
    questions: Questions
    code: Wired[Code]
    pipeline: Wired[Pipeline]
    memo: Wired[Memo]

    def run(self, trace: Trace, end: int) -> int:
        """Goes on to the entry at `end`, or stops at an instruction that lacks its op or its data address.

        Returns `left`, which is 0 only at the end.
        """
        position, pc, left = self.position, self.pc, self.left
        while True:
            if not left:
                if self.memo.active:
                    position = self.memo.recall(trace, position, end)
                if position == end:
                    break
                pc, left = address_in(trace.entries[position]), count_in(trace.entries[position])
                position += 1
                self.pipeline.enter_segment(pc)
            index = self.code.find(pc)
            if index == NO_OP:
                break
            op, address = self.code.ops[index], 0
            if op.addresses:
                if position + op.addresses > end:
                    break
                address = self.questions.data_address(op, trace, position)
                position += op.addresses
            self.pipeline.enter(op, address)
            pc += 4
            left -= 1
        self.memo.pay_bills()
        self.position, self.pc, self.left = position, pc, left
        return left
