"""When a core could issue each instruction of a straight line, from the figures that its timing model uses."""

from collections import defaultdict
from dataclasses import dataclass

from codegen.machine.encoding import mentions, sample_word
from codegen.machine.instructions import Bank, Instruction, Register
from isa.effects import effects_of
from isa.registers import NZCV, STACK, V0
from simulator.timing import records as field
from simulator.timing.cores.core import Core

FLAGS = Register(Bank.GENERAL)  # stands for NZCV in dependencies


@dataclass(frozen=True, eq=False)
class Timing:
    """Cycles count from issue. Registers are numbered as in the sample word."""

    reads: list[tuple[int, int]]  # (register, the cycle it is needed in)
    writes: list[tuple[int, int]]  # (register, latency)
    pipes: list[tuple[list[int], int]]  # (the pipes that would do, the cycles for which one is busy)
    leads: int  # the cycles in which nothing else can be first
    alone: bool
    slots: int
    reenters: int
    yields: bool
    loads: bool
    stores: bool


class Timings:
    def __init__(self, core: Core) -> None:
        self.core = core
        self._known: dict[int, Timing] = {}

    def of(self, instruction: Instruction) -> Timing:
        word = sample_word(instruction)
        if word not in self._known:
            self._known[word] = self._read(word)
        return self._known[word]

    def _read(self, word: int) -> Timing:
        record = field.describe(self.core, effects_of(word))
        writes, uses = record[field.WRITES], record[field.USES]
        pipes = [
            ([first + bit for bit in range(mask.bit_length()) if mask >> bit & 1], busy)
            for first, mask, busy in zip(*(record[uses + n :: 3] for n in range(3)), strict=True)
        ]
        return Timing(
            reads=[(record[n], record[n + 1]) for n in range(field.READS, writes, 2)],
            writes=[(record[n], record[n + 1]) for n in range(writes, uses, 2)],
            pipes=pipes,
            leads=record[field.LEADS] * record[field.BEATS],
            alone=bool(record[field.HOLD]),
            slots=record[field.SLOTS] or 1,
            reenters=record[field.REENTERS],
            yields=bool(record[field.YIELDS]),
            loads=record[field.ACCESS] == field.WAITS_FOR_DATA,
            stores=record[field.ACCESS] == field.STORES,
        )


def by_register(instruction: Instruction, cycles: list[tuple[int, int]]) -> dict[Register, int]:
    """A timing's reads or writes, for the instruction's own registers."""
    registers = mentions(instruction)
    return {FLAGS if number == NZCV else registers[number % V0]: cycle for number, cycle in cycles if number != STACK}


class Pipeline:
    """Issues in order. An out-of-order core does at least as well with an order that suits this."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._cycle = 0
        self._slots = width
        self._pipe_free: defaultdict[int, int] = defaultdict(int)
        self._reentries: set[int] = set()

    def earliest(self, timing: Timing, operands_ready: int) -> int:
        pairs = self._slots == self._width or (self._slots > 0 and not timing.leads)
        cycle = max(operands_ready, self._cycle + (not pairs))
        for choice, _ in timing.pipes:
            cycle = max(cycle, min(map(self._pipe_free.__getitem__, choice)))
        while timing.yields and cycle in self._reentries:
            cycle += 1
        return cycle

    def issue(self, timing: Timing, cycle: int) -> None:
        for choice, busy in timing.pipes:
            pipe = min(choice, key=self._pipe_free.__getitem__)
            self._pipe_free[pipe] = max(self._pipe_free[pipe], cycle) + busy
        if timing.reenters:
            self._reentries.add(cycle + timing.reenters)
        slots = self._slots if cycle == self._cycle else self._width
        self._slots = 0 if timing.alone else slots - timing.slots
        self._cycle = cycle + max(timing.leads - 1, 0)
