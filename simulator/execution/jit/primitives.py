"""Lowers one instruction's graph to IR."""

from isa import registers
from isa.values import Node
from simulator.execution.jit import flags, floating
from simulator.execution.jit.division import Divisions, is_guarded
from simulator.execution.jit.flags import Flags, Unless
from simulator.execution.jit.modes import Mode
from simulator.execution.jit.protocol import FLAG_SETTERS, KINDS
from simulator.execution.jit.state import State, carrier
from simulator.execution.softfloat import FORMATS
from simulator.native.ir import I1, I8, I64, Term, Type, Untranslatable, number, numbers

_BINARY = {"add", "sub", "mul", "udiv", "sdiv", "and", "or", "xor", "shl", "lshr", "ashr"}
_COMPARISONS = {"eq", "ne", "ult", "ule", "slt", "sle"}
_RESIZES = {"zext", "sext", "trunc"}


class Lowering:
    """A node's term has the node's size, but stays in whichever type it was made, to stay in its register file."""

    def __init__(self, state: State, divisions: Divisions, pc: int, loads_floats: bool, mode: Mode) -> None:
        self.code = state.code
        self.state = state
        self.divisions = divisions
        self.pc = pc
        self.loads_floats = loads_floats
        self.mode = mode
        self.doubts: list[Term] = []  # If any holds, the host's result may not be the guest's.
        self.place = ""  # The host pointer of the instruction's access, once that has been checked.
        self._terms: dict[Node, Term] = {}

    def term(self, node: Node) -> Term:
        if node not in self._terms:
            self._terms[node] = self._lower(node)
        return self._terms[node]

    def integers(self, node: Node) -> Term:
        return self.code.cast(self.term(node), Type(node.bits, node.lanes))

    def flags(self, node: Node) -> Flags:
        if node.op == "read":
            return self.state.read_flags()
        if node.op in ("addflags", "subflags"):
            return Flags(KINDS[node.op, node.inputs[0].bits], tuple(map(self.integers, node.inputs)))
        if node.op == "fcmpflags":
            a, b = (floating.comparable(self.code, term) for term in self._float_inputs(node))
            return Flags(KINDS[node.op, a.type.bits], (a, b))
        if node.op == "select" and node.inputs[1].op in FLAG_SETTERS and node.inputs[2].op == "const":
            condition, compared, otherwise = node.inputs
            return self.flags(compared)._replace(unless=Unless(self.integers(condition), otherwise.detail))
        return flags.packed(self.integers(node))

    def _alike(self, *nodes: Node) -> list[Term]:
        """Nodes of one type, as floats if any of them is."""
        terms = [self.term(node) for node in nodes]
        is_float = any(term.type.floating for term in terms) and nodes[0].bits in (32, 64)
        return [self.code.cast(term, Type(nodes[0].bits, nodes[0].lanes, is_float)) for term in terms]

    def _lower(self, node: Node) -> Term:
        code, op, inputs = self.code, node.op, node.inputs
        type = Type(node.bits, node.lanes)
        if op == "sub" and inputs[1].op == "mul":
            remainder = self.divisions.remainder(*map(self.integers, (inputs[0], *inputs[1].inputs)))
            if remainder:
                return remainder
        if op in _BINARY:
            return code.binary(op, *map(self.integers, inputs))
        if op in _COMPARISONS:
            return code.compare(op, *map(self.integers, inputs))
        if op in _RESIZES:
            return code.convert(op, self.integers(inputs[0]), type)
        match op:
            case "const":
                return number(node.detail, type) if isinstance(node.detail, int) else numbers(node.detail, type)
            case "pc":
                return number(self.pc)
            case "read" if node.detail != registers.NZCV:
                return self.state.read(node.detail, node.bits, node.lanes)
            case "read" | "addflags" | "subflags" | "fcmpflags":
                return flags.pack(code, self.flags(node))
            case "holds":
                return flags.holds(code, self.flags(inputs[0]), node.detail)
            case "load":
                return self._load(node, 0)
            case "bitcast":
                return self.term(inputs[0])
            case "select" if is_guarded(node):
                rare, special, quotient = inputs
                n, divisor = quotient.inputs
                return self.divisions.divide(quotient.op, *map(self.integers, (n, divisor.inputs[2], rare, special)))
            case "select":
                return code.select(self.integers(inputs[0]), *self._alike(*inputs[1:]))
            case "shuffle":
                return self._shuffle(node)
            case "lookup":
                return self._lookup(*map(self.integers, inputs))
            case "any":
                return code.any(self.integers(inputs[0]))
            case "ror":
                return code.intrinsic("fshr", *map(self.integers, (inputs[0], *inputs)))
            case "clz":
                return code.intrinsic("ctlz", self.integers(inputs[0]), number(0, I1))
            case "popcount":
                return code.intrinsic("ctpop", self.integers(inputs[0]))
            case "bitreverse":
                return code.intrinsic("bitreverse", self.integers(inputs[0]))
        return self._floating(node)

    def _floating(self, node: Node) -> Term:
        result = floating.lower(self.code, node, self._float_inputs(node))
        self._heed_fpcr(node, result)
        return result

    def _float_inputs(self, node: Node) -> list[Term]:
        inputs = [self.code.cast(self.term(n), Type(n.bits, n.lanes, node.op != "ffromint")) for n in node.inputs]
        self._heed_fpcr(node, *inputs)
        return inputs

    def _heed_fpcr(self, node: Node, *terms: Term) -> None:
        if node.op in ("fneg", "fabs") or self.mode == Mode.DEFAULT:
            return
        if self.mode == Mode.INTERPRETED:
            raise Untranslatable
        self.doubts += [self._is_nan_or_tiny(term) for term in terms if term.type.floating]

    def _is_nan_or_tiny(self, term: Term) -> Term:
        """The smallest normal number counts as tiny, since Arm flushes before it rounds."""
        code, precision = self.code, FORMATS[term.type.bits]
        size = code.binary("and", code.cast(term, term.type.of(term.type.bits)), precision.magnitude)
        tiny = code.compare("ult", code.binary("sub", size, 1), 1 << precision.fraction)
        return code.any(code.binary("or", tiny, code.compare("ugt", size, precision.infinity)))

    def _load(self, node: Node, offset: int) -> Term:
        return self.code.load(carrier(node.bits, node.lanes, self.loads_floats), self.place, offset)

    def _shuffle(self, node: Node) -> Term:
        source, first = node.inputs[0], node.detail[0]
        if len(node.inputs) == 1 and source.op == "load" and node.detail == tuple(range(first, first + node.lanes)):
            return self._load(node, first * node.bits // 8)  # One register of a pair or a list.
        return self.code.shuffle(self._alike(*node.inputs), node.detail)

    def _lookup(self, table: Term, indices: Term) -> Term:
        code, lanes = self.code, indices.type.lanes
        lane_type, result = Type(table.type.bits), Term("poison", table.type._replace(lanes=lanes))
        bytewise = lane_type == I8 == Type(indices.type.bits) and lanes in (8, 16) and table.type.lanes % 16 == 0
        if bytewise and "ssse3" in code.module.host_features:
            return self._lookup_bytes(table, indices)
        for lane in range(lanes):
            index = code.resize(code.shuffle([indices], [lane]), 64)
            found = code.define(lane_type, f"extractelement {table}, {index}")
            found = code.select(code.compare("ult", index, number(table.type.lanes, I64)), found, number(0, lane_type))
            if lanes == 1:
                return found
            result = code.define(result.type, f"insertelement {result}, {found}, i32 {lane}")
        return result

    def _lookup_bytes(self, table: Term, indices: Term) -> Term:
        """x86 looks up sixteen bytes at a time, and gives zero for an index with its top bit set."""
        code, row, name = self.code, Type(8, 16), "llvm.x86.ssse3.pshuf.b.128"
        code.module.require(name, lambda: f"declare {row} @{name}({row}, {row})")
        full = code.shuffle([indices], [lane % indices.type.lanes for lane in range(16)])
        result = number(0, row)
        for start in range(0, table.type.lanes, 16):
            within = code.intrinsic("uadd.sat", code.binary("sub", full, start), number(0x70, row))
            result = code.binary(
                "or", result, code.call(name, row, code.shuffle([table], range(start, start + 16)), within)
            )
        return code.shuffle([result], range(indices.type.lanes))

    def pieces(self, node: Node, size: int) -> list[Term]:
        """The first `size` bits of a value, as the registers that it was concatenated from."""
        if node.op == "shuffle" and len(node.inputs) == 2 and node.detail == tuple(range(node.lanes)):
            low, high = node.inputs
            if size % low.size == 0 or high.op == "shuffle":
                return self.pieces(low, low.size) + (self.pieces(high, size - low.size) if size > low.size else [])
        whole = self.term(node)
        return [whole if size == node.size else self.code.shuffle([self.integers(node)], range(size // node.bits))]
