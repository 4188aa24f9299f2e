"""Register allocation: a linear scan over live ranges, under AAPCS64."""

from collections.abc import Sequence
from dataclasses import dataclass

from codegen.instructions import Bank, Block, Loop, Register, flatten
from isa.errors import Error

ARGUMENT_REGISTERS = 8

# x18 is the platform's, x27 and x28 are Go's, and x29 and x30 are the frame pointer and the return address.
SCRATCH = {Bank.GENERAL: [*range(18)], Bank.VECTOR: [*range(8), *range(16, 32)]}
CALLEE_SAVED = {Bank.GENERAL: [*range(19, 27)], Bank.VECTOR: [*range(8, 16)]}


@dataclass(frozen=True)
class Allocation:
    numbers: dict[Register, int]

    def to_save(self, bank: Bank) -> list[int]:
        """The callee-saved registers of `bank` that the function overwrites."""
        used = {number for register, number in self.numbers.items() if register.bank is bank}
        return [number for number in CALLEE_SAVED[bank] if number in used]


def allocate(block: Block, parameters: Sequence[Register]) -> Allocation:
    if len(parameters) > ARGUMENT_REGISTERS:
        raise Error(f"a kernel takes at most {ARGUMENT_REGISTERS - 1} inputs")
    numbers = {register: number for number, register in enumerate(parameters)}
    busy_until: dict[tuple[Bank, int], int] = {}
    for register, (start, end) in _live_ranges(block, parameters).items():
        bank = register.bank
        if register not in numbers:
            # An instruction reads before it writes, so its result may take the register of a dying operand.
            free = [n for n in SCRATCH[bank] + CALLEE_SAVED[bank] if busy_until.get((bank, n), start) <= start]
            if not free:
                raise Error(f"the expression needs more {bank.value} registers than there are; split it, or use -O 0")
            numbers[register] = free[0]
        busy_until[bank, numbers[register]] = end
    return Allocation(numbers)


def _live_ranges(block: Block, parameters: Sequence[Register]) -> dict[Register, tuple[int, int]]:
    """The first and last position at which each register holds a value, in order of the first."""
    ranges = dict.fromkeys(parameters, (-1, -1))

    def scan(items: Block, position: int) -> int:
        for item in items:
            if isinstance(item, Loop):
                top, position = position, scan(item.body, position)
                # The next trip needs again what came from outside the loop.
                for register in {register for each in flatten(item.body) for register in each.uses}:
                    if ranges[register][0] < top:
                        ranges[register] = (ranges[register][0], position)
            else:
                for register in item.uses + item.defs:
                    ranges[register] = (ranges.get(register, (position,))[0], position)
                position += 1
        return position

    scan(block, 0)
    return ranges
