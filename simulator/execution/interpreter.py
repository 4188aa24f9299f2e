"""The interpreter: a word's effects, turned into one Python function. It is the reference for the native tiers.

A step takes the register slots, the memory and its own address. It returns an access's entry for the trace (a
list of them for a gather), a branch's target if that is taken, and otherwise None. A step that faults changes nothing.
"""

from array import array
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType
from typing import Any

from isa import registers
from isa.effects import Effects
from isa.primitives import Primitive, require_every_primitive
from isa.recorder import Access
from isa.semantics.flags import truth_table
from isa.values import Node
from simulator.execution.arena import slot
from simulator.execution.lanes import load_lanes, readable_lanes, store_lanes
from simulator.execution.memory import Memory
from simulator.execution.softfloat import FORMATS, bfdot
from simulator.faults import ILLEGAL, MISALIGNED, Fault
from simulator.trace import entry_of

Step = Callable[[memoryview, Memory, int], Any]

_SOFT_FLOAT = "f{bits}.{node.op}(r, {all})"  # The method of the primitive's name, in softfloat.py.
# Python for one lane of each lanewise primitive. The first input has `bits` bits: `top` is its sign bit and `ones` its
# mask. `mask` is the result's.
_LANE = {
    Primitive.ADD: "{0} + {1} & {mask}",
    Primitive.SUB: "{0} - {1} & {mask}",
    Primitive.MUL: "{0} * {1} & {mask}",
    Primitive.UDIV: "{0} // {1}",
    Primitive.SDIV: "quotient(({0} ^ {top}) - {top}, ({1} ^ {top}) - {top}) & {mask}",
    Primitive.AND: "{0} & {1}",
    Primitive.OR: "{0} | {1}",
    Primitive.XOR: "{0} ^ {1}",
    Primitive.SHL: "{0} << {1} & {mask}",
    Primitive.LSHR: "{0} >> {1}",
    Primitive.ASHR: "({0} ^ {top}) - {top} >> {1} & {mask}",
    Primitive.ROR: "({0} | {0} << {bits}) >> {1} & {mask}",
    Primitive.EQ: "{0} == {1}",
    Primitive.NE: "{0} != {1}",
    Primitive.ULT: "{0} < {1}",
    Primitive.ULE: "{0} <= {1}",
    Primitive.SLT: "{0} ^ {top} < {1} ^ {top}",
    Primitive.SLE: "{0} ^ {top} <= {1} ^ {top}",
    Primitive.SELECT: "({1} if {0} else {2})",
    Primitive.ZEXT: "{0}",
    Primitive.SEXT: "({0} ^ {top}) - {top} & {mask}",
    Primitive.TRUNC: "{0} & {mask}",
    Primitive.CLZ: "{bits} - ({0}).bit_length()",
    Primitive.POPCOUNT: "({0}).bit_count()",
    Primitive.BITREVERSE: "int(format({0}, '0{bits}b')[::-1], 2)",
    Primitive.ADDFLAGS: "nzcv({0}, {1}, 0, {bits})",
    Primitive.SUBFLAGS: "nzcv({0}, {1} ^ {ones}, 1, {bits})",
    Primitive.FNEG: "{0} ^ {top}",
    Primitive.FABS: "{0} & {top} - 1",
    Primitive.FROUND: "f{bits}.fround(r, {0}, {node.detail!r})",
    Primitive.FCONVERT: "f{bits}.fconvert(r, {0}, {node.detail!r}, {node.bits})",
    Primitive.FTOINT: "f{bits}.ftoint(r, {0}, {node.detail}, {node.bits})",
    Primitive.FFROMINT: "f{node.bits}.ffromint(r, {0}, {node.detail}, {bits})",
    Primitive.FADD: _SOFT_FLOAT,
    Primitive.FSUB: _SOFT_FLOAT,
    Primitive.FMUL: _SOFT_FLOAT,
    Primitive.FDIV: _SOFT_FLOAT,
    Primitive.FSQRT: _SOFT_FLOAT,
    Primitive.FMA: _SOFT_FLOAT,
    Primitive.FMAL: _SOFT_FLOAT,
    Primitive.FMAX: _SOFT_FLOAT,
    Primitive.FMIN: _SOFT_FLOAT,
    Primitive.FMAXNM: _SOFT_FLOAT,
    Primitive.FMINNM: _SOFT_FLOAT,
    Primitive.FEQ: _SOFT_FLOAT,
    Primitive.FLT: _SOFT_FLOAT,
    Primitive.FLE: _SOFT_FLOAT,
    Primitive.FCMPFLAGS: "f{bits}.fcmpflags(r, {all}, {node.detail})",
    Primitive.BFDOT: "bfdot({all})",
}


def nzcv(a: int, b: int, carry: int, bits: int) -> int:
    total = a + b + carry
    result = total & (1 << bits) - 1
    return result >> bits - 1 << 3 | (result == 0) << 2 | total >> bits << 1 | ((a ^ result) & (b ^ result)) >> bits - 1


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _split(number: int, bits: int, lanes: int) -> list[int]:
    mask = (1 << bits) - 1
    return [number >> position & mask for position in range(0, bits * lanes, bits)]


def _join(lanes: Sequence[int], bits: int) -> int:
    number = 0
    for lane in reversed(lanes):
        number = number << bits | lane
    return number


def _misaligned(address: int, size: int) -> Fault:
    return Fault(MISALIGNED, f"alignment: {address:#x} is not a multiple of {size}", address)


def _unauthentic(register: int | None, pointer: int) -> Fault:
    if register == registers.LINK:
        cause = f"the return address {pointer:#x} is corrupted, or sp is not what it was when that was signed"
    else:
        cause = f"{pointer:#x} is corrupted, or was not signed with this key and modifier"
    return Fault(ILLEGAL, f"pointer authentication failed: {cause}")


_HELPERS: dict[str, Any] = {
    "__builtins__": __builtins__,
    "nzcv": nzcv,
    "bfdot": bfdot,
    "quotient": _quotient,
    "split": _split,
    "join": _join,
    "array": array,
    "load_lanes": load_lanes,
    "store_lanes": store_lanes,
    "readable_lanes": readable_lanes,
    "misaligned": _misaligned,
    "unauthentic": _unauthentic,
    **{f"f{bits}": precision for bits, precision in FORMATS.items()},
}


class _Source:
    """The lines of a step. A scalar is an int, and a vector a list of them."""

    def __init__(self, access: Access | None) -> None:
        self.active = access.active if access else None
        self.lines: list[str] = []
        self.names: dict[Node, str] = {}

    def name(self, node: Node) -> str:
        if node.op == Primitive.CONST:
            return repr([node.detail] * node.lanes if node.lanes > 1 and isinstance(node.detail, int) else node.detail)
        if node not in self.names:
            self.names[node] = self.assign(self._expression(node))
        return self.names[node]

    def assign(self, expression: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def number(self, node: Node) -> str:
        return self.name(node) if node.lanes == 1 else self.assign(f"join({self.name(node)}, {node.bits})")

    def _lanes(self, node: Node) -> str:
        return f"[{self.name(node)}]" if node.lanes == 1 else self.name(node)

    def _expression(self, node: Node) -> str:
        return self._lanewise(node) if node.op in _LANE else _WHOLE[node.op](self, node)

    def shuffle(self, node: Node) -> str:
        source = self.assign(f"[{', '.join('*' + self._lanes(part) for part in node.inputs)}]")
        return f"{source}[{node.detail[0]}]" if node.lanes == 1 else f"[{source}[i] for i in {node.detail}]"

    def lookup(self, node: Node) -> str:
        table, indices = self.assign(self._lanes(node.inputs[0])), self._lanes(node.inputs[1])
        found = f"[{table}[i] if i < {node.inputs[0].lanes} else 0 for i in {indices}]"
        return f"{found}[0]" if node.lanes == 1 else found

    def load(self, node: Node) -> str:
        address = self.name(node.inputs[0])
        if self.active:
            loaded = f"load_lanes(memory, {address}, {node.bits // 8}, {self._lanes(self.active)})"
            return f"{loaded}[0]" if node.lanes == 1 else loaded
        return _typed(node, f"memory.load({address}, {node.size // 8})")

    def readable(self, node: Node) -> str:
        return f"readable_lanes(memory, {self.name(node.inputs[0])}, {node.detail}, {node.lanes})"

    def _lanewise(self, node: Node) -> str:
        inputs = [self.name(source) for source in node.inputs]
        lanes = inputs if node.lanes == 1 else "abc"[: len(inputs)]
        bits = node.inputs[0].bits
        sizes = {"bits": bits, "top": 1 << bits - 1, "ones": (1 << bits) - 1, "mask": (1 << node.bits) - 1}
        lane = _LANE[node.op].format(*lanes, node=node, all=", ".join(lanes), **sizes)
        return lane if node.lanes == 1 else f"[{lane} for {', '.join(lanes)}, in zip({', '.join(inputs)})]"


# Python for the whole value of each other primitive. A constant is written in place, by `_Source.name`.
_WHOLE: dict[Primitive, Callable[[_Source, Node], str]] = {
    Primitive.PC: lambda source, node: "pc",
    Primitive.READ: lambda source, node: _typed(node, _read(node)),
    Primitive.LOAD: _Source.load,
    Primitive.READABLE: _Source.readable,
    Primitive.BITCAST: lambda source, node: _typed(node, source.number(node.inputs[0])),
    Primitive.SHUFFLE: _Source.shuffle,
    Primitive.LOOKUP: _Source.lookup,
    Primitive.ANY: lambda source, node: f"any({source.name(node.inputs[0])})",
    Primitive.HOLDS: lambda source, node: f"{truth_table(node.detail)} >> {source.name(node.inputs[0])} & 1",
}
require_every_primitive("the interpreter", {Primitive.CONST, *_LANE, *_WHOLE})


def _read(node: Node) -> str:
    index = slot(node.detail)
    if node.size > 128:
        return f"int.from_bytes(r[{index}:{index + node.size // 64}], 'little')"
    if node.size > 64:
        return f"r[{index}] | r[{index + 1}] << 64"
    return f"r[{index}]" if node.size == 64 else f"r[{index}] & {(1 << node.size) - 1}"


def _typed(node: Node, number: str) -> str:
    return number if node.lanes == 1 else f"split({number}, {node.bits}, {node.lanes})"


def _body(does: Effects) -> list[str]:
    source = _Source(does.access)
    emit = source.lines.append
    for node, size in does.alignments:
        emit(f"if {source.name(node)} % {size}: raise misaligned({source.name(node)}, {size})")
    if check := does.authentication:
        register = check.pointer.detail if check.pointer.op == Primitive.READ else None
        emit(f"if {source.name(check.fails)}: raise unauthentic({register}, {source.name(check.pointer)})")
    values = [source.number(write.value) for write in does.writes]
    if does.discarded:
        source.name(does.discarded)
    outcome = "None"
    if branch := does.branch:
        outcome = source.name(branch.target) if branch.target else f"pc + {branch.offset} & {(1 << 64) - 1}"
        outcome += f" if {source.name(branch.condition)} else None" if branch.condition else ""
    if access := does.access:
        address, outcome = source.name(access.address), source.name(entry_of(access))
        if (store := does.store) and access.active:
            lanes = f"{store.value.bits // 8}, {source.name(access.active)}, {source.name(store.value)}"
            emit(f"store_lanes(memory, {address}, {lanes})")
        elif store:
            value = source.number(store.value)
            guard = f"if {source.name(store.condition)}: " if store.condition else ""
            emit(f"{guard}memory.store({address}, {access.size}, {value})")
        elif access.loads and not any(node.op == Primitive.LOAD for node in source.names):
            emit(f"memory.load({address}, {access.size})")  # A load into the zero register can still fault.
    for write, value in zip(does.writes, values, strict=True):
        index = slot(write.register)
        if not registers.has_lanes(write.register):
            emit(f"r[{index}] = {value}")
        elif (bits := does.vector_bits) == 128:
            emit(f"r[{index + 1}], r[{index}] = divmod({value}, {1 << 64})")
        else:
            emit(f"r[{index}:{index + bits // 64}] = array('Q', ({value}).to_bytes({bits // 8}, 'little'))")
    return [*source.lines, f"return {outcome}"]


def compile_step(does: Effects) -> Step:
    module = compile("\n ".join(["def step(r, memory, pc):", *_body(does)]), "<step>", "exec")
    return FunctionType(next(constant for constant in module.co_consts if isinstance(constant, CodeType)), _HELPERS)
