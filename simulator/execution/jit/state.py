"""The guest's registers as compiled code holds them.

A write goes to its slot at once, so leaving a region takes next to no spill code. The exceptions are the flags and
values that are soon overwritten, which are stored only on the exits that come before the overwrite.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from isa import registers
from simulator.execution.arena import slot
from simulator.execution.jit import flags
from simulator.execution.jit.flags import Flags
from simulator.native.ir import I64, Function, Term, Type


def carrier(bits: int, lanes: int, floating: bool) -> Type:
    """The IR type that moves such a value. An integer type wider than 64 bits would go through general registers."""
    if bits > 64:
        return Type(64, bits * lanes // 64)
    return Type(bits, lanes, floating and bits >= 32)


def extended(code: Function, value: Term, vector_bits: int) -> Term:
    """The whole of a vector register that has been given this value."""
    type = value.type
    if type.size == vector_bits:
        return value
    if type.bits == 16 and type.floating:
        return extended(code, code.cast(value, type.of(16)), vector_bits)
    lanes = [min(lane, type.lanes) for lane in range(vector_bits // type.bits)]
    return code.shuffle([value, Term("zeroinitializer", type)], lanes)


def general(code: Function, value: Term) -> Term:
    """All 64 bits of any other register that has been given this value."""
    return code.resize(code.cast(value, Type(value.type.size)), 64)


class Readable(Protocol):
    """The registers, as the lowering of an instruction needs them."""

    code: Function

    def read(self, register: int, bits: int, lanes: int) -> Term: ...

    def read_flags(self) -> Flags: ...


class Held(NamedTuple):
    """The low end of a register. If `whole`, the rest of it is zero."""

    value: Term
    whole: bool


class State:
    def __init__(self, code: Function, vector_bits: int) -> None:
        self.code, self.vector_bits = code, vector_bits
        self.held: dict[int, Held] = {}
        self.flags: Flags | None = None
        self._flags_unsaved = False
        self._unsaved: dict[int, Term] = {}

    def copy(self) -> "State":
        twin = State(self.code, self.vector_bits)
        twin.held, twin.flags, twin._flags_unsaved = dict(self.held), self.flags, self._flags_unsaved
        return twin

    def read(self, register: int, bits: int, lanes: int) -> Term:
        """A value of that size, though perhaps cut into other lanes."""
        code, held = self.code, self.held.get(register)
        vector = registers.has_lanes(register)
        wanted = carrier(bits, lanes, floating=True) if vector else I64
        if held is None or (held.value.type.size < wanted.size and not held.whole):
            held = self.held[register] = Held(code.load(wanted, "%base", 8 * slot(register)), whole=False)
        if not vector:
            return code.resize(held.value, bits)
        value = held.value if held.value.type.size >= wanted.size else extended(code, held.value, self.vector_bits)
        if value.type.size == wanted.size:
            return value
        whole = code.cast(value, wanted._replace(lanes=value.type.size // wanted.bits))
        return code.shuffle([whole], range(wanted.lanes))

    def write(self, register: int, value: Term, fleeting: bool) -> None:
        """A fleeting value is overwritten later in its basic block, so its store is put off."""
        if not registers.has_lanes(register):
            value = general(self.code, value)
        self.held[register] = Held(value, whole=True)
        self._unsaved[register] = value
        if not fleeting:
            self._store(register, self._unsaved.pop(register))

    def _store(self, register: int, value: Term) -> None:
        whole = extended(self.code, value, self.vector_bits) if registers.has_lanes(register) else value
        self.code.store(whole, "%base", 8 * slot(register))

    def save_all(self) -> None:
        """For an exit from the middle of a block."""
        self.save_flags(for_good=False)
        for register, value in self._unsaved.items():
            self._store(register, value)

    def read_flags(self) -> Flags:
        self.flags = self.flags or flags.restore(self.code)
        return self.flags

    def write_flags(self, value: Flags) -> None:
        self.flags, self._flags_unsaved = value, True

    def save_flags(self, for_good: bool = True) -> None:
        """Flags are often overwritten unread, so they are saved only where control can leave."""
        if self.flags and self._flags_unsaved:
            flags.save(self.code, self.flags)
            self._flags_unsaved = not for_good


def merge(code: Function, incoming: Sequence[tuple[State, str]]) -> State:
    """The state where paths join: a phi for each register that all of them hold, in the same type."""
    first = incoming[0][0]
    if len(incoming) == 1:
        return first
    merged = State(code, first.vector_bits)
    for register, held in first.held.items():
        each = [(state.held[register], label) for state, label in incoming if register in state.held]
        if len(each) == len(incoming) and all(other.value.type == held.value.type for other, _ in each):
            value = code.phi([(other.value, label) for other, label in each])
            merged.held[register] = Held(value, all(other.whole for other, _ in each))
    known = [(state.flags, label) for state, label in incoming if state.flags and not state.flags.unless]
    if len(known) == len(incoming) and len({each.kind for each, _ in known}) == 1:
        kind, operands, _ = known[0][0]
        phis = (code.phi([(each.operands[i], label) for each, label in known]) for i in range(len(operands)))
        merged.flags = Flags(kind, tuple(phis))
    return merged
