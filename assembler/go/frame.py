"""A function's stack frame: Go's stack check, prologue and epilogue, and the places of arguments and locals.

x+0(FP) ...     the arguments, then the results
                the caller's saved R30          <- RSP on entry
                the caller's saved R29, padded to keep RSP aligned
... t-8(SP)     the locals
8(RSP) ...      a callee's arguments
0(RSP)          the saved R30
-8(RSP)         the saved R29                   <- R29
"""

from collections.abc import Iterator
from typing import NamedTuple

from assembler.go import flags
from assembler.go.operands import Label
from assembler.go.statements import CALLS, Code, Statement
from assembler.go.symbols import Symbolic
from isa.arguments import Imm, Mem
from isa.go.arguments import REGISTERS, Address

MORESTACK = "runtime.morestack_noctxt"
MORESTACK_WITH_CONTEXT = "runtime.morestack"

# The runtime keeps this much stack beyond the guard, and this much address space under every stack.
_STACK_SMALL, _STACK_BIG = 128, 4096
_LARGEST_PUSH = 0xF0  # The largest aligned step of a pre-indexed store, and of the load that undoes it.
_CHECK, _GROW = Label("<check>"), Label("<grow>")


class Frame(NamedTuple):
    size: int
    padding: int  # Above the locals.
    is_leaf: bool
    morestack: str | None  # What the stack check calls, if there is one.

    @classmethod
    def of(cls, code: Code, local_size: int, text_flags: int) -> "Frame":
        is_leaf = not any(isinstance(item, Statement) and item.opcode in CALLS for item in code)
        if text_flags & flags.NOFRAME or (is_leaf and not local_size):
            return cls(0, 0, True, None)
        padding = 16 if local_size % 16 else 8
        size = 8 + local_size + padding
        if text_flags & flags.NOSPLIT or (is_leaf and size < _STACK_SMALL):
            return cls(size, padding, is_leaf, None)
        return cls(size, padding, is_leaf, MORESTACK_WITH_CONTEXT if text_flags & flags.NEEDCTXT else MORESTACK)

    def around(self, code: Code, text: Statement) -> Iterator[Statement | Label]:
        """`code` with all that the frame adds. What belongs to no instruction is put down to the `text` directive."""
        if self.morestack:
            yield from self._check(text)
        yield from map(text.implied, self._prologue())
        for item in code:
            if isinstance(item, Label):
                yield item
            elif item.opcode == "RET":
                yield from map(item.implied, self._epilogue())
                is_tail_call = any(isinstance(operand, Symbolic) and operand.base == "SB" for operand in item.operands)
                yield item._replace(opcode="B") if is_tail_call else self._placed(item)
            else:
                yield self._placed(item)
        if self.morestack:
            yield from (_GROW, text.implied("MOVD R30, R3"), text.implied("BL", Symbolic(self.morestack, 0)))
            yield text.implied("B", _CHECK)

    def _check(self, text: Statement) -> Iterator[Statement | Label]:
        yield from (_CHECK, text.implied("MOVD 16(g), R16"))  # The goroutine's stack guard.
        beyond = self.size - _STACK_SMALL
        if self.size > _STACK_BIG:
            yield from (text.implied(f"SUBS ${beyond}, RSP, R17"), text.implied("BLO", _GROW))
        elif beyond > 0:
            yield text.implied(f"SUB ${beyond}, RSP, R17")
        yield from (text.implied("CMP R16, R17" if beyond > 0 else "CMP R16, RSP"), text.implied("BLS", _GROW))

    def _prologue(self) -> list[str]:
        if not self.size:
            return []
        if self.size <= _LARGEST_PUSH:
            return [f"MOVD.W R30, -{self.size}(RSP)", "MOVD R29, -8(RSP)", "SUB $8, RSP, R29"]
        return [f"SUB ${self.size}, RSP, R20", "STP (R29, R30), -8(R20)", "MOVD R20, RSP", "SUB $8, RSP, R29"]

    def _epilogue(self) -> list[str]:
        if not self.size:
            return []
        if self.is_leaf:
            return [f"ADD ${self.size - 8}, RSP, R29", f"ADD ${self.size}, RSP"]
        if self.size <= _LARGEST_PUSH:
            return ["MOVD -8(RSP), R29", f"MOVD.P {self.size}(RSP), R30"]
        pop = [f"ADD ${self.size}, RSP"] if self.size < 1 << 12 else [f"MOVD ${self.size}, R27", "ADD R27, RSP"]
        return ["LDP -8(RSP), (R29, R30)", *pop]

    def _placed(self, statement: Statement) -> Statement:
        """With its arguments and locals as offsets from RSP."""
        for position, operand in enumerate(statement.operands):
            if isinstance(operand, Symbolic) and operand.base != "SB":
                offset = Imm(self.size + operand.offset + (8 if operand.base == "FP" else -self.padding))
                placed = Address(REGISTERS["RSP"], offset) if operand.is_address else Mem(REGISTERS["RSP"], offset)
                statement = statement.with_operand(position, placed)
        return statement
