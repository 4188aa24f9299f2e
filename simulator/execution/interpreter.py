"""The interpreter: a word's effects, turned into one Python function. It is the reference for the JIT.

A step takes the register slots, the memory and its own address. It returns the data address if it has one, a
branch's target if that is taken, and otherwise None. A step that faults changes nothing.
"""

from collections.abc import Callable, Sequence
from types import CodeType, FunctionType
from typing import Any

from isa import registers
from isa.effects import Effects
from isa.semantics.flags import truth_table
from isa.values import Node
from simulator.execution.arena import FPCR, slot
from simulator.execution.memory import Memory
from simulator.execution.softfloat import FORMATS
from simulator.faults import MISALIGNED, Fault

Step = Callable[[memoryview, Memory, int], int | None]

# One lane of each primitive. The first input has `bits` bits: `top` is its sign bit and `ones` its mask. `mask` is the
# result's.
_LANE = {
    "add": "{0} + {1} & {mask}",
    "sub": "{0} - {1} & {mask}",
    "mul": "{0} * {1} & {mask}",
    "udiv": "{0} // {1}",
    "sdiv": "quotient(({0} ^ {top}) - {top}, ({1} ^ {top}) - {top}) & {mask}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "shl": "{0} << {1} & {mask}",
    "lshr": "{0} >> {1}",
    "ashr": "({0} ^ {top}) - {top} >> {1} & {mask}",
    "ror": "({0} | {0} << {bits}) >> {1} & {mask}",
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "ult": "{0} < {1}",
    "ule": "{0} <= {1}",
    "slt": "{0} ^ {top} < {1} ^ {top}",
    "sle": "{0} ^ {top} <= {1} ^ {top}",
    "select": "({1} if {0} else {2})",
    "zext": "{0}",
    "sext": "({0} ^ {top}) - {top} & {mask}",
    "trunc": "{0} & {mask}",
    "clz": "{bits} - ({0}).bit_length()",
    "popcount": "({0}).bit_count()",
    "bitreverse": "int(format({0}, '0{bits}b')[::-1], 2)",
    "addflags": "nzcv({0}, {1}, 0, {bits})",
    "subflags": "nzcv({0}, {1} ^ {ones}, 1, {bits})",
    "fneg": "{0} ^ {top}",
    "fabs": "{0} & {top} - 1",
    "fround": "f{bits}.fround({fpcr}, {0}, {node.detail!r})",
    "fconvert": "f{bits}.fconvert({fpcr}, {0}, {node.detail!r}, {node.bits})",
    "ftoint": "f{bits}.ftoint({fpcr}, {0}, {node.detail}, {node.bits})",
    "ffromint": "f{node.bits}.ffromint({fpcr}, {0}, {node.detail}, {bits})",
}
_PLAIN_FLOAT = "f{bits}.{node.op}({fpcr}, {all})"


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


_HELPERS: dict[str, Any] = {
    "__builtins__": __builtins__,
    "nzcv": nzcv,
    "quotient": _quotient,
    "split": _split,
    "join": _join,
    "misaligned": _misaligned,
    **{f"f{bits}": precision for bits, precision in FORMATS.items()},
}


class _Source:
    """The lines of a step. A scalar is an int, and a vector a list of them."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[Node, str] = {}

    def name(self, node: Node) -> str:
        if node.op == "const":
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
        match node.op:
            case "pc":
                return "pc"
            case "read":
                return _typed(node, _read(node))
            case "load":
                return _typed(node, f"memory.load({self.name(node.inputs[0])}, {node.size // 8})")
            case "bitcast":
                return _typed(node, self.number(node.inputs[0]))
            case "shuffle":
                source = self.assign(f"[{', '.join('*' + self._lanes(part) for part in node.inputs)}]")
                return f"{source}[{node.detail[0]}]" if node.lanes == 1 else f"[{source}[i] for i in {node.detail}]"
            case "lookup":
                table, indices = self.assign(self._lanes(node.inputs[0])), self._lanes(node.inputs[1])
                return f"[{table}[i] if i < {node.inputs[0].lanes} else 0 for i in {indices}]" + "[0]" * (
                    node.lanes == 1
                )
            case "any":
                return f"any({self.name(node.inputs[0])})"
            case "holds":
                return f"{truth_table(node.detail)} >> {self.name(node.inputs[0])} & 1"
        return self._lanewise(node)

    def _lanewise(self, node: Node) -> str:
        inputs = [self.name(source) for source in node.inputs]
        lanes = inputs if node.lanes == 1 else "abc"[: len(inputs)]
        bits = node.inputs[0].bits
        sizes = {"bits": bits, "top": 1 << bits - 1, "ones": (1 << bits) - 1, "mask": (1 << node.bits) - 1}
        template = _LANE.get(node.op, _PLAIN_FLOAT)
        lane = template.format(*lanes, node=node, all=", ".join(lanes), fpcr=f"r[{FPCR}]", **sizes)
        return lane if node.lanes == 1 else f"[{lane} for {', '.join(lanes)}, in zip({', '.join(inputs)})]"


def _read(node: Node) -> str:
    index = slot(node.detail)
    if node.size > 64:
        return f"r[{index}] | r[{index + 1}] << 64"
    return f"r[{index}]" if node.size == 64 else f"r[{index}] & {(1 << node.size) - 1}"


def _typed(node: Node, number: str) -> str:
    return number if node.lanes == 1 else f"split({number}, {node.bits}, {node.lanes})"


def _body(does: Effects) -> list[str]:
    source = _Source()
    emit = source.lines.append
    for node, size in does.alignments:
        emit(f"if {source.name(node)} % {size}: raise misaligned({source.name(node)}, {size})")
    values = [source.number(write.value) for write in does.writes]
    outcome = "None"
    if branch := does.branch:
        outcome = source.name(branch.target) if branch.target else f"pc + {branch.offset} & {(1 << 64) - 1}"
        outcome += f" if {source.name(branch.condition)} else None" if branch.condition else ""
    if access := does.access:
        outcome = source.name(access.address)
        if store := does.store:
            value = source.number(store.value)
            guard = f"if {source.name(store.condition)}: " if store.condition else ""
            emit(f"{guard}memory.store({outcome}, {access.size}, {value})")
        elif access.loads and not any(node.op == "load" for node in source.names):
            emit(f"memory.load({outcome}, {access.size})")  # A load into the zero register can still fault.
    for write, value in zip(does.writes, values, strict=True):
        index = slot(write.register)
        if registers.is_vector(write.register):
            emit(f"r[{index + 1}], r[{index}] = divmod({value}, {1 << 64})")
        else:
            emit(f"r[{index}] = {value}")
    return [*source.lines, f"return {outcome}"]


def compile_step(does: Effects) -> CodeType:
    module = compile("\n ".join(["def step(r, memory, pc):", *_body(does)]), "<step>", "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def step_of(code: CodeType) -> Step:
    return FunctionType(code, _HELPERS)
