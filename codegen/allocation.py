"""Register allocation under AAPCS64: numbers for live ranges, the constrained ones first."""

from collections.abc import Iterator, Mapping

from codegen.encoding import low_registers
from codegen.instructions import Bank, Block, Instruction, Operand, Register, rewritten
from codegen.liveness import Liveness, arrives_in
from codegen.spilling import Spiller
from isa.errors import Error

# x18 is the platform's, x27 and x28 are Go's, and x29 and x30 are the frame pointer and the return address.
SCRATCH = {Bank.GENERAL: [*range(18)], Bank.VECTOR: [*range(8), *range(16, 32)]}
CALLEE_SAVED = {Bank.GENERAL: [*range(19, 27)], Bank.VECTOR: [*range(8, 16)]}
AVAILABLE = {bank: len(SCRATCH[bank] + CALLEE_SAVED[bank]) for bank in Bank}
LOW_VECTORS = 16

# Registers that take consecutive numbers. Most groups have one.
Group = tuple[Register, ...]


def allocate(block: Block, spiller: Spiller) -> tuple[Block, dict[Register, int]]:
    """The code, with any spills and copies that it needs, and each register's number."""
    # Pressure alone decides for plain registers. Lists and low registers may need slack as well.
    for vectors in range(AVAILABLE[Bank.VECTOR], 0, -1):
        block = spiller.relieve(block, AVAILABLE | {Bank.VECTOR: vectors})
        block, groups = _separate_lists(block)
        if (numbers := _Numbering(Liveness(block)).assign(groups)) is not None:
            return block, numbers
    raise Error("the expression needs more registers than there are; split it")


def _separate_lists(block: Block) -> tuple[Block, dict[Register, Group]]:
    """Copies the members of any list that shares a register with a different list, or names one twice."""
    groups: dict[Register, Group] = {}

    def separate(instruction: Instruction) -> Iterator[Instruction]:
        for index, operand in enumerate(instruction.operands):
            if not (isinstance(operand, Operand) and operand.is_list):
                continue
            members = operand.registers
            if len(set(members)) < len(members) or any(groups.get(each, members) != members for each in members):
                copies = tuple(Register(Bank.VECTOR) for _ in members)
                groups.update(dict.fromkeys(copies, copies))
                yield from _through_copies(instruction, index, operand, copies)
                return
            groups.update(dict.fromkeys(members, members))
        yield instruction

    return rewritten(block, separate), groups


def _through_copies(instruction: Instruction, index: int, members: Operand, copies: Group) -> Iterator[Instruction]:
    written = index == 0 and members.register in instruction.defs
    read = not written or members.register in instruction.uses
    operands = [*instruction.operands]
    operands[index] = Operand(copies[0], members.spelling, others=copies[1:])
    uses = [*instruction.uses]
    if read:
        for member, copy in zip(members.registers, copies, strict=True):
            uses[uses.index(member)] = copy
            yield _copy(copy, member)
    defs = copies + instruction.defs[len(copies) :] if written else instruction.defs
    yield Instruction(instruction.mnemonic, tuple(operands), defs, tuple(uses), instruction.comment)
    if written:
        yield from map(_copy, members.registers, copies)


def _copy(result: Register, source: Register) -> Instruction:
    return Instruction("mov", (result.spelled("v#.16b"), source.spelled("v#.16b")), (result,), (source,))


class _Numbering:
    def __init__(self, live: Liveness) -> None:
        self.live = live
        self.numbers: dict[Register, int] = {}
        # For each number, a bit for every position at which it is taken.
        self.taken = {bank: dict.fromkeys(SCRATCH[bank] + CALLEE_SAVED[bank], 0) for bank in Bank}
        self.low = {register for each in live.instructions for register in low_registers(each)}
        self.sources = {each.defs[0]: each.uses[0] for each in live.instructions if each.is_copy}

    def assign(self, groups: Mapping[Register, Group]) -> dict[Register, int] | None:
        """None if the constraints leave some register no number."""
        for instruction in self.live.instructions:
            if (number := arrives_in(instruction)) is not None:
                self._take(instruction.defs, number)
        for register in sorted(self.live.spans, key=lambda each: (each not in self.low, each not in groups)):
            if register not in self.numbers:
                group = groups.get(register, (register,))
                if (number := self._best(group)) is None:
                    return None
                self._take(group, number)
        return self.numbers

    def _best(self, group: Group) -> int | None:
        bank = group[0].bank
        taken = self.taken[bank]
        free = list(taken)
        for offset, register in enumerate(group):
            positions = self._positions(register)
            free = [first for first in free if not taken.get(first + offset, -1) & positions]
            if register in self.low:
                free = [first for first in free if first + offset < LOW_VECTORS]
        source = self.numbers.get(self.sources.get(group[0], group[0]))
        end = self.live.spans[group[0]].stop

        def cost(number: int) -> tuple[bool, bool, float]:
            later = taken[number] >> end
            gap = (later & -later).bit_length() or float("inf")  # a snug fit keeps long gaps for long ranges
            return number != source, not taken[number] and number in CALLEE_SAVED[bank], gap

        return min(free, key=cost, default=None)

    def _take(self, group: Group, first: int) -> None:
        for number, register in enumerate(group, first):
            self.numbers[register] = number
            self.taken[register.bank][number] |= self._positions(register)

    def _positions(self, register: Register) -> int:
        span = self.live.spans[register]
        return (1 << span.stop) - (1 << span.start)
