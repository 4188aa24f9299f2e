"""Notices a function that does not restore a callee-saved register.

A call starts with its registers zero, but a clobber often leaves zero too. So each callee-saved register gets a mark
in its place, unless the function looks as if it would compute with it.
"""

from array import array
from collections import deque

from isa import registers
from isa.effects import Effects, effects
from isa.primitives import Primitive
from simulator.execution.arena import VECTOR_SLOTS, slot
from simulator.execution.memory import EXECUTE, Memory
from simulator.process.conventions import SAVED_INTEGERS, SAVED_VECTORS
from simulator.process.process import Process

_FRAME_POINTER = 29
_CALLEE_SAVED = (*SAVED_INTEGERS, *SAVED_VECTORS)
_INTEGER_SLOTS = slice(SAVED_INTEGERS.start, SAVED_INTEGERS.stop)
# A callee need keep only the low 64 bits of each.
_VECTOR_SLOTS = slice(slot(SAVED_VECTORS.start), slot(SAVED_VECTORS.stop), VECTOR_SLOTS)
_NO_INTEGERS, _NO_VECTORS = (array("Q", bytes(8 * len(each))) for each in (SAVED_INTEGERS, SAVED_VECTORS))
_MOST_WORDS = 512  # That are searched for a use. Each takes 0.07 ms to decode.


class Marks:
    """Those of one function."""

    def __init__(self, process: Process, entry: int) -> None:
        used = _used_unset(process.memory, entry)
        marks = {register: junk(register) % (1 << 64) for register in _CALLEE_SAVED}
        marks[_FRAME_POINTER] = process.stack_bottom  # Zeros lie there, which end a walk along the frame records.
        self._marks = {register: 0 if register in used else mark for register, mark in marks.items()}
        self._integers = array("Q", [self._marks[register] for register in SAVED_INTEGERS])
        self._vectors = array("Q", [self._marks[register] for register in SAVED_VECTORS])

    def put(self, slots: memoryview) -> None:
        slots[_INTEGER_SLOTS], slots[_VECTOR_SLOTS] = self._integers, self._vectors

    def remove(self, slots: memoryview) -> list[int]:
        """Zeroes the registers that still have their marks, and gives the others."""
        if slots[_INTEGER_SLOTS] == self._integers and slots[_VECTOR_SLOTS] == self._vectors:
            slots[_INTEGER_SLOTS], slots[_VECTOR_SLOTS] = _NO_INTEGERS, _NO_VECTORS
            return []
        changed = [register for register, mark in self._marks.items() if slots[slot(register)] != mark]
        for register in self._marks.keys() - changed:
            slots[slot(register)] = 0
        return changed


def junk(register: int) -> int:
    """Different for each register, a NaN in every floating-point lane, and no valid address."""
    bits = 0x7FFD_7FFA_7FFB_7F81 + register
    return bits << 64 | bits if registers.is_vector(register) else bits


def complaint(symbol: str, changed: list[int]) -> str:
    return f"{symbol} clobbers callee-saved {', '.join(map(_name, changed))}; restore each before returning"


def _name(register: int) -> str:
    name = registers.name(register)
    return f"d{register - registers.V0} (the low half of {name})" if registers.is_vector(register) else name


def _used_unset(memory: Memory, entry: int) -> set[int]:
    """The callee-saved registers that some path from `entry` uses before it has set them."""
    used: set[int] = set()
    searched: dict[int, frozenset[int]] = {}
    paths = deque([(entry, frozenset(_CALLEE_SAVED))])
    while paths and len(searched) < _MOST_WORDS:
        pc, unset = paths.popleft()
        known = searched.get(pc, frozenset())
        if unset <= known or pc % 4 or not memory.rights(pc) & EXECUTE:
            continue
        searched[pc] = known | unset
        if does := effects(int.from_bytes(memory.bytes[pc : pc + 4], "little")):
            used |= unset & _uses(does)
            unset -= {write.register for write in does.writes}
            branch = does.branch
            if branch and branch.offset is not None:
                paths.append((pc + branch.offset, unset))
            if not branch or branch.conditional or branch.call:
                paths.append((pc + 4, unset))
    return used


def _uses(does: Effects) -> set[int]:
    """Saving a register on the stack is no use of it, and nor is clearing it by `eor v8.16b, v8.16b, v8.16b`."""
    if len(does.reads) == len(does.writes) == 1:
        value = does.writes[0].value
        if value.op in (Primitive.XOR, Primitive.SUB) and all(each.op == Primitive.READ for each in value.inputs):
            return set()
    is_on_stack = (registers.STACK, "address") in does.reads
    return {register for register, role in does.reads if not (is_on_stack and role == "stored")}
