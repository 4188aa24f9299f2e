"""Makes room where more values are live than there are registers.

A victim leaves its register only across the crowded instructions, so a loop with room never reloads it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from codegen.machine.encoding import sample_word
from codegen.machine.instructions import (
    Area,
    Bank,
    Body,
    Instruction,
    Item,
    Operand,
    Placeholder,
    Register,
    flatten,
    rewritten,
)
from codegen.machine.liveness import Liveness, arrives_in
from isa.effects import effects_of

SLOT_BYTES = 16
TRIPS = 8  # that a loop is taken to make, in weighing a reload

_WHOLE = {Bank.GENERAL: "x#", Bank.VECTOR: "q#"}

# For each crowded instruction, the values that must be out of their registers while it runs.
Absences = Mapping[Instruction, Sequence[Register]]


class Spiller:
    def __init__(self) -> None:
        self.slots = 0
        self.scalable_slots = 0
        self._reloads: dict[Register, Instruction] = {}  # for each victim and each of its pieces
        self._traffic: set[Instruction] = set()  # the reloads and stores

    def relieve(self, body: Body, limits: Mapping[Bank, int]) -> Body:
        """The same code, with no more registers of a bank live at once than its limit."""
        live = Liveness(body)
        for bank in _WHOLE:  # Predicates are too few and too short-lived to need it.
            while absences := self._choose(live, bank, limits[bank]):
                victims = dict.fromkeys(register for absent in absences.values() for register in absent).keys()
                body = list(self._split(self._evict(body, victims), victims, absences))
                live = Liveness(body)
        return body

    def _choose(self, live: Liveness, bank: Bank, limit: int) -> Absences:
        absences: dict[Instruction, list[Register]] = {}
        ranked = cache(partial(_cheapest_first, live, bank))
        pressure = live.pressure(bank)
        for index, instruction in enumerate(live.instructions):
            excess = max(pressure[2 * index : 2 * index + 2]) - limit
            if excess > 0 and instruction not in self._traffic:
                busy = instruction.uses + instruction.defs
                candidates = ranked(live.loops.get(index, range(len(live.instructions))))
                idle = (each for each in candidates if 2 * index in live.spans[each] and each not in busy)
                if absent := list(islice(idle, excess)):
                    absences[instruction] = absent
        return absences

    def _evict(self, body: Body, victims: Set[Register]) -> Body:
        """Gives each victim a way back, and drops the instructions that `_split` will put where they are needed."""
        writers: dict[Register, list[Instruction]] = {register: [] for register in victims}
        for instruction in flatten(body):
            for register in writers.keys() & instruction.defs:
                writers[register].append(instruction)
        for register, (first, *others) in writers.items():
            if register in self._reloads:
                continue
            if not others and _is_constant(first):
                self._reloads[register] = first
                self._traffic.add(first)
            else:
                self._reloads[register] = Instruction("ldr", self._new_slot(register), (register,), (), "reload")
        dropped = {each for each in self._traffic if (each.defs + each.uses)[0] in victims}
        return rewritten(body, lambda instruction: [instruction] * (instruction not in dropped))

    def _new_slot(self, register: Register) -> tuple[Operand, Placeholder]:
        """The operands of a load or store of it."""
        if register.scalable:
            self.scalable_slots += 1
            return register.spelled("z#"), Placeholder(Area.SCALABLE_SPILL, self.scalable_slots)
        self.slots += 1
        return register.spelled(_WHOLE[register.bank]), Placeholder(Area.SPILL, (self.slots - 1) * SLOT_BYTES)

    def _split(self, body: Body, victims: Set[Register], absences: Absences) -> Iterator[Item]:
        """Gives a victim a new register, a piece, for each run of items from which it need not be absent."""
        pieces: dict[Register, Register] = {}
        for item in body:
            inside = [item] if isinstance(item, Instruction) else list(flatten(item.body))
            if absent := victims & set[Register]().union(*(absences.get(each, ()) for each in inside)):
                pieces = {victim: piece for victim, piece in pieces.items() if victim not in absent}
                if not isinstance(item, Instruction):
                    item = replace(item, body=list(self._split(item.body, absent, absences)))
                    inside = list(flatten(item.body))
            written = dict.fromkeys(register for each in inside for register in each.defs if register in victims)
            read = dict.fromkeys(register for each in inside for register in each.uses if register in victims)
            for victim in read | written:
                if victim not in pieces:
                    pieces[victim] = piece = replace(victim)
                    self._reloads[piece] = self._reloads[victim].renamed({victim: piece})
                    if victim in read or not isinstance(item, Instruction):
                        self._traffic.add(self._reloads[piece])
                        yield self._reloads[piece]
            yield from rewritten([item], partial(_renamed, pieces)) if read or written else [item]
            yield from (self._store(pieces[victim]) for victim in written)

    def _store(self, piece: Register) -> Instruction:
        store = Instruction("str", self._reloads[piece].operands, (), (piece,), "spill")
        self._traffic.add(store)
        return store


def _cheapest_first(live: Liveness, bank: Bank, indices: range) -> list[Register]:
    """The best victim among these instructions is seldom used by them, and holds its register for long."""
    weights: Counter[Register] = Counter()
    for index in indices:
        instruction = live.instructions[index]
        for register in instruction.uses + instruction.defs:
            weights[register] += TRIPS ** live.depths[index]
    start, stop = 2 * indices.start, 2 * indices.stop
    lengths = {
        register: min(span.stop, stop) - max(span.start, start)
        for register, span in live.spans.items()
        if register.bank is bank and span.start < stop and start < span.stop
    }
    return sorted(lengths, key=lambda register: weights[register] / lengths[register])


def _renamed(names: Mapping[Register, Register], instruction: Instruction) -> list[Instruction]:
    return [instruction.renamed(names)]


def _is_constant(instruction: Instruction) -> bool:
    """Whether it gives the same value wherever it runs, so that it can stand in for a reload."""
    if instruction.placeholder:
        return arrives_in(instruction) is None
    return not instruction.uses and not effects_of(sample_word(instruction)).reads
