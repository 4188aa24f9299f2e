"""Register allocation under AAPCS64: numbers for live ranges, the constrained ones first."""

from codegen.machine.encoding import low_registers
from codegen.machine.instructions import Bank, Body, Register
from codegen.machine.liveness import Liveness, arrives_in
from codegen.machine.spilling import Spiller
from common.errors import Error

# x18 is the platform's, x27 and x28 are Go's, and x29 and x30 are the frame pointer and the return address.
# Most instructions can be governed only by p0-p7.
SCRATCH = {Bank.GENERAL: [*range(18)], Bank.VECTOR: [*range(8), *range(16, 32)], Bank.PREDICATE: [*range(8)]}
CALLEE_SAVED = {Bank.GENERAL: [*range(19, 27)], Bank.VECTOR: [*range(8, 16)], Bank.PREDICATE: []}
AVAILABLE = {bank: len(SCRATCH[bank] + CALLEE_SAVED[bank]) for bank in Bank}
LOW_VECTORS = 16


def allocate(body: Body, spiller: Spiller) -> tuple[Body, dict[Register, int]]:
    """The code, with any spills that it needs, and each register's number."""
    # Pressure alone decides for plain registers. Those that must be v0-v15 may need slack as well.
    for vectors in range(AVAILABLE[Bank.VECTOR], 0, -1):
        body = spiller.relieve(body, AVAILABLE | {Bank.VECTOR: vectors})
        if (numbers := _Numbering(Liveness(body)).assign()) is not None:
            return body, numbers
    raise Error("the expression needs more registers than there are; split it")


class _Numbering:
    def __init__(self, live: Liveness) -> None:
        self.live = live
        self.numbers: dict[Register, int] = {}
        # For each number, a bit for every position at which it is taken.
        self.taken = {bank: dict.fromkeys(SCRATCH[bank] + CALLEE_SAVED[bank], 0) for bank in Bank}
        self.low = {register for each in live.instructions for register in low_registers(each)}
        self.sources = {each.defs[0]: each.uses[0] for each in live.instructions if each.is_copy}

    def assign(self) -> dict[Register, int] | None:
        """None if the constraints leave some register no number."""
        for instruction in self.live.instructions:
            if (number := arrives_in(instruction)) is not None:
                self._take(instruction.defs[0], number)
        for register in sorted(self.live.spans, key=lambda each: each not in self.low):
            if register not in self.numbers:
                if (number := self._best(register)) is None:
                    return None
                self._take(register, number)
        return self.numbers

    def _best(self, register: Register) -> int | None:
        bank = register.bank
        taken = self.taken[bank]
        positions = self._positions(register)
        free = [number for number in taken if not taken[number] & positions]
        if register in self.low:
            free = [number for number in free if number < LOW_VECTORS]
        source = self.numbers.get(self.sources.get(register, register))
        end = self.live.spans[register].stop

        def cost(number: int) -> tuple[bool, bool, float]:
            later = taken[number] >> end
            gap = (later & -later).bit_length() or float("inf")  # a snug fit keeps long gaps for long ranges
            return number != source, not taken[number] and number in CALLEE_SAVED[bank], gap

        return min(free, key=cost, default=None)

    def _take(self, register: Register, number: int) -> None:
        self.numbers[register] = number
        self.taken[register.bank][number] |= self._positions(register)

    def _positions(self, register: Register) -> int:
        span = self.live.spans[register]
        return (1 << span.stop) - (1 << span.start)
