"""Makes room where more values are live than there are registers.

A victim leaves its register only across the crowded instructions, so a loop with room never reloads it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

from codegen.encoding import effects_of, sample_word
from codegen.instructions import Area, Bank, Block, Instruction, Item, Place, Register, flatten, rewritten
from codegen.liveness import Liveness, arrives_in

SLOT_BYTES = 16
TRIPS = 8  # that a loop is taken to make, in weighing a reload

_WHOLE = {Bank.GENERAL: "x#", Bank.VECTOR: "q#"}


class Spiller:
    def __init__(self) -> None:
        self.slots = 0
        self._reloads: dict[Register, Instruction] = {}  # for each victim and each of its pieces
        self._traffic: set[Instruction] = set()  # the reloads and stores

    def relieve(self, block: Block, limits: Mapping[Bank, int]) -> Block:
        """The same code, with no more registers of a bank live at once than its limit."""
        for bank, limit in limits.items():
            while True:
                victims, crowded = self._choose(Liveness(block), bank, limit)
                if not victims:
                    break
                block = list(self._split(self._evict(block, victims), victims, crowded))
        return block

    def _choose(self, live: Liveness, bank: Bank, limit: int) -> tuple[dict[Register, range], set[Instruction]]:
        pressure = live.pressure(bank)
        if max(pressure) <= limit:
            return {}, set()
        spans = live.spans
        candidates = [register for register in _cheapest_first(live) if register.bank is bank]
        victims: dict[Register, range] = {}
        absent: set[Register] = set()  # the victims that are live here
        crowded = set()
        for position, count in enumerate(pressure):
            if count <= limit or (instruction := live.instructions[position // 2]) in self._traffic:
                continue
            crowded.add(instruction)
            busy = instruction.uses + instruction.defs
            absent = {register for register in absent if position in spans[register]}
            idle = (each for each in candidates if position in spans[each] and each not in busy and each not in victims)
            for register in islice(idle, max(count - len(absent.difference(busy)) - limit, 0)):
                victims[register] = spans[register]
                absent.add(register)
        return victims, crowded

    def _evict(self, block: Block, victims: Mapping[Register, range]) -> Block:
        """Gives each victim a way back, and drops the instructions that `_split` will put where they are needed."""
        writers: dict[Register, list[Instruction]] = {register: [] for register in victims}
        for instruction in flatten(block):
            for register in writers.keys() & instruction.defs:
                writers[register].append(instruction)
        for register, (first, *others) in writers.items():
            if register in self._reloads:
                continue
            if not others and _is_constant(first):
                self._reloads[register] = first
                self._traffic.add(first)
            else:
                operands = (register.spelled(_WHOLE[register.bank]), Place(Area.SPILL, self.slots * SLOT_BYTES))
                self._reloads[register] = Instruction("ldr", operands, (register,), (), "reload")
                self.slots += 1
        dropped = {each for each in self._traffic if (each.defs + each.uses)[0] in victims}
        return rewritten(block, lambda instruction: [instruction] * (instruction not in dropped))

    def _split(self, block: Block, victims: Mapping[Register, range], crowded: set[Instruction]) -> Iterator[Item]:
        """Gives a victim a new register, a piece, for each run of items that are not crowded."""
        pieces: dict[Register, Register] = {}
        for item in block:
            inside = list(flatten([item]))
            if not crowded.isdisjoint(inside):
                if not isinstance(item, Instruction):
                    pieces = {}
                    yield replace(item, body=list(self._split(item.body, victims, crowded)))
                    continue
                pieces = {victim: piece for victim, piece in pieces.items() if victim in item.uses}
            written = dict.fromkeys(register for each in inside for register in each.defs if register in victims)
            read = dict.fromkeys(register for each in inside for register in each.uses if register in victims)
            for victim in read | written:
                if victim not in pieces:
                    pieces[victim] = piece = Register(victim.bank)
                    self._reloads[piece] = self._reloads[victim].renamed({victim: piece})
                    if victim in read or not isinstance(item, Instruction):
                        self._traffic.add(self._reloads[piece])
                        yield self._reloads[piece]
            yield from rewritten([item], partial(_renamed, pieces))
            yield from (self._store(pieces[victim]) for victim in written)

    def _store(self, piece: Register) -> Instruction:
        store = Instruction("str", self._reloads[piece].operands, (), (piece,), "spill")
        self._traffic.add(store)
        return store


def _cheapest_first(live: Liveness) -> list[Register]:
    """The best victim is seldom used, and holds its register for long."""
    weights: Counter[Register] = Counter()
    for instruction, depth in zip(live.instructions, live.depths, strict=True):
        for register in instruction.uses + instruction.defs:
            weights[register] += TRIPS**depth
    return sorted(live.spans, key=lambda register: weights[register] / len(live.spans[register]))


def _renamed(names: Mapping[Register, Register], instruction: Instruction) -> list[Instruction]:
    return [instruction.renamed(names)]


def _is_constant(instruction: Instruction) -> bool:
    """Whether it gives the same value wherever it runs, so that it can stand in for a reload."""
    if instruction.place:
        return arrives_in(instruction) is None
    return not instruction.uses and not effects_of(sample_word(instruction)).reads
