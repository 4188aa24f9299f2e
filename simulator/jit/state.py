"""The guest's registers as compiled code holds them.

Every write goes to its slot at once, so leaving a region takes no spill code. The SSA values here only save reads.
"""

from collections.abc import Sequence
from typing import NamedTuple

from isa import registers
from simulator.arena import slot
from simulator.jit import flags
from simulator.jit.flags import Flags
from simulator.jit.ir import I64, Function, Term, Type


def carrier(bits: int, lanes: int, floating: bool) -> Type:
    """The IR type that moves such a value. An integer type wider than 64 bits would go through general registers."""
    if bits > 64:
        return Type(64, bits * lanes // 64)
    return Type(bits, lanes, floating and bits >= 32)


class Held(NamedTuple):
    """The low end of a register. If `whole`, the rest of it is zero."""

    value: Term
    whole: bool


class State:
    def __init__(self, code: Function) -> None:
        self.code = code
        self.held: dict[int, Held] = {}
        self.flags: Flags | None = None
        self._flags_unsaved = False

    def copy(self) -> "State":
        twin = State(self.code)
        twin.held, twin.flags = dict(self.held), self.flags
        return twin

    def read(self, register: int, bits: int, lanes: int) -> Term:
        """A value of that size, though perhaps cut into other lanes."""
        code, held = self.code, self.held.get(register)
        vector = registers.is_vector(register)
        wanted = carrier(bits, lanes, floating=True) if vector else I64
        if held is None or (held.value.type.size < wanted.size and not held.whole):
            held = self.held[register] = Held(code.load(wanted, "%base", 8 * slot(register)), whole=False)
        if not vector:
            return code.resize(held.value, bits)
        value = held.value if held.value.type.size >= wanted.size else self._extended(held.value)
        if value.type.size == wanted.size:
            return value
        whole = code.cast(value, wanted._replace(lanes=value.type.size // wanted.bits))
        return code.shuffle([whole], range(wanted.lanes))

    def write(self, register: int, value: Term) -> None:
        code = self.code
        if registers.is_vector(register):
            code.store(self._extended(value), "%base", 8 * slot(register))
        else:
            value = code.resize(code.cast(value, Type(value.type.size)), 64)
            code.store(value, "%base", 8 * slot(register))
        self.held[register] = Held(value, whole=True)

    def _extended(self, value: Term) -> Term:
        type = value.type
        if type.size == 128:
            return value
        if type.bits == 16 and type.floating:
            return self._extended(self.code.cast(value, type.of(16)))
        lanes = [min(lane, type.lanes) for lane in range(128 // type.bits)]
        return self.code.shuffle([value, Term("zeroinitializer", type)], lanes)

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
    """The state where paths join: what they all hold in the same type."""
    merged, first = State(code), incoming[0][0]
    for register, held in first.held.items():
        each = [(state.held[register], label) for state, label in incoming if register in state.held]
        if len(each) == len(incoming) and all(other.value.type == held.value.type for other, _ in each):
            value = code.phi([(other.value, label) for other, label in each])
            merged.held[register] = Held(value, all(other.whole for other, _ in each))
    known = [(state.flags, label) for state, label in incoming if state.flags]
    if len(known) == len(incoming) and len({each.kind for each, _ in known}) == 1:
        kind, operands = known[0][0]
        phis = (code.phi([(each.operands[i], label) for each, label in known]) for i in range(len(operands)))
        merged.flags = Flags(kind, tuple(phis))
    return merged
