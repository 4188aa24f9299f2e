"""Lowers one instruction's graph to IR."""

from collections.abc import Callable

from isa import registers
from isa.effects import Effects
from isa.primitives import Kind, Primitive, require_every_primitive
from isa.recorder import Branch
from isa.values import Node
from simulator.execution.jit import flags, floating
from simulator.execution.jit.division import Divisions, is_guarded
from simulator.execution.jit.flags import Flags, Unless
from simulator.execution.jit.fpsr import read_fpsr
from simulator.execution.jit.lookup import lookup
from simulator.execution.jit.masks import joined
from simulator.execution.jit.modes import Floating
from simulator.execution.jit.protocol import FLAG_SETTERS, KINDS
from simulator.execution.jit.state import Readable, carrier
from simulator.execution.softfloat import FORMATS
from simulator.native.ir import I1, Term, Type, Untranslatable, number, numbers


class Lowering:
    """A node's term has the node's size, but stays in whichever type it was made, to stay in its register file."""

    def __init__(
        self,
        state: Readable,
        divisions: Divisions,
        pc: int,
        loads_floats: bool,
        mode: Floating,
        bail_if: Callable[[Term], None],
    ) -> None:
        self.code = state.code
        self.state = state
        self.divisions = divisions
        self.pc = pc
        self.loads_floats = loads_floats
        self.mode = mode
        self.bail_if = bail_if
        self.pointer = ""  # The host pointer of the instruction's access, once that has been checked.
        self.lane_pointers: list[str] = []  # The same for each lane of a gather or a scatter.
        self._terms: dict[Node, Term] = {}

    def term(self, node: Node) -> Term:
        if node not in self._terms:
            self._terms[node] = _RULES[node.op](self, node)
        return self._terms[node]

    def integers(self, node: Node) -> Term:
        return self.code.cast(self.term(node), Type(node.bits, node.lanes))

    def flags(self, node: Node) -> Flags:
        if node.op == Primitive.READ:
            return self.state.read_flags()
        if node.op in (Primitive.ADDFLAGS, Primitive.SUBFLAGS):
            return Flags(KINDS[node.op, node.inputs[0].bits], tuple(self._inputs(node)))
        if node.op == Primitive.FCMPFLAGS:
            a, b = floating.compared(self.code, node, self._float_inputs(node))
            return Flags(KINDS[node.op, a.type.bits], (a, b))
        if node.op == Primitive.SELECT and node.inputs[1].op in FLAG_SETTERS and node.inputs[2].op == Primitive.CONST:
            condition, compared, otherwise = node.inputs
            return self.flags(compared)._replace(unless=Unless(self.integers(condition), otherwise.detail))
        return flags.packed(self.integers(node))

    def _alike(self, *nodes: Node) -> list[Term]:
        """Nodes of one type, as floats if any of them is."""
        terms = [self.term(node) for node in nodes]
        is_float = any(term.type.floating for term in terms) and nodes[0].bits in (32, 64)
        return [self.code.cast(term, Type(nodes[0].bits, nodes[0].lanes, is_float)) for term in terms]

    def _inputs(self, node: Node) -> list[Term]:
        return [self.integers(source) for source in node.inputs]

    def _constant(self, node: Node) -> Term:
        type = Type(node.bits, node.lanes)
        return number(node.detail, type) if isinstance(node.detail, int) else numbers(node.detail, type)

    def _read(self, node: Node) -> Term:
        if node.detail == registers.NZCV:
            return self._packed_flags(node)
        if node.detail == registers.FPSR:
            return read_fpsr(self.code)
        return self.state.read(node.detail, node.bits, node.lanes)

    def _packed_flags(self, node: Node) -> Term:
        return flags.pack(self.code, self.flags(node))

    # The next three serve primitives that are named as LLVM names them.

    def _binary(self, node: Node) -> Term:
        return self.code.binary(node.op, *self._inputs(node))

    def _compare(self, node: Node) -> Term:
        return self.code.compare(node.op, *self._inputs(node))

    def _resize(self, node: Node) -> Term:
        return self.code.convert(node.op, self.integers(node.inputs[0]), Type(node.bits, node.lanes))

    def _bitcast(self, node: Node) -> Term:
        (source,) = node.inputs
        return joined(self.code, self.integers(source)) if source.bits == 1 else self.term(source)

    def _subtract(self, node: Node) -> Term:
        n, m = node.inputs
        remainder = self.divisions.remainder(self.integers(n), *self._inputs(m)) if m.op == Primitive.MUL else None
        return remainder or self._binary(node)

    def _rotate(self, node: Node) -> Term:
        value, amount = self._inputs(node)
        return self.code.intrinsic("fshr", value, value, amount)

    def _select(self, node: Node) -> Term:
        if is_guarded(node):
            rare, special, quotient = node.inputs
            n, divisor = quotient.inputs
            return self.divisions.divide(quotient.op, *map(self.integers, (n, divisor.inputs[2], rare, special)))
        return self.code.select(self.integers(node.inputs[0]), *self._alike(*node.inputs[1:]))

    def _floating(self, node: Node) -> Term:
        result = floating.RULES[node.op](self.code, node, self._float_inputs(node))
        self._heed_fpcr(node, result)
        return result

    def _float_inputs(self, node: Node) -> list[Term]:
        kinds = zip(node.inputs, node.op.takes, strict=True)
        inputs = [self.code.cast(self.term(n), Type(n.bits, n.lanes, kind is Kind.FLOAT)) for n, kind in kinds]
        self._heed_fpcr(node, *inputs)
        return inputs

    def _heed_fpcr(self, node: Node, *terms: Term) -> None:
        if self.mode == Floating.DEFAULT or not node.op.can_raise:
            return
        if self.mode == Floating.INTERPRETED:
            raise Untranslatable
        # Leaving comes before the operation, which would raise the exceptions of an operand that was not flushed.
        if doubts := [self._is_nan_or_tiny(term) for term in terms if term.type.floating]:
            self.bail_if(self.code.any_of(*doubts))

    def _is_nan_or_tiny(self, term: Term) -> Term:
        """The smallest normal number counts as tiny, since Arm flushes before it rounds."""
        code, precision = self.code, FORMATS[term.type.bits]
        size = code.binary("and", code.cast(term, term.type.of(term.type.bits)), precision.magnitude)
        tiny = code.compare("ult", code.binary("sub", size, 1), 1 << precision.fraction)
        return code.any(code.binary("or", tiny, code.compare("ugt", size, precision.infinity)))

    def _load(self, node: Node, offset: int) -> Term:
        return self.code.load(carrier(node.bits, node.lanes, self.loads_floats), self.pointer, offset)

    def _load_or_gather(self, node: Node) -> Term:
        """The whole access has been checked, so inactive lanes are loaded too."""
        if not self.lane_pointers:
            return self._load(node, 0)
        result = Term("poison", Type(node.bits, node.lanes))
        for lane, pointer in enumerate(self.lane_pointers):
            loaded = self.code.load(Type(node.bits), pointer)
            result = self.code.define(result.type, f"insertelement {result}, {loaded}, i32 {lane}")
        return result

    def _shuffle(self, node: Node) -> Term:
        source, first = node.inputs[0], node.detail[0]
        from_memory = len(node.inputs) == 1 and source.op == Primitive.LOAD and not self.lane_pointers
        if from_memory and node.detail == tuple(range(first, first + node.lanes)):
            return self._load(node, first * node.bits // 8)  # One register of a pair or a list.
        return self.code.shuffle(self._alike(*node.inputs), node.detail)

    def results(self, does: Effects) -> list[Term | Flags]:
        """A value for each write. Raises Untranslatable if the instruction needs Python."""
        if does.trap or any(write.register == registers.FPCR for write in does.writes):
            raise Untranslatable
        if does.discarded:
            self.term(does.discarded)
        return [(self.flags if write.register == registers.NZCV else self.term)(write.value) for write in does.writes]

    def outcome(self, branch: Branch | None) -> tuple[Term | None, Term | None]:
        """A branch's condition and its indirect target."""
        condition, target = (branch.condition, branch.target) if branch else (None, None)
        return self.integers(condition) if condition else None, self.integers(target) if target else None

    def store(self, does: Effects) -> None:
        if does.store and does.access and does.access.active:
            self._store_lanes(self.integers(does.store.value), does.access.active)
        elif does.store:
            self._store_whole(*does.store)

    def _store_lanes(self, value: Term, active: Node) -> None:
        """Inactive lanes get back what they held. No other thread of the guest runs meanwhile."""
        code = self.code
        for lane, pointer in enumerate(self.lane_pointers):
            code.store(code.shuffle([value], [lane]), pointer)
        if not self.lane_pointers:
            code.store(code.select(self.integers(active), value, code.load(value.type, self.pointer)), self.pointer)

    def _store_whole(self, value: Node, condition: Node | None) -> None:
        code, offset = self.code, 0
        pieces = self._pieces(value, value.size)
        after = condition and code.branch_if(self.integers(condition), unlikely=False)
        for piece in pieces:
            code.store(piece, self.pointer, offset)
            offset += piece.type.size // 8
        if after:
            code.emit(f"br label %{after}")
            code.start(after)

    def _pieces(self, node: Node, size: int) -> list[Term]:
        """The first `size` bits of a value, as the registers that it was concatenated from."""
        if node.op == Primitive.SHUFFLE and len(node.inputs) == 2 and node.detail == tuple(range(node.lanes)):
            low, high = node.inputs
            if size % low.size == 0 or high.op == Primitive.SHUFFLE:
                return self._pieces(low, low.size) + (self._pieces(high, size - low.size) if size > low.size else [])
        whole = self.term(node)
        return [whole if size == node.size else self.code.shuffle([self.integers(node)], range(size // node.bits))]


_RULES: dict[Primitive, Callable[[Lowering, Node], Term]] = {
    Primitive.CONST: Lowering._constant,
    Primitive.PC: lambda self, node: number(self.pc),
    Primitive.READ: Lowering._read,
    Primitive.LOAD: Lowering._load_or_gather,
    Primitive.READABLE: lambda self, node: number(1, Type(1, node.lanes)),  # If not, the access's check fails.
    Primitive.ADD: Lowering._binary,
    Primitive.SUB: Lowering._subtract,
    Primitive.MUL: Lowering._binary,
    Primitive.UDIV: Lowering._binary,
    Primitive.SDIV: Lowering._binary,
    Primitive.AND: Lowering._binary,
    Primitive.OR: Lowering._binary,
    Primitive.XOR: Lowering._binary,
    Primitive.SHL: Lowering._binary,
    Primitive.LSHR: Lowering._binary,
    Primitive.ASHR: Lowering._binary,
    Primitive.ROR: Lowering._rotate,
    Primitive.CLZ: lambda self, node: self.code.intrinsic("ctlz", *self._inputs(node), number(0, I1)),
    Primitive.POPCOUNT: lambda self, node: self.code.intrinsic("ctpop", *self._inputs(node)),
    Primitive.BITREVERSE: lambda self, node: self.code.intrinsic("bitreverse", *self._inputs(node)),
    Primitive.EQ: Lowering._compare,
    Primitive.NE: Lowering._compare,
    Primitive.ULT: Lowering._compare,
    Primitive.ULE: Lowering._compare,
    Primitive.SLT: Lowering._compare,
    Primitive.SLE: Lowering._compare,
    Primitive.SELECT: Lowering._select,
    Primitive.ZEXT: Lowering._resize,
    Primitive.SEXT: Lowering._resize,
    Primitive.TRUNC: Lowering._resize,
    Primitive.BITCAST: Lowering._bitcast,
    Primitive.SHUFFLE: Lowering._shuffle,
    Primitive.LOOKUP: lambda self, node: lookup(self.code, *self._inputs(node)),
    Primitive.ANY: lambda self, node: self.code.any(*self._inputs(node)),
    Primitive.ADDFLAGS: Lowering._packed_flags,
    Primitive.SUBFLAGS: Lowering._packed_flags,
    Primitive.FCMPFLAGS: Lowering._packed_flags,
    Primitive.HOLDS: lambda self, node: flags.holds(self.code, self.flags(node.inputs[0]), node.detail),
    **dict.fromkeys(floating.RULES, Lowering._floating),
}
require_every_primitive("the JIT", _RULES)
