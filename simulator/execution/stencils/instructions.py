"""Writes the stencil for a word and those that are like it, with the lowering that regions use."""

import operator
from typing import Any

from common.image import PAGE
from isa import registers
from isa.effects import Effects, derived_effects
from isa.features import FEATURES
from isa.primitives import Primitive
from isa.recorder import Branch
from isa.values import Node
from simulator.execution.arena import STOPS_SPINNING, slot
from simulator.execution.jit import flags
from simulator.execution.jit.division import Divisions
from simulator.execution.jit.flags import Flags
from simulator.execution.jit.fpsr import write_fpsr
from simulator.execution.jit.guards import check_alone, check_lanes
from simulator.execution.jit.primitives import Lowering
from simulator.execution.jit.protocol import NEEDS_INTERPRETER, PAUSED
from simulator.execution.jit.state import carrier, extended, general
from simulator.execution.stencils import protocol
from simulator.execution.stencils.stencil import Stencil
from simulator.native.ir import I64, Term
from simulator.trace import entry_of

_FOLDED = {Primitive.ADD: operator.add, Primitive.AND: operator.and_, Primitive.XOR: operator.xor}


def write_instruction(stencil: Stencil) -> None:
    """Raises Untranslatable if such words are for the interpreter."""
    does, code = derived_effects(stencil.derivation, stencil.options.vector_bits, for_timing=False), stencil.code
    state = _Registers(stencil)
    lowering = _Lowering(stencil, state, does)
    if does.branch:
        stencil.bail_if(code.compare("sle", stencil["credit"], stencil.hole(stencil.pc % PAGE)))
        if does.branch.offset == 0:
            stencil.bail_if(code.compare("ne", code.load(I64, "%base", 8 * STOPS_SPINNING), 0))
    _check_access(stencil, lowering, does)
    # Everything is computed before anything changes.
    values, (condition, target) = lowering.results(does), lowering.outcome(does.branch)
    address = does.access and stencil.options.traced and lowering.integers(entry_of(does.access))
    lowering.store(does)
    if address:
        code.store(address, code.pointer("%base", stencil["trace"]))
        stencil.passed["trace"] = code.binary("add", stencil["trace"], address.type.size // 8)
    for write, value in zip(does.writes, values, strict=True):
        state.write(write.register, value)
    if does.branch:
        _branch(stencil, does.branch, condition, target)
    else:
        stencil.jump(protocol.NEXT)
    stencil.outputs[protocol.REASON] = PAUSED if does.branch else NEEDS_INTERPRETER
    stencil.outputs[protocol.FEATURE] = 1 + list(FEATURES).index(does.feature)


class _Registers:
    """The flags are in host registers, and all the others in their slots."""

    def __init__(self, stencil: Stencil) -> None:
        self._stencil, self.code = stencil, stencil.code

    def _place(self, register: int) -> str:
        return self.code.pointer("%base", self._stencil.hole(8 * slot(register)))

    def read(self, register: int, bits: int, lanes: int) -> Term:
        if registers.has_lanes(register):
            return self.code.load(carrier(bits, lanes, floating=True), self._place(register))
        return self.code.resize(self.code.load(I64, self._place(register)), bits)

    def read_flags(self) -> Flags:
        return flags.split(self._stencil.truths())

    def write(self, register: int, value: Term | Flags) -> None:
        code = self.code
        if not isinstance(value, Term):
            self._write_flags(value)
        elif register == registers.FPSR:
            write_fpsr(code, value)
        elif registers.has_lanes(register):
            code.store(extended(code, value, self._stencil.options.vector_bits), self._place(register))
        else:
            code.store(general(code, value), self._place(register))

    def _write_flags(self, value: Flags) -> None:
        truths = flags.each(self.code, value)
        if unless := value.unless:
            otherwise = (self._stencil.hole(unless.otherwise >> position & 1, 1) for position in (3, 2, 1, 0))
            truths = [self.code.select(unless.condition, *pair) for pair in zip(truths, otherwise, strict=True)]
        self._stencil.set_flags(truths)


class _Lowering(Lowering):
    """Whatever follows from the word and its address alone is a hole."""

    def __init__(self, stencil: Stencil, state: _Registers, does: Effects) -> None:
        floating = stencil.options.mode.floating
        super().__init__(state, Divisions(stencil.code), stencil.pc, "fp" in does.traits, floating, stencil.bail_if)
        self._stencil = stencil

    def term(self, node: Node) -> Term:
        if node not in self._terms and (value := self._fixed(node)) is not None:
            self._terms[node] = self.code.shuffle([self._stencil.hole(value, node.bits)], [0] * node.lanes)
        return super().term(node)

    def _fixed(self, node: Node) -> Any:
        if node.op == Primitive.CONST:
            return node.detail if node.bits <= 64 and type(node.detail) not in (int, tuple) else None
        if node.op == Primitive.PC:
            return self.pc
        if node.op not in _FOLDED or node.bits > 64:
            return None
        a, b = (each.detail if _is_plain_number(each) else self._fixed(each) for each in node.inputs)
        return None if a is None or b is None else _FOLDED[node.op](a, b)


def _is_plain_number(node: Node) -> bool:
    return node.op == Primitive.CONST and type(node.detail) is int


def _check_access(stencil: Stencil, lowering: Lowering, does: Effects) -> None:
    code, options = stencil.code, stencil.options
    for node, size in does.alignments:
        stencil.bail_if(code.compare("ne", code.binary("and", lowering.integers(node), size - 1), 0))
    if does.authentication:
        stencil.bail_if(lowering.integers(does.authentication.fails))
    if not (access := does.access) or not (access.loads or access.stores):
        return
    check = check_lanes if access.address.lanes > 1 else check_alone
    check(lowering, options.layout, options.mode.tagged, access)


def _branch(stencil: Stencil, branch: Branch, condition: Term | None, indirect: Term | None) -> None:
    code, after = stencil.code, stencil.pc + 4
    offset_after = stencil.pc % PAGE + 4
    counter = stencil.shared(protocol.COUNTER, (1 << 30) - PAGE)
    stencil.count(code.pointer("%tables", stencil.hole(counter + protocol.EXECUTIONS)))
    stencil.cut_segment(after)
    if indirect:
        assert condition is None
        stencil.passed["credit"] = code.binary("add", stencil["credit"], code.binary("and", indirect, PAGE - 1))
        stencil.add_credit(-offset_after)
        stencil.open_segment(indirect)
        stencil.jump_through_table(indirect, counts_landing=not branch.returns)
        return
    assert branch.offset is not None
    target = stencil.outputs[protocol.TARGET] = stencil.pc + branch.offset
    # All is made ready for a branch to be taken, and undone if it is not. Then taking it is one conditional jump.
    stencil.add_credit(target % PAGE - offset_after)
    stencil.open_segment(target)
    if branch.call:
        stencil.jump_through_table(target)
    elif condition is None:
        stencil.jump(protocol.TAKEN)
    else:
        stencil.jump_if(condition, protocol.TAKEN)
        stencil.add_credit(offset_after - target % PAGE)
        stencil.open_segment(after)
        stencil.jump(protocol.NEXT)
