"""Where each virtual register holds a value. Instruction n reads at position 2n, and writes at 2n + 1."""

from collections.abc import Iterable
from itertools import accumulate

from codegen.machine.encoding import sample_word
from codegen.machine.instructions import Area, Bank, Body, Instruction, Loop, Register, flatten, rewritten
from isa.effects import effects_of
from isa.registers import NZCV

ARGUMENT_REGISTERS = 8


def arrives_in(instruction: Instruction) -> int | None:
    """If the instruction stands for a parameter that comes in a register, that register's number."""
    placeholder = instruction.placeholder
    return (
        placeholder.position
        if placeholder and placeholder.area is Area.PARAMETER and placeholder.position < ARGUMENT_REGISTERS
        else None
    )


class Liveness:
    def __init__(self, body: Body) -> None:
        self.instructions: list[Instruction] = []
        self.depths: list[int] = []  # how many loops hold each instruction
        self.loops: dict[int, range] = {}  # for an instruction in a loop, the indices of those in its innermost
        self.spans: dict[Register, range] = {}  # in order of their starts
        self._scan(body, 0)

    def pressure(self, bank: Bank) -> list[int]:
        """How many registers of `bank` are live at each position."""
        changes = [0] * (2 * len(self.instructions) + 1)
        for register, span in self.spans.items():
            if register.bank is bank:
                changes[span.start] += 1
                changes[span.stop] -= 1
        return list(accumulate(changes))

    def _scan(self, body: Body, depth: int) -> None:
        for item in body:
            top = 2 * len(self.instructions)
            if isinstance(item, Instruction):
                if arrives_in(item) is not None:
                    self._reach(item.defs, 0)
                self._reach(item.uses, top)
                self._reach(item.defs, top + 1)
                self.instructions.append(item)
                self.depths.append(depth)
                continue
            self._scan(item.body, depth + isinstance(item, Loop))
            if isinstance(item, Loop):
                indices = range(top // 2, len(self.instructions))
                self.loops |= {index: indices for index in indices if index not in self.loops}
                # The next trip needs again what came from outside the loop.
                read = {register for each in self.instructions[top // 2 :] for register in each.uses}
                self._reach([each for each in read if self.spans[each].start < top], 2 * len(self.instructions) - 1)

    def _reach(self, registers: Iterable[Register], position: int) -> None:
        for register in registers:
            span = self.spans.get(register)
            self.spans[register] = range(span.start if span else position, position + 1)


def pruned(body: Body) -> Body:
    """The code without the instructions whose results nothing needs, such as the moves of an unused pointer."""
    writers: dict[Register, list[Instruction]] = {}
    pending = []
    for instruction in flatten(body):
        for register in instruction.defs:
            writers.setdefault(register, []).append(instruction)
        if not instruction.defs or _has_side_effect(instruction):
            pending.append(instruction)
    needed = set()
    while pending:
        instruction = pending.pop()
        needed.add(instruction)
        for register in instruction.uses:
            pending += writers.pop(register, [])
    return rewritten(body, lambda instruction: [instruction] * (instruction in needed))


def _has_side_effect(instruction: Instruction) -> bool:
    effects = effects_of(sample_word(instruction))
    return bool(effects.access and not effects.access.loads) or any(write.register == NZCV for write in effects.writes)
